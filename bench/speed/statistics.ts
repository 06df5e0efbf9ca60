// The statistics and the targets of the speed benchmark.
import { quantile } from '../../netcode/quantile.js';
import { mean } from '../../spg/statistics.js';

/** One case's durations in ms, round by round. */
export type Rounds = number[][];

export interface Timing {
  samples: number;
  meanMs: number;
  medianMs: number;
  p99Ms: number;
  /** The lowest and the highest of the rounds' medians. */
  spreadMs: [number, number];
}

/** The median of the rounds' ratios, and their quartiles. */
export interface Ratio {
  value: number;
  spread: [number, number];
}

export function median(values: number[]): number {
  if (values.length === 0) throw new Error('nothing was measured');
  return quantile(values, 0.5, 'linear')!;
}

export function timingOf(rounds: Rounds): Timing {
  const all = rounds.flat();
  const medians = rounds.map(median);
  return {
    samples: all.length,
    meanMs: mean(all),
    medianMs: median(all),
    p99Ms: quantile(all, 0.99, 'lower')!,
    spreadMs: [Math.min(...medians), Math.max(...medians)],
  };
}

/**
 * Divides round by round, since two rounds of the same number ran at nearly the same time, and so at the same
 * machine speed.
 */
export function ratioOf(
  numerator: Rounds,
  denominator: Rounds,
  typical: (values: number[]) => number,
): Ratio {
  const ratios = numerator.map((round, at) => typical(round) / typical(denominator[at]!));
  return {
    value: median(ratios),
    spread: [quantile(ratios, 0.25, 'lower')!, quantile(ratios, 0.75, 'lower')!],
  };
}

export type Target = { atMost: number } | { atLeast: number } | { under: number };

export function verdictOn(value: number, target: Target): 'met' | 'missed' {
  if ('atMost' in target) return value <= target.atMost ? 'met' : 'missed';
  if ('atLeast' in target) return value >= target.atLeast ? 'met' : 'missed';
  return value < target.under ? 'met' : 'missed';
}

export const TARGETS = {
  ringVsBareNats: { atMost: 1.25 },
  ringVsMoleculer: { atLeast: 4 },
  throughputVsMoleculer: { atLeast: 2 },
  tickVsPlainLoop: { atMost: 1.2 },
  tickGrowth: { atMost: 11 },
  tickVsRelease: { atMost: 0.25 },
  playersInProcesses: { atLeast: 256 },
  playersAtBest: { atLeast: 1000 },
  sidecarMatches: { atLeast: 256 },
  sidecarFailoverMs: { atMost: 100 },
  clientBytesGrowth: { atMost: 1.2 },
  megabytesAtBest: { under: 1000 },
  megabytesInProcesses: { under: 1000 },
  megabytesInOneWorker: { under: 400 },
  memoryGrowth: { under: 0.05 },
  lateRatio: { under: 0.01 },
  unpredictedRatio: { atMost: 0.01 },
} satisfies Record<string, Target>;
