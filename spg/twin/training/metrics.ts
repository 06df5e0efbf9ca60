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
} from '../model-files/manifest.js';
import { BATCH_SIZE } from './batch.js';

/** One AI AIM against its best classic method, on the held-out play. Each gap length or column counts alike. */
export interface AimMetrics {
  /** How many samples the AIM was trained on. */
  samples: number;
  /** How many optimizer steps those samples made. */
  steps: number;
  /** The AIM's error as a share of the classic method's. Below 1, the AIM is better. */
  learnedError: number;
  /** Always 1, since errors are relative to the classic method's. */
  classicError: number;
}

/** How a twin did on the play that was held out of its training. */
export interface TwinMetrics extends Pick<TwinManifest['training'], 'rows' | 'heldOut' | 'heldOutRows'> {
  /** The frame of reference that training chose: the `world`'s, or one that follows the player's `motion` or `heading`. */
  frame: FeatureView['frame']['kind'];
  /** The held-out rows, as seconds of one player's play. */
  heldOutSeconds: number;
  /** The columns that were found to be velocities. */
  velocity: VelocitySource[];
  /** The position errors at each range of gap lengths, and the method that the twin uses there. */
  gaps: Omit<GapCalibration, 'radiusFactor'>[];
  /** The errors of each predicted column other than a position. */
  columns: (ColumnValidation & {
    /** The AI AIM that predicts the column. */
    aim: AiName;
  })[];
  /** A summary for each AI AIM. PE-AI's covers only the positions, if the game has any. */
  models: Partial<Record<AiName, AimMetrics>>;
}

export function computeTwinMetrics(manifest: TwinManifest): TwinMetrics {
  const { layout, outline, training, tuning, features, motion, drift, columns: columnNetworks } = manifest;
  const { rows, heldOut, heldOutRows, samples } = training;
  const driftColumns = drift?.columns.filter(isLearned) ?? [];
  const columns = columnNetworks.flatMap(({ owner: aim, columns: own }) =>
    own.map((column) => {
      const { name, learnedError, classicError } =
        driftColumns.find((each) => each.name === column.name) ?? column;
      return { aim, name, learnedError, classicError };
    }),
  );
  const summarise = (errors: Omit<ColumnValidation, 'name'>[]): AimMetrics => {
    // A ratio is capped at 1, because the twin uses the classic method wherever that is better.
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
  for (const { owner } of columnNetworks)
    models[owner] = summarise(columns.filter(({ aim }) => aim === owner));
  if (motion)
    models['pe-ai'] = summarise(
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
