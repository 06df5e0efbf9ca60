import { AI_NAMES, type AiName } from '../game/columns.js';
import { BE_AI_NETWORKS } from './be-ai/networks.js';
import type { MeasuredFeatures } from './features/extractor.js';
import { GSE_AI_NETWORKS } from './gse-ai/networks.js';
import type { RowFormat } from './history/row-format.js';
import type { AiNetworks, PlannedNetwork } from './layers/ai-networks.js';
import { PE_AI_NETWORKS } from './pe-ai/networks.js';
import { RE_AI_NETWORKS } from './re-ai/networks.js';

export const NETWORKS_BY_AIM: Record<AiName, AiNetworks> = {
  'gse-ai': GSE_AI_NETWORKS,
  'pe-ai': PE_AI_NETWORKS,
  'be-ai': BE_AI_NETWORKS,
  're-ai': RE_AI_NETWORKS,
};

/** The networks that a game needs, with their sizes. */
export function planNetworks(
  format: RowFormat,
  features: MeasuredFeatures,
  trainingRows: number,
): PlannedNetwork[] {
  const planned = AI_NAMES.flatMap((name) => NETWORKS_BY_AIM[name].plan({ format, features, trainingRows }));
  return planned.filter(({ shape }) => shape.widths.at(-1)! > 0);
}
