// Chooses the thresholds to measure at, and tunes every sender's settings at each of them by the same search.
import { setImmediate } from 'node:timers/promises';
import { distance } from '../../../netcode/vectors.js';
import type { ColumnSpec } from '../../game/columns.js';
import { inliers, mean, standardDeviation, sum } from '../../statistics.js';
import type { VelocitySource } from '../../twin/classic/logged-velocity.js';
import { PathCodec } from '../../twin/sending/path-codec.js';
import {
  completeSettings,
  defaultStep,
  knotsInTicks,
  type SendingSettings,
} from '../../twin/sending/settings.js';
import { WindowCodec } from '../../twin/sending/window-codec.js';
import type { TrafficMethod } from '../result.js';
import { ClassicCodec, type ClassicSettings } from './classic-codec.js';
import { KNOT_GRID, type TrafficSample } from './sample.js';
import { HEADER_BYTES, type Sender, simulate, ticksOf } from './simulate.js';

/** The levels run between the thresholds at which untuned linear dead reckoning sends this many packets a heartbeat. */
const PACKET_RATES = { busiest: 15, quietest: 3 };
/** Rows may be too sparse for that, so the busiest level sends at most this share of them. */
const MAX_SENT_SHARE = 0.6;
const LEVELS = 5;
const BISECTIONS = 10;
const MAX_PASSES = 3;
/** The search tries values up to this many places from the best so far, since a small sample is noisy. */
const PATIENCE = 2;
/** Bytes fall as the error to about this power. It is measured, and kept in this range. */
const ELASTICITY = { min: 0.1, max: 1, thresholdStep: 1.5 };

/** Picks one of a setting's values, which are in order. The search begins at the index `start`. */
type Choose = <Value>(name: string, values: readonly Value[], start: number) => Value;

interface SearchSpace<Settings> {
  settings: (threshold: number, choose: Choose) => Settings;
  sender: (settings: Settings) => Sender;
}

const QUANTUM_SHARES = [1 / 32, 1 / 16, 1 / 8, 1 / 4, 1 / 2];

export function classicSender({ twin }: TrafficSample, settings: ClassicSettings): Sender {
  return { codec: new ClassicCodec(settings, twin.format), threshold: settings.threshold };
}

export function twinSender({ twin, pathsOf }: TrafficSample, settings: SendingSettings): Sender {
  const codec =
    settings.form === 'path'
      ? new PathCodec(settings, twin.format, pathsOf)
      : new WindowCodec(settings, twin);
  return { codec, threshold: settings.threshold };
}

function classicSpace(
  sample: TrafficSample,
  method: TrafficMethod,
  sources: VelocitySource[],
): SearchSpace<ClassicSettings> {
  const { heartbeatTicks, origin, twin } = sample;
  const spans = [...new Set([1, ...twin.format.timing.lags.slice(0, 7)])];
  const halfLives = [1 / 16, 1 / 8, 1 / 4, 1 / 2, 1, 2, 4].map((share) => share * heartbeatTicks);
  const order = method === 'hold' ? 0 : method === 'quadratic' ? 2 : 1;
  const settings = (threshold: number, choose: Choose): ClassicSettings => {
    const ifMoving: Choose = (name, values, start) =>
      order > 0 ? choose(name, values, start) : values[start]!;
    const canFade = order > 0 && method !== 'linear';
    const isLogged =
      order === 2 && sources.length > 0 ? choose('logged', [false, true], 0) : method === 'velocity';
    const halfLifeChoices = method === 'damped' ? halfLives : [...halfLives, null];
    const quantumShare = choose('quantum', QUANTUM_SHARES, 2);
    return {
      order,
      threshold,
      heartbeatTicks,
      origin,
      accelerationGain:
        order === 2 ? choose('accelerationGain', [0.05, 0.125, 0.25, 0.5, 0.75, 0.9, 1], 4) : 0,
      lead: ifMoving('lead', [0, 0.5, 1, 1.5, 2, 3], order === 2 ? 2 : 0),
      accelerationTicks: ifMoving('accelerationTicks', spans, 1),
      velocityTicks: ifMoving('velocityTicks', spans, 0),
      halfLifeTicks: canFade ? choose('halfLife', halfLifeChoices, halfLifeChoices.length - 1) : null,
      velocityGain: canFade ? choose('velocityGain', [0.7, 0.8, 0.9, 0.95, 1, 1.05], 4) : 1,
      quantum: threshold * quantumShare,
      roundingTicks:
        quantumShare * heartbeatTicks * ifMoving('rounding', [1 / 8, 1 / 4, 1 / 2, 1, 2, 4, 8], 3),
      logged: isLogged ? sources : [],
    };
  };
  return { settings, sender: (chosen) => classicSender(sample, chosen) };
}

/** Knots on the grid, in about equal ratios from the first to the last. */
function chooseKnots(choose: Choose): number[] {
  const first = choose('first knot', [1, 2, 3, 4, 6, 9], 2);
  const last = choose('last knot', [12, 18, 24, 30, 45, 60], 3);
  const count = choose('knots', [2, 3, 4, 5, 6, 7, 8, 10], 3);
  return Array.from({ length: count }, (_, at) => {
    const ideal = first * (last / first) ** (at / (count - 1));
    const offBy = (knot: number): number => Math.abs(Math.log(knot / ideal));
    return KNOT_GRID.reduce((best, knot) => (offBy(knot) < offBy(best) ? knot : best));
  });
}

function pathSpace(sample: TrafficSample): SearchSpace<SendingSettings> {
  const { twin, heartbeatTicks, origin } = sample;
  const settings = (threshold: number, choose: Choose): SendingSettings => {
    const quantumShare = choose('quantum', QUANTUM_SHARES, 2);
    return completeSettings(twin, {
      threshold,
      origin,
      quantum: threshold * quantumShare,
      isSmooth: choose('isSmooth', [false, true], 1),
      knots: knotsInTicks(chooseKnots(choose), heartbeatTicks),
      snapShare: choose('snapShare', [0, 0.1, 0.2, 0.35, 0.5], 1),
      growth: choose('last step', [0, 1 / 4, 1 / 2, 1, 2, 4, 8], 4) / quantumShare,
    });
  };
  return { settings, sender: (chosen) => twinSender(sample, chosen) };
}

/** The steps to try for a column, from the finest on. The last, 0, leaves the column out. */
function stepChoices({ runs, twin: { format } }: TrafficSample, spec: ColumnSpec): number[] {
  if (spec.kind === 'category' || spec.kind === 'digital') return [1, 0];
  const values = inliers(
    runs.flatMap(({ track, rows }) => rows.map((row) => track.cells[row * format.width + spec.at]!)),
  );
  const spread = standardDeviation(values);
  if (spread === 0) return [defaultStep(spec), 0];
  const step = spec.kind === 'number' ? 2 ** Math.round(Math.log2(spread / 32)) : defaultStep(spec);
  return spec.owner === 'pe-ai' ? [step / 4, step / 2, step, 2 * step, 4 * step, 0] : [step, 0];
}

function windowSpace(sample: TrafficSample): SearchSpace<SendingSettings> {
  const { twin, origin } = sample;
  const others = twin.format.columns.filter(({ kind }) => kind !== 'position');
  const steps = others.map((spec) => stepChoices(sample, spec));
  const settings = (threshold: number, choose: Choose): SendingSettings => {
    const quantum = threshold * choose('quantum', QUANTUM_SHARES, 2);
    return completeSettings(twin, {
      form: 'window',
      threshold,
      origin,
      quantum,
      pastQuantum: threshold * choose('pastQuantum', [1 / 256, 1 / 128, 1 / 64, 1 / 32, 1 / 16, 1 / 8], 3),
      rowsBack: choose(
        'rowsBack',
        [[1], [1, 2], [1, 2, 4], [1, 2, 3, 6], [1, 2, 3, 4, 8], [1, 2, 3, 4, 8, 16]],
        2,
      ),
      isSmooth: choose('isSmooth', [false, true], 0),
      growth: choose('growth', [0, 2, 6, 16], 1),
      columns: others
        .map(({ name }, at) => ({
          name,
          step: choose(`step of ${name}`, steps[at]!, steps[at]!.length > 2 ? 2 : 0),
        }))
        .filter(({ step }) => step > 0),
    });
  };
  return { settings, sender: (chosen) => twinSender(sample, chosen) };
}

/**
 * Hill climbing, one setting at a time. Each threshold starts from the one before. A change is kept if it saves more
 * bytes than a higher threshold would for the same added error.
 */
async function search<Settings>(
  sample: TrafficSample,
  space: SearchSpace<Settings>,
  thresholds: number[],
  signal?: AbortSignal,
): Promise<Settings[]> {
  const choices = new Map<string, { index: number; count: number }>();
  const choose: Choose = (name, values, start) => {
    if (!choices.has(name)) choices.set(name, { index: start, count: values.length });
    return values[choices.get(name)!.index]!;
  };
  const measured = new Map<string, { logBytes: number; logError: number }>();
  const measure = (threshold: number): { logBytes: number; logError: number } => {
    const settings = space.settings(threshold, choose);
    const key = JSON.stringify(settings);
    if (!measured.has(key)) {
      const tallies = simulate(sample, space.sender(settings));
      measured.set(key, {
        logBytes: Math.log(
          sum(tallies.map(({ packets, payloadBytes }) => packets * HEADER_BYTES + payloadBytes)),
        ),
        logError: Math.log(sum(tallies.map(({ error }) => error)) + Number.MIN_VALUE),
      });
    }
    return measured.get(key)!;
  };

  const climb = async (threshold: number): Promise<void> => {
    const here = measure(threshold);
    const higher = measure(threshold * ELASTICITY.thresholdStep);
    const slope = (here.logBytes - higher.logBytes) / (higher.logError - here.logError) || 0;
    const elasticity = Math.max(ELASTICITY.min, Math.min(ELASTICITY.max, slope));
    const cost = (): number => measure(threshold).logBytes + elasticity * measure(threshold).logError;
    for (let pass = 0; pass < MAX_PASSES; pass++)
      for (const choice of choices.values()) {
        await setImmediate();
        signal?.throwIfAborted();
        const { index: start } = choice;
        let best = { index: start, cost: cost() };
        for (const direction of [1, -1])
          for (let index = start + direction; index >= 0 && index < choice.count; index += direction) {
            if (Math.abs(index - best.index) > PATIENCE) break;
            choice.index = index;
            if (cost() < best.cost) best = { index, cost: cost() };
          }
        choice.index = best.index;
      }
  };

  const tuned: Settings[] = [];
  for (const [at, threshold] of thresholds.entries()) {
    // Neighbouring thresholds want much the same, so each pair is tuned at its second.
    if (at % 2 === 0 && at + 1 < thresholds.length) await climb(thresholds[at + 1]!);
    tuned.push(space.settings(threshold, choose));
  }
  return tuned;
}

/** The rising thresholds of the levels, and one more beyond each end. It is empty if nobody moves. */
export function chooseThresholds(sample: TrafficSample): number[] {
  const { runs, heartbeatTicks } = sample;
  const heartbeats = sum(runs.map((run) => ticksOf(run, heartbeatTicks))) / heartbeatTicks;
  const steps = runs.flatMap(({ positions }) =>
    positions.slice(1).map((position, at) => distance(position, positions[at]!)),
  );
  const rowRate = steps.length / heartbeats;
  const movePerHeartbeat = mean(inliers(steps)) * rowRate;
  if (!(movePerHeartbeat > 0)) return [];
  const linear = classicSpace(sample, 'linear', []);
  const thresholdAt = (packetRate: number): number => {
    let low = movePerHeartbeat / 1000;
    let high = movePerHeartbeat;
    for (let bisection = 0; bisection < BISECTIONS; bisection++) {
      const middle = Math.sqrt(low * high);
      const tallies = simulate(
        sample,
        linear.sender(linear.settings(middle, (_, values, start) => values[start]!)),
      );
      if (sum(tallies.map(({ packets }) => packets)) > packetRate * heartbeats) low = middle;
      else high = middle;
    }
    return high;
  };
  const lowest = thresholdAt(Math.min(PACKET_RATES.busiest, MAX_SENT_SHARE * rowRate));
  const step = Math.max(Math.SQRT2, (thresholdAt(PACKET_RATES.quietest) / lowest) ** (1 / (LEVELS - 1)));
  return Array.from({ length: LEVELS + 2 }, (_, at) => Number((lowest * step ** (at - 1)).toPrecision(2)));
}

/** For each classic method that the game has, its settings at each threshold. `sources` give the logged velocity. */
export async function tuneClassic(
  sample: TrafficSample,
  thresholds: number[],
  sources: VelocitySource[],
  signal?: AbortSignal,
): Promise<Map<TrafficMethod, ClassicSettings[]>> {
  const methods: TrafficMethod[] = ['hold', 'linear', 'quadratic', 'damped'];
  if (sources.length > 0) methods.push('velocity');
  const tuned = new Map<TrafficMethod, ClassicSettings[]>();
  for (const method of methods)
    tuned.set(method, await search(sample, classicSpace(sample, method, sources), thresholds, signal));
  return tuned;
}

export function tuneTwin(
  sample: TrafficSample,
  thresholds: number[],
  form: SendingSettings['form'],
  signal?: AbortSignal,
): Promise<SendingSettings[]> {
  return search(sample, form === 'path' ? pathSpace(sample) : windowSpace(sample), thresholds, signal);
}
