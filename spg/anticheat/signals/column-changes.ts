// The questions of BE-AI and RE-AI: can this action, or this change of health or score, follow? Such events are single
// rows, which a mean over all rows would drown, so each signal is a share among a column's own events. A share does
// not grow with how often a player scores or is hit, which a rate would.
import { change, type ColumnSpec } from '../../game/columns.js';
import type { RowFormat } from '../../twin/history/row-format.js';
import type { Track } from '../../twin/history/track.js';
import { changesAt, type EvidenceFilter, MAX_RUN, type RowRange, speedAt } from '../evidence-filter.js';
import { formatWholePercent, type Observe, type Signal } from './signal.js';

/** A change with this excess surprise, in nats, had a chance of a few in a hundred at most. */
const UNCAUSED_NATS = 3;
/** Honest players differ in what happens to them, and the twin sees no projectile or pickup, so this floor is high. */
const MIN_SPREAD = 0.1;

/** The step into `row`, with the excess surprise of one column there. */
export interface JudgedStep {
  row: number;
  surprise: number;
}

/** The behaviour and rules columns. */
export function judgedColumns({ columns }: RowFormat): ColumnSpec[] {
  return columns.filter(({ owner, kind }) => kind !== 'position' && (owner === 'be-ai' || owner === 're-ai'));
}

/** A number's directions are judged apart, since one is often routine where the other is a cheat. */
function directionsOf({ kind }: ColumnSpec): { name: string; verb: string; sign: number }[] {
  if (kind !== 'number') return [{ name: 'change', verb: 'changed', sign: 0 }];
  return [
    { name: 'rise', verb: 'rose', sign: 1 },
    { name: 'fall', verb: 'fell', sign: -1 },
  ];
}

/** The first signal is of changes that did not come, and the rest are of changes with no cause. */
export function changeSignals(spec: ColumnSpec): Signal[] {
  const { name, owner } = spec;
  const isRules = owner === 're-ai';
  const shared = {
    family: isRules ? 'rules' : 'behaviour',
    asks: 'game',
    reach: 1,
    minSpread: MIN_SPREAD,
  } as const;
  const cause = isRules ? 'with no cause' : 'in a way that does not follow from the input';
  const against = (honestMean: number): string =>
    `against ${formatWholePercent(honestMean)} for honest players`;
  const missing: Signal = {
    ...shared,
    name: `${name}.missing`,
    label: `Share of the expected changes of ${name} that did not come`,
    reasons: {
      high: (value, honestMean) =>
        `kept the same ${name} ${formatWholePercent(value)} of the times that it should have changed, ${against(honestMean)}`,
    },
  };
  const uncaused = directionsOf(spec).map(({ name: direction, verb }): Signal => ({
    ...shared,
    name: `${name}.${direction}`,
    label: `Share of the changes in which ${name} ${verb} ${cause}`,
    reasons: {
      high: (value, honestMean) =>
        `had their ${name} ${direction} ${cause} in ${formatWholePercent(value)} of its changes, ${against(honestMean)}`,
    },
  }));
  return [missing, ...uncaused];
}

/** Whether a column changes at a row. Of a number that runs on, as a timer does, only the start counts. */
export function startsToChange(
  format: RowFormat,
  track: Track,
  row: number,
  { at, kind }: ColumnSpec,
): boolean {
  return changesAt(format, track, row, at) && (kind === 'category' || !changesAt(format, track, row - 1, at));
}

/** The change into a row, in the digits that the twin was shown. */
function shownChange(filter: EvidenceFilter, track: Track, row: number, spec: ColumnSpec): number {
  const valueAt = (at: number): number => {
    const value = track.cells[at * filter.format.width + spec.at]!;
    return spec.kind === 'category' ? value : filter.rounded(spec.at, value);
  };
  return change(spec, valueAt(row - 1), valueAt(row));
}

/** Whether a column changes in a block, or shortly before it. */
function changesNear(filter: EvidenceFilter, { track, from, to }: RowRange, spec: ColumnSpec): boolean {
  const firstTick = track.ticks[from]! - filter.blockTicks;
  for (let row = to - 1; row > Math.max(0, from - MAX_RUN) && track.ticks[row]! >= firstTick; row--)
    if (Math.abs(shownChange(filter, track, row, spec)) > 0) return true;
  return false;
}

/** Observes the `changeSignals` of one column in one block. An event weighs 1, and a block's together no more. */
export function measureChanges(
  filter: EvidenceFilter,
  block: RowRange,
  spec: ColumnSpec,
  steps: JudgedStep[],
  observe: Observe,
): void {
  const { format } = filter;
  // A respawn resets a player's state, and nothing in the rows before says when it comes.
  const isTeleport = ({ row }: JudgedStep): boolean =>
    speedAt(format, block.track, row) > (format.profile.teleportSpeed ?? Infinity);
  const judged = steps
    .filter((step) => Number.isFinite(step.surprise) && !isTeleport(step))
    .map((step) => ({
      surprise: step.surprise,
      sign: Math.sign(shownChange(filter, block.track, step.row, spec)),
    }));
  // An excess surprise is above zero when what happened was the less likely outcome.
  const expected = judged.filter(({ surprise, sign }) => (sign === 0 ? surprise > 0 : surprise <= 0));
  // A game may book damage a little before or after the hit shows, so a change nearby excuses a rules column.
  const isExcused = spec.owner === 're-ai' && expected.length > 0 && changesNear(filter, block, spec);
  for (const { sign } of expected) observe(0, Number(sign === 0 && !isExcused), 1 / expected.length);

  const changes = judged.filter(({ sign }) => sign !== 0);
  directionsOf(spec).forEach((direction, at) => {
    for (const { surprise, sign } of changes) {
      const isUncaused = surprise > UNCAUSED_NATS && sign !== -direction.sign;
      observe(1 + at, Number(isUncaused), 1 / changes.length);
    }
  });
}
