import type { AiName } from '../../game/columns.js';
import { mean } from '../../statistics.js';
import { bestClassic } from '../classic/dead-reckoning.js';
import type { VelocitySource } from '../classic/logged-velocity.js';
import type { View } from '../features/view.js';
import { type ColumnErrors, type GapFigures, isLearned, type Manifest } from '../model/manifest.js';
import { BATCH_SIZE } from './examples.js';

/** One AI AIM against its best classic method. Each gap length or column counts alike, with a classic error of 1. */
export interface AimFigures {
  samples: number;
  steps: number;
  learnedError: number;
  classicError: number;
}

/** How a twin did on the play that was held out of its training. */
export interface TwinFigures extends Pick<Manifest['training'], 'rows' | 'heldOut' | 'heldOutRows'> {
  frame: View['frame']['kind'];
  /** The rows held out, as seconds of one player's play. */
  heldOutSeconds: number;
  /** The columns that were found to be velocities. */
  velocity: VelocitySource[];
  gaps: Omit<GapFigures, 'radiusFactor'>[];
  columns: (ColumnErrors & { aim: AiName })[];
  /** PE-AI's is of positions, where the game has any. */
  models: Partial<Record<AiName, AimFigures>>;
}

export function twinFigures(manifest: Manifest): TwinFigures {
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
  const sumUp = (errors: Omit<ColumnErrors, 'name'>[]): AimFigures => {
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
  const models: TwinFigures['models'] = {};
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
