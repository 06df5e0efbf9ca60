import type { AiName } from '../game/columns.js';
import type { GMp, GMStar, Scenes } from '../game/messages/wire.generated.js';

/** An AI AIM's logic. It keeps no state. The classic method fills in whatever it leaves out of its answer. */
export type Predictor = (star: Pick<GMStar, 'scenes' | 'inputs'>) => GMp;

/** Computes one network's part of an answer. The network runs only if the scenes ask for one of its columns. */
export type NetworkRunner = (scenes: Scenes) => Partial<GMp>;

export interface Predictors {
  byName: Partial<Record<AiName, Predictor>>;
  /** Frees the networks' tensors. */
  close(): void;
}

export function mergeAnswers({ id }: Scenes, parts: Partial<GMp>[]): GMp {
  return {
    id,
    columns: parts.flatMap(({ columns = [] }) => columns),
    radii: parts.find(({ radii }) => radii)?.radii ?? new Float32Array(0),
    surprises: parts.flatMap(({ surprises = [] }) => surprises),
  };
}

/** A predictor that merges the answers of an AIM's networks. A network that the model lacks is passed as undefined. */
export function combineRunners(...runners: (NetworkRunner | undefined)[]): Predictor {
  const present = runners.filter((runner) => runner !== undefined);
  return ({ scenes }) => {
    const parts = present.map((run) => run(scenes));
    return mergeAnswers(scenes, parts);
  };
}
