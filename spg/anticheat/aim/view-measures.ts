// The signals on view angles. Each is the share of some events at which the view deviates from an aimbot's by less than
// a tolerance. Training sets that from the best honest players, so that people of every skill have a share near 0.
import type { RowFormat } from '../../twin/history/row-format.js';
import { formatWholePercent, type Signal } from '../signals/signal.js';
import type { Button } from './buttons.js';
import {
  MAX_SNAP_DEVIATION,
  missesAtPresses,
  pullOntoTarget,
  pullsAtPresses,
  snapOntoTarget,
  snapsAtPresses,
  widestSnap,
} from './snaps.js';
import { MAX_GAIN, reactionRatio, unsteadiness, unsteadinessAtPresses } from './tracking.js';
import type { ViewSeries } from './view-series.js';

interface ToleranceRule {
  /** The tolerance follows the deviation that the best honest players stay under in this share of their events. */
  share: number;
  /** If honest players come nearer than this, the game moves their view for them, and the signal says nothing. */
  min: number;
  /** A person may come this near, however poorly those in training aim. */
  max: number;
}

export interface ViewMeasure {
  signal: Signal;
  /** The deviation of each event in a block. NaN is no event. */
  deviationsOf: (series: ViewSeries) => number[];
  /** The weight of one event, where a whole block weighs 1. */
  weight: number;
  tolerance: ToleranceRule;
  /** What a report draws. */
  trace: 'turnSpeed' | 'degreesOff';
}

interface MeasureSpec<Measure>
  extends Pick<ViewMeasure, 'tolerance' | 'trace'>, Pick<Signal, 'name' | 'label' | 'minSpread'> {
  /** What the player did, for a flag's reason. */
  did: string;
  measure: Measure;
}

/** Some weapons fire seldom, so a few presses must be able to raise a flag. */
const PRESS_WEIGHT = 0.9;
/** A block may hold several presses. With a reach of 1, one chance event early in honest play can treble a limit. */
const REACH = 1.4;

/** Each of these has one event in a block. */
const BLOCK_MEASURES: MeasureSpec<(series: ViewSeries) => number>[] = [
  {
    name: 'view snap',
    label: 'Share of seconds with a snap onto a player',
    did: 'snapped the view onto another player in one step',
    measure: snapOntoTarget,
    tolerance: { share: 0.05, min: 0.003, max: MAX_SNAP_DEVIATION },
    minSpread: 0.02,
    trace: 'turnSpeed',
  },
  {
    name: 'view wide snap',
    label: 'Share of seconds with a wide snap onto a player',
    did: 'snapped the view onto another player from further away than honest players do',
    measure: widestSnap,
    tolerance: { share: 0.02, min: 1 / 180, max: 1 / 8 },
    minSpread: 0.012,
    trace: 'turnSpeed',
  },
  {
    name: 'view pull',
    label: 'Share of seconds with a pull onto a player',
    did: 'swung the view towards another player at full speed from the first step',
    measure: pullOntoTarget,
    tolerance: { share: 0.05, min: 0.003, max: 0.15 },
    minSpread: 0.012,
    trace: 'turnSpeed',
  },
  {
    name: 'view tracking',
    label: 'Share of seconds with tracking that is too steady',
    did: 'followed another player more steadily than a hand can',
    measure: (series) => unsteadiness(series, MAX_GAIN.locked),
    tolerance: { share: 0.05, min: 0.002, max: 0.08 },
    minSpread: 0.03,
    trace: 'degreesOff',
  },
  // This still works where honest players are bots that follow a target exactly, which rules out the one above.
  {
    name: 'view smoothing',
    label: 'Share of seconds with smoothed tracking',
    did: 'closed the same share of the angle to another player in every step',
    measure: (series) => unsteadiness(series, MAX_GAIN.smoothed),
    tolerance: { share: 0.05, min: 0.002, max: 0.04 },
    minSpread: 0.02,
    trace: 'degreesOff',
  },
  {
    name: 'view reaction',
    label: 'Share of seconds with a reaction that is too fast',
    did: "followed another player's change of direction sooner than a person can react",
    measure: reactionRatio,
    tolerance: { share: 0.05, min: 0.01, max: 0.5 },
    minSpread: 0.03,
    trace: 'degreesOff',
  },
];

/** Each of these is a signal for every button, with an event at each press. */
const PRESS_MEASURES: MeasureSpec<(series: ViewSeries, button: Button) => number[]>[] = [
  {
    name: 'view jump',
    label: 'Share of presses with a jump of the view',
    did: 'made the view jump with no run-up',
    measure: snapsAtPresses,
    tolerance: { share: 0.05, min: 0.03, max: 0.3 },
    minSpread: 0.04,
    trace: 'turnSpeed',
  },
  {
    name: 'view pull',
    label: 'Share of presses with a pull onto a player',
    did: 'swung the view towards another player with no run-up',
    measure: pullsAtPresses,
    tolerance: { share: 0.05, min: 0.003, max: 0.25 },
    minSpread: 0.04,
    trace: 'turnSpeed',
  },
  {
    name: 'view tracking',
    label: 'Share of presses with tracking that is too steady',
    did: 'closed in on another player more steadily than a hand can',
    measure: unsteadinessAtPresses,
    tolerance: { share: 0.05, min: 0.003, max: 0.05 },
    minSpread: 0.05,
    trace: 'degreesOff',
  },
  {
    name: 'view centring',
    label: 'Share of presses at the exact middle of a player',
    did: 'pointed at the exact middle of another player',
    measure: missesAtPresses,
    tolerance: { share: 0.05, min: 0.002, max: 0.2 },
    minSpread: 0.05,
    trace: 'degreesOff',
  },
  // An aimbot that adds noise misses the exact middle. Skill moves this wider signal too, so its spread is wide.
  {
    name: 'view accuracy',
    label: 'Share of presses close to the middle of a player',
    did: 'aimed more closely than the best honest players usually do',
    measure: missesAtPresses,
    tolerance: { share: 0.3, min: 0.05, max: 1 },
    minSpread: 0.1,
    trace: 'degreesOff',
  },
];

/** `when` words a share of the events. */
function signalOf(
  { name, label, did, minSpread }: MeasureSpec<unknown>,
  when: (percent: string) => string,
): Signal {
  const high = (value: number, honestMean: number): string =>
    `${did} ${when(formatWholePercent(value))}, against ${formatWholePercent(honestMean)} for honest players`;
  return { name, family: 'view', asks: 'person', label, reach: REACH, minSpread, reasons: { high } };
}

export function viewMeasures({ columns }: RowFormat, buttons: Button[]): ViewMeasure[] {
  const ofBlocks = BLOCK_MEASURES.map((spec): ViewMeasure => ({
    signal: signalOf(spec, (percent) => `in ${percent} of the seconds with someone in view`),
    deviationsOf: (series) => [spec.measure(series)],
    weight: 1,
    tolerance: spec.tolerance,
    trace: spec.trace,
  }));
  const ofPresses = buttons.flatMap((button) => {
    const { name } = columns[button.column]!;
    return PRESS_MEASURES.map((spec): ViewMeasure => ({
      signal: signalOf(
        { ...spec, name: `${spec.name} at ${name}` },
        (percent) => `at ${percent} of the presses of "${name}"`,
      ),
      deviationsOf: (series) => spec.measure(series, button),
      weight: PRESS_WEIGHT,
      tolerance: spec.tolerance,
      trace: spec.trace,
    }));
  });
  return [...ofBlocks, ...ofPresses];
}
