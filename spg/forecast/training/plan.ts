// How much to train. It never looks at a clock, so that the same seed gives the same model.

export interface Plan {
  /** Samples for each view that is tried. */
  trial: number;
  motion: number;
  columns: number;
}

/** The layers of the motion network. A wider one pays only with the samples to train it. */
export function motionLayers(samples: number): number[] {
  return samples < 2_000_000 ? [128, 128, 128] : [192, 192, 192];
}

/** What a sample costs on wasm, in microseconds, on a core about two thirds as fast as a recent server's. */
const COST = { number: 0.3, weight: 0.00065, columnNetwork: 18 };
/** Past this many passes over the data, more training only fits its noise. */
const MAX_EPOCHS = 24;
/** Even a few seconds of play get this many, if there is time for them. */
const FEWEST_SAMPLES = 150_000;
const TRIAL_SHARE = 0.03;
/** Of a job's time, for validation. */
const CHECKING_SHARE = 0.08;

export interface Workload {
  rows: number;
  numberCount: number;
  columnNetworks: number;
  /** How many views are tried, if more than one. */
  trials: number;
  /** Whether motion and the other columns each have a core. */
  isParallel: boolean;
}

/** Where one core does both, motion has this share of the time. */
export const MOTION_SHARE = 0.6;

export function planFor(seconds: number, work: Workload): Plan {
  const micros = 1e6 * seconds * (1 - CHECKING_SHARE);
  const featureCost = COST.number * (work.numberCount + 30);
  const fitting = (samples: number): number => {
    const widths = [100 + work.numberCount, ...motionLayers(samples), 60];
    const weights = widths.slice(1).reduce((sum, width, at) => sum + width * widths[at]!, 0);
    return ((work.isParallel ? 1 : MOTION_SHARE) * micros) / (featureCost + COST.weight * weights);
  };
  const most = Math.max(FEWEST_SAMPLES, MAX_EPOCHS * work.rows);
  const left = 1 - TRIAL_SHARE * work.trials;
  const motion = Math.min(most, left * fitting(Math.min(most, left * fitting(0))));
  const columns =
    ((work.isParallel ? left : 1 - MOTION_SHARE) * micros) /
    (featureCost + COST.columnNetwork * work.columnNetworks);
  return {
    trial: Math.min(motion / 4, TRIAL_SHARE * fitting(0)),
    motion,
    columns: Math.min(most / 2, columns),
  };
}

/** The plan for a user who gives the samples. */
export function planOf(samples: number): Plan {
  return { trial: samples / 10, motion: samples, columns: samples };
}
