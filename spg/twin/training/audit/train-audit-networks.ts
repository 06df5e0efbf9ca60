// After the forecast networks are trained, copies of them are fine-tuned for audits. The number of steps follows from
// the forecast's, and never from the clock, so the same number of samples gives the same copies again.
import { clamp } from '../../../game/layout.js';
import { GIVEN_OWNERS } from '../../audit/given-columns.js';
import { auditCopyOf, type NetworkName, networkNames } from '../../model-files/manifest.js';
import { BATCH_SIZE } from '../batch.js';
import type { DataSplit } from '../data/split.js';
import type { Trainers } from '../threads.js';
import type { TrainedTwin } from '../train-networks.js';

/** Fine-tuning takes this share of the forecast's samples. */
const SAMPLES_SHARE = 0.1;
/** One of its samples takes as long as this many of the forecast's, counting validation. */
const SAMPLE_COST = 2;
/** Fewer steps than this teach a network nothing, so a very short training makes no copies. */
const MIN_STEPS = 8;
const STEPS_PER_ROUND = 8;
/** Validation comes at this step, and then whenever the steps have doubled. */
const FIRST_VALIDATION_STEP = 32;
/** Held-out steps: one for every `trainedPerStep` samples of fine-tuning, within these limits. */
const HELD_OUT_STEPS = { trainedPerStep: 10, min: 2000, max: 12_000 };

function stepsAfter(forecastSamples: number): number {
  const steps = Math.floor((SAMPLES_SHARE * forecastSamples) / BATCH_SIZE);
  return steps < MIN_STEPS ? 0 : steps;
}

/** About how long `trainAuditNetworks` takes after so many samples of the forecast, in units of the time of one. */
export function auditCost(forecastSamples: number): number {
  return SAMPLE_COST * BATCH_SIZE * stepsAfter(forecastSamples);
}

/**
 * Adds audit networks to a twin. `earlier` may hold those of an earlier model, to go on from. An abort ends the
 * training, and the copies that are already better than the forecast are kept.
 */
export async function trainAuditNetworks(
  { motion, others }: Trainers,
  twin: TrainedTwin,
  dataset: DataSplit,
  { earlier, signal }: { earlier?: TrainedTwin['weights']; signal?: AbortSignal },
): Promise<TrainedTwin> {
  const { manifest } = twin;
  const steps = signal?.aborted ? 0 : stepsAfter(manifest.training.samples);
  if (steps === 0) return { ...twin, manifest: { ...manifest, audit: [] } };
  const { trainedPerStep, min, max } = HELD_OUT_STEPS;
  const heldOutSteps = clamp(Math.round((steps * BATCH_SIZE) / trainedPerStep), min, max);
  const job = { manifest, weights: { ...earlier, ...twin.weights }, dataset, heldOutSteps };
  const names = networkNames(manifest).filter((name) => GIVEN_OWNERS[name]);
  const isMotion = (name: NetworkName): boolean => name === 'motion';
  await Promise.all([
    others('startAudit', { ...job, networks: names.filter((name) => !isMotion(name)) }),
    motion('startAudit', { ...job, networks: names.filter(isMotion) }),
  ]);

  let nextValidation = FIRST_VALIDATION_STEP;
  for (let done = 0; done < steps && !signal?.aborted; done += STEPS_PER_ROUND) {
    if (done >= nextValidation) {
      await Promise.all([others, motion].map((trainer) => trainer('validateAudit', undefined)));
      nextValidation *= 2;
    }
    const roundSteps = Math.min(STEPS_PER_ROUND, steps - done);
    await Promise.all([others, motion].map((trainer) => trainer('trainAudit', roundSteps)));
  }
  const kept = (
    await Promise.all([motion, others].map((trainer) => trainer('finishAudit', undefined)))
  ).flat();
  const copies = kept.map(({ info, weights }) => [auditCopyOf(info.network), weights] as const);
  return {
    manifest: { ...manifest, audit: kept.map(({ info }) => info) },
    weights: { ...twin.weights, ...Object.fromEntries(copies) },
  };
}
