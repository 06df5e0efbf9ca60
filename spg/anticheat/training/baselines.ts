// From honest players' readings to what is usual for each sign, and where it raises a flag.
import { quantile } from '../../../netcode/quantile.js';
import { extent, mean } from '../../statistics.js';
import { accumulate, type Baseline, zScore } from '../ewma.js';
import type { Side, Signal, SignalSums } from '../signals/signal.js';
import { thresholdFor } from './threshold.js';

/** One honest player's blocks, in order. */
export interface PlayerSeries {
  isHeldOut: boolean;
  readings: SignalSums[];
  /** For each block, the seconds since the one before. */
  seconds: number[];
}

/** Play is cut into spells, about as long as evidence lasts. Less play is cut finer, so that there are this many. */
const SPELL = { mostBlocks: 90, fewestBlocks: 10, wanted: 24 };
const FEWEST_SPELLS = 4;
/** In deviations. */
const LEAST_LIMIT = 4;
/** The limit on a count of events is this many times the highest that an honest player reached. */
const COUNT_MARGIN = 1.5;

interface Spell {
  account: PlayerSeries;
  from: number;
  to: number;
}

interface Summary {
  isHeldOut: boolean;
  mean: number;
  weight: number;
  /** Of its blocks about its mean. */
  squares: number;
}

function summaryOf({ account, from, to }: Spell, signal: number): Summary {
  const readings = account.readings.slice(from, to);
  const total = (value: (sum: number, weight: number) => number): number =>
    readings.reduce((all, reading) => all + value(reading[2 * signal]!, reading[2 * signal + 1]!), 0);
  const weight = total((_, each) => each);
  const mean = total((sum) => sum) / weight;
  return {
    isHeldOut: account.isHeldOut,
    mean,
    weight,
    squares: total((sum, each) => (sum - mean * each) ** 2),
  };
}

/** Networks do better on the play that they were trained on, so the held-out play sets the usual value where it can. */
function usualOf(
  spells: Spell[],
  signal: number,
  { reach, minSpread, reasons }: Signal,
): Omit<Baseline, 'limits'> | undefined {
  const all = spells.map((spell) => summaryOf(spell, signal)).filter(({ weight }) => weight >= 1);
  if (all.length < FEWEST_SPELLS) return undefined;
  const heldOut = all.filter(({ isHeldOut }) => isHeldOut);
  const judges = heldOut.length >= FEWEST_SPELLS ? heldOut : all;
  const weighted = (among: Summary[], value: (each: Summary) => number): number =>
    mean(among.map((each) => each.weight * value(each))) / mean(among.map(({ weight }) => weight));
  const centre = quantile(
    judges.map((each) => each.mean),
    0.5,
  )!;
  const noise = Math.sqrt(weighted(all, ({ squares, weight }) => squares / weight));
  // Only the side that counts: a very slow honest player says nothing of how fast one can be.
  const sides = Object.keys(reasons).length;
  const between = (among: Summary[]): number =>
    weighted(among, (each) => {
      const counts = reasons[each.mean > centre ? 'high' : 'low'] ? 2 / sides : 0;
      return counts * (each.mean - centre) ** 2 - noise ** 2 / each.weight;
    });
  const spread = Math.sqrt(Math.max(minSpread ** 2, between(all), between(judges)));
  return { mean: centre, spread, noise, reach };
}

/** Runs the test over each account, and gives each spell's highest and lowest deviation of a sign. */
function peaksOf(spells: Spell[], signal: number, usual: Omit<Baseline, 'limits'>): Record<Side, number[]> {
  const peaks = { high: [] as number[], low: [] as number[] };
  const sums = new Float64Array(2);
  for (const { account, from, to } of spells) {
    if (from === 0) sums.fill(0);
    let [high, low] = [0, 0];
    for (let at = from; at < to; at++) {
      accumulate(sums, account.readings[at]!.subarray(2 * signal, 2 * signal + 2), account.seconds[at]!);
      const now = zScore(sums, 0, usual);
      [high, low] = [Math.max(high, now), Math.max(low, -now)];
    }
    peaks.high.push(high);
    peaks.low.push(low);
  }
  return peaks;
}

/** `allowed` is how many false flags the budget gives to as much play as the accounts hold. */
export function fitBaselines(
  signals: Signal[],
  accounts: PlayerSeries[],
  allowed: number,
): Record<string, Baseline> {
  const blocks = accounts.reduce((sum, { readings }) => sum + readings.length, 0);
  const length = Math.max(SPELL.fewestBlocks, Math.min(SPELL.mostBlocks, blocks / SPELL.wanted));
  const spells = accounts.flatMap((account) => {
    const count = Math.max(1, Math.round(account.readings.length / length));
    const edge = (at: number): number => Math.round((at * account.readings.length) / count);
    return Array.from({ length: count }, (_, at) => ({ account, from: edge(at), to: edge(at + 1) }));
  });
  const families = new Set(signals.map(({ family }) => family)).size;
  const norms = signals.flatMap((signal, at): [string, Baseline][] => {
    const usual = usualOf(spells, at, signal);
    if (!usual) return [];
    const sides = Object.keys(signal.reasons) as Side[];
    const share =
      allowed / families / sides.length / signals.filter(({ family }) => family === signal.family).length;
    const peaks = peaksOf(spells, at, usual);
    const levelOf = (side: Side): number =>
      signal.isCount ? COUNT_MARGIN * extent(peaks[side]).max : thresholdFor(peaks[side], share);
    const limits = sides.map((side) => [side, Math.max(LEAST_LIMIT, levelOf(side))]);
    return [[signal.name, { ...usual, limits: Object.fromEntries(limits) as Baseline['limits'] }]];
  });
  return Object.fromEntries(norms);
}
