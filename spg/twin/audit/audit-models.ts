// A model's audit networks are copies of its forecast networks, fine-tuned for the step to the next row with part of
// that row given. They have the same shapes and units, so the same code decodes their outputs.
import type { AiName } from '../../game/columns.js';
import type { Scenes } from '../../game/messages/wire.generated.js';
import type { FeatureBatch } from '../features/extractor.js';
import type { ForwardPass, LoadedModel } from '../layers/ai-networks.js';
import type { NetworkName, TwinManifest } from '../model-files/manifest.js';
import type { NetworkRunner } from '../predictor.js';
import { GIVEN_OWNERS, isAudit, withGivenColumns } from './given-columns.js';

type Extractor = LoadedModel['extractor'];

/** It remembers its latest features, since several networks are given the same columns. */
function givenExtractor(extractor: Extractor, owners: AiName[]): Extractor {
  const { format, set } = extractor;
  let last: { scenes: Scenes; batch: FeatureBatch } | undefined;
  const extract = (scenes: Scenes): FeatureBatch => {
    if (last?.scenes !== scenes)
      last = { scenes, batch: extractor.extract(withGivenColumns(format, scenes, owners)) };
    return last.batch;
  };
  return { format, set, extract };
}

/** The audit's motion network answers at every gap length, with a radius that was calibrated for it. */
function withRadiusFactor(manifest: TwinManifest, radiusFactor: number | undefined): TwinManifest {
  const { motion } = manifest;
  if (!motion || radiusFactor === undefined) return manifest;
  const gaps = motion.gaps.map((gap) => ({ ...gap, method: 'learned' as const, radiusFactor }));
  return { ...manifest, motion: { ...motion, gaps } };
}

/** Gives `LoadedModel.forAudit`. `build` gives undefined for a network whose weights were not read. */
export function auditModels(
  manifest: TwinManifest,
  extractor: Extractor,
  build: (name: NetworkName) => ForwardPass | undefined,
): LoadedModel['forAudit'] {
  const extractors = new Map<AiName[], Extractor>();
  return (name) => {
    const info = manifest.audit?.find(({ network }) => network === name);
    const network = info && build(name);
    if (!network) return undefined;
    const owners = GIVEN_OWNERS[name]!;
    if (!extractors.has(owners)) extractors.set(owners, givenExtractor(extractor, owners));
    return {
      manifest: withRadiusFactor(manifest, info.radiusFactor),
      extractor: extractors.get(owners)!,
      networks: { [name]: network },
      forAudit: () => undefined,
    };
  };
}

/**
 * A runner that answers an audit with the network's audit copy, if the model has one. The copy is built for the first
 * audit, so a twin that only forecasts never pays for it.
 */
export function auditingRunner(
  model: LoadedModel,
  name: NetworkName,
  createRunner: (model: LoadedModel) => NetworkRunner | undefined,
): NetworkRunner | undefined {
  const forecast = createRunner(model);
  if (!forecast) return undefined;
  let audit: NetworkRunner | undefined;
  return (scenes) => {
    if (!isAudit(scenes)) return forecast(scenes);
    audit ??= createRunner(model.forAudit(name) ?? model)!;
    return audit(scenes);
  };
}
