// Compares senders at equal mean error, along their curves of bytes against error.
import { mean } from '../../statistics.js';
import type { SendingSettings } from '../../twin/sending/settings.js';
import type { TrafficFigures, TrafficLevel, TrafficMethod, TrafficPoint } from '../result.js';
import { UnitSums } from '../statistics/bootstrap.js';
import type { TrafficSample } from './sample.js';
import { HEADER_BYTES, type Tally, ticksOf } from './simulate.js';

export const LOSS_RATIO = 0.05;
/** Beyond its ends, a curve falls no faster than the error to this power. */
const MAX_EXTRAPOLATED_ELASTICITY = 1;

/** For each threshold, a tally for each run. */
export type Sweep = Tally[][];

interface Sweeps {
  /** The twin's settings at each threshold. */
  settings: SendingSettings[];
  twin: Sweep;
  classic: Map<TrafficMethod, Sweep>;
}

type ErrorKey = 'meanError' | 'meanErrorWithLoss';
type RateKey = 'bytesPerSecond' | 'payloadBytesPerSecond' | 'packetsPerSecond';

/**
 * A curve's rate at an error, on straight lines between the logarithms. Points that another beats in both are dropped.
 * Such curves are convex, so going on straight beyond an end can only flatter the curve.
 */
export function rateAtError(
  curve: TrafficPoint[],
  error: number,
  errorKey: ErrorKey,
  rateKey: RateKey,
): number {
  const front: TrafficPoint[] = [];
  for (const point of curve.toSorted((a, b) => a[errorKey] - b[errorKey] || a[rateKey] - b[rateKey]))
    if (point[rateKey] < (front.at(-1)?.[rateKey] ?? Infinity)) front.push(point);
  if (front.length === 1) return front[0]![rateKey];
  let next = 1;
  while (next < front.length - 1 && front[next]![errorKey] < error) next++;
  const from = front[next - 1]!;
  const to = front[next]!;
  if (from[errorKey] === 0 || error === 0) return (error < to[errorKey] ? from : to)[rateKey];
  const slope = Math.log(from[rateKey] / to[rateKey]) / Math.log(to[errorKey] / from[errorKey]);
  const isInside = error >= from[errorKey] && error <= to[errorKey];
  const nearest = error < from[errorKey] ? from : to;
  const elasticity = isInside ? slope : Math.min(slope, MAX_EXTRAPOLATED_ELASTICITY);
  return nearest[rateKey] * (nearest[errorKey] / error) ** elasticity;
}

function geometricMean(values: number[]): number {
  return Math.exp(mean(values.map(Math.log)));
}

/** A unit's sums are its rows and its seconds, and then a tally for each sender. */
const SHARED_SUMS = 2;
const TALLY_KEYS = ['packets', 'payloadBytes', 'error', 'errorWithLoss'] as const;

function sumByUnit({ runs, heartbeatTicks, twin }: TrafficSample, senders: Tally[][]): UnitSums {
  const unitSums = new UnitSums(SHARED_SUMS + senders.length * TALLY_KEYS.length);
  runs.forEach((run, at) => {
    const seconds = ticksOf(run, heartbeatTicks) / twin.format.layout.tickRate;
    const tallies = senders.flatMap((byRun) => TALLY_KEYS.map((key) => byRun[at]![key]));
    const sums = unitSums.of(run.unit);
    [run.rows.length, seconds, ...tallies].forEach((value, index) => (sums[index]! += value));
  });
  return unitSums;
}

function pointOf(sums: Float64Array, sender: number, threshold: number): TrafficPoint {
  const start = SHARED_SUMS + sender * TALLY_KEYS.length;
  const rows = sums[0]!;
  const seconds = sums[1]!;
  return {
    threshold,
    packetsPerSecond: sums[start]! / seconds,
    payloadBytesPerSecond: sums[start + 1]! / seconds,
    bytesPerSecond: (sums[start]! * HEADER_BYTES + sums[start + 1]!) / seconds,
    meanError: sums[start + 2]! / rows,
    meanErrorWithLoss: sums[start + 3]! / rows,
  };
}

/** The first and the last threshold only extend the curves. The others are the levels. */
export function compareSweeps(
  sample: TrafficSample,
  { settings, twin, classic }: Sweeps,
  seed: number,
): TrafficFigures {
  const methods = ['twin' as const, ...classic.keys()];
  const unitSums = sumByUnit(sample, [twin, ...classic.values()].flat());
  const curvesOf = (sums: Float64Array): TrafficPoint[][] =>
    methods.map((_, method) =>
      settings.map(({ threshold }, at) => pointOf(sums, method * settings.length + at, threshold)),
    );

  /** At each level, the cheapest classic method with the twin's error, and the twin's rate as a share of its rate. */
  const compare = (
    [own, ...others]: TrafficPoint[][],
    errorKey: ErrorKey,
    rateKey: RateKey,
  ): { best: number; ratio: number }[] =>
    own!.slice(1, -1).map((point) => {
      const rates = others.map((curve) => rateAtError(curve, point[errorKey], errorKey, rateKey));
      const least = Math.min(...rates);
      return { best: 1 + rates.indexOf(least), ratio: point[rateKey] / least };
    });
  const ratiosBySums = new Map<Float64Array, number[]>();
  const ratiosOf = (sums: Float64Array): number[] => {
    if (!ratiosBySums.has(sums))
      ratiosBySums.set(
        sums,
        compare(curvesOf(sums), 'meanError', 'bytesPerSecond').map(({ ratio }) => ratio),
      );
    return ratiosBySums.get(sums)!;
  };

  const total = unitSums.total();
  const curves = curvesOf(total);
  const estimate = unitSums.bootstrap(seed);
  const withoutHeaders = compare(curves, 'meanError', 'payloadBytesPerSecond');
  const withLoss = compare(curves, 'meanErrorWithLoss', 'bytesPerSecond');
  const levels = compare(curves, 'meanError', 'bytesPerSecond').map(
    ({ best, ratio }, level): TrafficLevel => {
      const point = curves[0]![level + 1]!;
      return {
        twin: point,
        bestClassic: methods[best] as TrafficMethod,
        classicBytesPerSecond: point.bytesPerSecond / ratio,
        classicPacketsPerSecond: rateAtError(curves[best]!, point.meanError, 'meanError', 'packetsPerSecond'),
        ratio: estimate((sums) => ratiosOf(sums)[level]!)!,
        ratioWithoutHeaders: withoutHeaders[level]!.ratio,
        ratioWithLoss: withLoss[level]!.ratio,
        settings: settings[level + 1]!,
      };
    },
  );
  return {
    form: settings[0]!.form,
    headerBytes: HEADER_BYTES,
    heartbeatTicks: sample.heartbeatTicks,
    lossRatio: LOSS_RATIO,
    sample: {
      runs: sample.runs.length,
      units: unitSums.perUnit(0).length,
      rows: total[0]!,
      seconds: total[1]!,
    },
    ratio: estimate((sums) => geometricMean(ratiosOf(sums)))!,
    ratioWithoutHeaders: geometricMean(withoutHeaders.map(({ ratio }) => ratio)),
    ratioWithLoss: geometricMean(withLoss.map(({ ratio }) => ratio)),
    levels,
    curves: methods.map((method, at) => ({ method, points: curves[at]! })),
  };
}
