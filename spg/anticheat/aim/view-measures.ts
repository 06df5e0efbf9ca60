// The signals on view angles. Each is the share of some events at which the view deviates from an aimbot's by less than
// a tolerance. Training sets that from the best honest players, so that people of every skill have a share near 0.
import type { RowFormat } from '../../twin/history/row-format.js';
import { formatWholePercent, type Signal } from '../signals/signal.js';
import type { Button } from './buttons.js';
import { missesAtPresses, pullOntoTarget, snapOntoTarget, snapsAtPresses } from './snaps.js';
import { lockError, reactionRatio, unsteadiness } from './tracking.js';
import type { ViewSeries } from './view-series.js';

export interface ViewMeasure {
  signal: Signal;
  /** The deviation of each event in a block. NaN is no event. */
  deviationsOf: (series: ViewSeries) => number[];
  /** The weight of one event, where a whole block weighs 1. */
  weight: number;
  /**
   * A person may come as near to an aimbot as `max`, however poorly those in training aim. If honest players come nearer
   * than `min`, the game moves their view for them, and the signal says nothing.
   */
  tolerance: { min: number; max: number };
  /** What a report draws. */
  trace: 'turnSpeed' | 'degreesOff';
}

interface MeasureSpec extends Pick<ViewMeasure, 'tolerance' | 'trace'> {
  name: string;
  label: string;
  /** What the player did, for a flag's reason. */
  did: string;
  minSpread: number;
}

const PRESS_WEIGHT = 0.5;

const BLOCK_MEASURES: (MeasureSpec & { deviationOf: (series: ViewSeries) => number })[] = [
  {
    name: 'view snap',
    label: 'Share of seconds with a snap onto a player',
    did: 'snapped the view onto another player in one step',
    deviationOf: snapOntoTarget,
    tolerance: { min: 0.015, max: 0.12 },
    minSpread: 0.02,
    trace: 'turnSpeed',
  },
  {
    name: 'view pull',
    label: 'Share of seconds with a pull onto a player',
    did: 'turned towards another player at full speed from the first step, and slowed as a program does,',
    deviationOf: pullOntoTarget,
    tolerance: { min: 0.015, max: 0.15 },
    minSpread: 0.02,
    trace: 'turnSpeed',
  },
  {
    name: 'view tracking',
    label: 'Share of seconds with tracking that is too steady',
    did: 'followed another player more steadily than a hand can',
    deviationOf: unsteadiness,
    tolerance: { min: 0.01, max: 0.08 },
    minSpread: 0.03,
    trace: 'degreesOff',
  },
  {
    name: 'view reaction',
    label: 'Share of seconds with a reaction that is too fast',
    did: "followed another player's change of direction sooner than a person can react",
    deviationOf: reactionRatio,
    tolerance: { min: 0.05, max: 0.5 },
    minSpread: 0.03,
    trace: 'degreesOff',
  },
  {
    name: 'view lock',
    label: 'Share of seconds with the view locked on a player',
    did: 'held the view on a moving player more closely than the best honest players do',
    deviationOf: lockError,
    tolerance: { min: 0.02, max: 2 },
    minSpread: 0.05,
    trace: 'degreesOff',
  },
];

function signalOf({ name, label, did, minSpread }: MeasureSpec, events: string): Signal {
  const high = (value: number, honestMean: number): string =>
    `${did} ${events.replace('%', formatWholePercent(value))}, against ${formatWholePercent(honestMean)} for honest players`;
  return { name, family: 'view', asks: 'person', label, reach: 1, minSpread, reasons: { high } };
}

function pressMeasures(button: Button, name: string): ViewMeasure[] {
  const measureOf = (spec: MeasureSpec, deviationsOf: typeof snapsAtPresses): ViewMeasure => ({
    signal: signalOf(spec, 'at % of presses'),
    deviationsOf: (series) => deviationsOf(series, button),
    weight: PRESS_WEIGHT,
    tolerance: spec.tolerance,
    trace: spec.trace,
  });
  const jump: MeasureSpec = {
    name: `view jump at ${name}`,
    label: 'Share of presses with a jump of the view',
    did: `made the view jump with no run-up as "${name}" was pressed,`,
    tolerance: { min: 0.03, max: 0.3 },
    minSpread: 0.04,
    trace: 'turnSpeed',
  };
  const precision: MeasureSpec = {
    name: `view precision at ${name}`,
    label: 'Share of presses at the very middle of a player',
    did: `pointed at the very middle of another player as "${name}" was pressed,`,
    tolerance: { min: 0.002, max: 1 },
    minSpread: 0.05,
    trace: 'degreesOff',
  };
  return [measureOf(jump, snapsAtPresses), measureOf(precision, missesAtPresses)];
}

export function viewMeasures({ columns }: RowFormat, buttons: Button[]): ViewMeasure[] {
  const ofBlocks = BLOCK_MEASURES.map((spec): ViewMeasure => ({
    signal: signalOf(spec, 'in % of the seconds with someone in view'),
    deviationsOf: (series) => [spec.deviationOf(series)],
    weight: 1,
    tolerance: spec.tolerance,
    trace: spec.trace,
  }));
  return [...ofBlocks, ...buttons.flatMap((button) => pressMeasures(button, columns[button.column]!.name))];
}
