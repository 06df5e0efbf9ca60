import type { AiName } from '../game/columns.js';
import type { GMp, GMStar, Scenes } from '../game/messages/wire.generated.js';

/** An AI AIM's logic. It keeps no state, and what it leaves out goes to the classic method. */
export type Predictor = (star: Pick<GMStar, 'scenes' | 'inputs'>) => GMp;

/** One network's share of an answer. It runs only if the scenes ask anything of it. */
export type NetworkRunner = (scenes: Scenes) => Partial<GMp>;

export interface Predictors {
  byName: Partial<Record<AiName, Predictor>>;
  /** Frees their tensors. */
  close(): void;
}

export function mergeAnswers({ id }: Scenes, shares: Partial<GMp>[]): GMp {
  return {
    id,
    columns: shares.flatMap(({ columns = [] }) => columns),
    radii: shares.find(({ radii }) => radii)?.radii ?? new Float32Array(0),
    surprises: shares.flatMap(({ surprises = [] }) => surprises),
  };
}
