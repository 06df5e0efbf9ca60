import type { AiName } from '../../game/columns.js';
import { mean } from '../../statistics.js';
import { bestClassic } from '../classic/dead-reckoning.js';
import type { VelocitySource } from '../classic/logged-velocity.js';
import type { FeatureView } from '../features/view.js';
import {
  type ColumnValidation,
  type GapCalibration,
  isLearned,
  type TwinManifest,
} from '../model/manifest.js';
import { BATCH_SIZE } from './batch.js';

/** One AI AIM against its best classic method. Each gap length or column counts alike, with a classic error of 1. */
export interface AimMetrics {
  samples: number;
  steps: number;
  learnedError: number;
  classicError: number;
}

/** How a twin did on the play that was held out of its training. */
export interface TwinMetrics extends Pick<TwinManifest['training'], 'rows' | 'heldOut' | 'heldOutRows'> {
  frame: FeatureView['frame']['kind'];
  /** The rows held out, as seconds of one player's play. */
  heldOutSeconds: number;
  /** The columns that were found to be velocities. */
  velocity: VelocitySource[];
  gaps: Omit<GapCalibration, 'radiusFactor'>[];
  columns: (ColumnValidation & { aim: AiName })[];
  /** PE-AI's is of positions, where the game has any. */
  models: Partial<Record<AiName, AimMetrics>>;
}

export function computeTwinMetrics(manifest: TwinManifest): TwinMetrics {
  const { layout, outline, training, tuning, features, motion, drift, columns: parts } = manifest;
  const { rows, heldOut, heldOutRows, samples } = training;
  const drifting = drift?.columns.filter(isLearned) ?? [];
  const columns = parts.flatMap(({ owner: aim, columns: own }) =>
    own.map((column) => {
      const { name, learnedError, classicError } =
        drifting.find((each) => each.name === column.name) ?? column;
      return { aim, name, learnedError, classicError };
    }),
  );
  const sumUp = (errors: Omit<ColumnValidation, 'name'>[]): AimMetrics => {
    const ratios = errors.flatMap(({ learnedError, classicError }) =>
      classicError > 0 ? Math.min(1, learnedError / classicError) : [],
    );
    return {
      samples,
      steps: samples / BATCH_SIZE,
      learnedError: ratios.length > 0 ? mean(ratios) : 1,
      classicError: 1,
    };
  };
  const models: TwinMetrics['models'] = {};
  for (const { owner } of parts) models[owner] = sumUp(columns.filter(({ aim }) => aim === owner));
  if (motion)
    models['pe-ai'] = sumUp(
      motion.gaps.map(({ errors }) => ({
        learnedError: errors.learned,
        classicError: errors[bestClassic(errors)]!,
      })),
    );
  const gaps = (motion?.gaps ?? []).map(({ from, ahead, errors, method }) => ({
    from,
    ahead,
    errors,
    method,
  }));
  return {
    rows,
    heldOut,
    heldOutRows,
    heldOutSeconds: (heldOutRows * outline.spacing) / layout.tickRate,
    frame: features.view.frame.kind,
    velocity: tuning.velocity?.sources ?? [],
    gaps,
    columns,
    models,
  };
}
