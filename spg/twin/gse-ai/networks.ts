// GSE-AI predicts the Controller Data of a player whose input is missing. Its drift network predicts the analogue
// inputs. Its column network predicts the digital ones, and any analogue input that the drift network did not learn.
// Neither predicts a one-shot action such as Fire, which the twin must never invent.
import type { ColumnSpec } from '../../game/columns.js';
import type { RowFormat } from '../history/row-format.js';
import { type AiNetworks, planShape, SMALL_NETWORK } from '../layers/ai-networks.js';
import { columnRunner, planColumnNetwork } from '../layers/column-network.js';
import { isLearned } from '../model-files/manifest.js';
import { combineRunners } from '../predictor.js';
import { driftRunner } from './predict-drift.js';

/** The inputs that the drift network is trained on. */
export function driftInputs({ columns }: RowFormat): ColumnSpec[] {
  return columns.filter(({ kind, input }) => kind === 'analogue' && !input!.isOneShot);
}

export const GSE_AI_NETWORKS: AiNetworks = {
  names: ['drift', 'gse-ai'],

  plan(game) {
    const driftOutputs = driftInputs(game.format).length * game.format.timing.horizons.length;
    return [
      { name: 'drift', shape: planShape(game.features, SMALL_NETWORK, driftOutputs) },
      planColumnNetwork('gse-ai', game),
    ];
  },

  createPredictor(model) {
    const predictedByDrift = model.manifest.drift?.columns.filter(isLearned).map(({ name }) => name);
    return combineRunners(driftRunner(model), columnRunner('gse-ai', model, predictedByDrift));
  },
};
