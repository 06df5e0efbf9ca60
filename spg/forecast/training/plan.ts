// How much to train. It never looks at a clock, so that the same seed gives the same model.

export interface Effort {
  samples: number;
  /** The widths of each network's hidden layers. */
  layers: number[];
}

/** `trial` is for each view that is tried. */
export type Plan = Record<'trial' | 'motion' | 'columns', Effort>;

const SMALL = [96, 96];
const NARROW = [128, 128, 128];
const WIDE = [192, 192, 192];
/** A wide network pays only with the samples to train it. */
const WIDE_FROM_SAMPLES = 2_000_000;
/**
 * What a sample costs on wasm, in microseconds, for each of these that it takes. A 2 GHz virtual core whose neighbour
 * is busy needs about three quarters of this, and a fast one a quarter.
 */
const COST = { number: 0.45, otherPlayer: 0.3, network: 12, weight: 0.0015, output: 0.15 };
/** Past this many passes over the data, more training only fits its noise. */
const MAX_EPOCHS = 24;
/** Even a few seconds of play get this many, if there is time for them. */
const FEWEST_SAMPLES = 150_000;
const TRIAL_SHARE = 0.025;
/** Of a job's time, for validation. */
const CHECKING_SHARE = 0.08;
/** Where one core does both, motion has this share of the time. */
export const MOTION_SHARE = 0.6;

export interface Workload {
  rows: number;
  numberCount: number;
  /** In the largest match. */
  players: number;
  /** For each network of columns, how many outputs it has. */
  columnOutputs: number[];
  /** How many views are tried, if more than one. */
  trials: number;
  /** Whether motion and the other columns each have a core. */
  isParallel: boolean;
}

function networkCost(widths: number[]): number {
  const weights = widths.slice(1).reduce((sum, width, at) => sum + width * widths[at]!, 0);
  return COST.network + COST.weight * weights + COST.output * widths.at(-1)!;
}

export function planFor(
  seconds: number,
  { rows, numberCount, players, columnOutputs, trials, isParallel }: Workload,
): Plan {
  const micros = 1e6 * seconds * (1 - CHECKING_SHARE);
  const left = micros * (1 - TRIAL_SHARE * trials);
  const most = Math.max(FEWEST_SAMPLES, MAX_EPOCHS * rows);
  // The tokens, the bags and the outputs are of about one size in any game.
  const featureCost = COST.number * (numberCount + 30) + COST.otherPlayer * (players - 1);
  const motionIn = (time: number, layers: number[]): Effort => {
    const cost = featureCost + networkCost([100 + numberCount, ...layers, 60]);
    return { samples: Math.min(most, time / cost), layers };
  };
  const motionTime = isParallel ? left : left * MOTION_SHARE;
  const wide = motionIn(motionTime, WIDE);
  const motion = wide.samples >= WIDE_FROM_SAMPLES ? wide : motionIn(motionTime, NARROW);
  const columns =
    (isParallel ? left : left - motionTime) /
    columnOutputs.reduce(
      (sum, outputs) => sum + networkCost([50 + numberCount, ...SMALL, outputs]),
      featureCost,
    );
  return {
    trial: {
      samples: Math.min(motion.samples / 10, motionIn(micros * TRIAL_SHARE, NARROW).samples),
      layers: NARROW,
    },
    motion,
    columns: { samples: Math.min(most / 2, columns), layers: SMALL },
  };
}

/** The plan for a user who gives the samples. */
export function planOf(samples: number): Plan {
  return {
    trial: { samples: Math.min(samples / 10, FEWEST_SAMPLES), layers: NARROW },
    motion: { samples, layers: samples >= WIDE_FROM_SAMPLES ? WIDE : NARROW },
    columns: { samples, layers: SMALL },
  };
}
