// Partial rollback. An engine runs twice on the part of the world that a change can reach: as that part was, and as it
// is now. Rows at the part's edge lack neighbours and come out wrong, but alike in both runs. So whatever differs
// between the two answers is the change's true effect, and is written into the engine's earlier answer for the whole.
import { type Game, runEngine } from '../../game/game.js';
import type { Engine } from '../../game/layout.generated.js';
import { pickColumns, pickObjects, rowOf } from '../../game/messages/frame.js';
import {
  ascending,
  changedObjects,
  changedValues,
  type EditLog,
  haveSameNames,
  withObjects,
  withValues,
} from '../../game/messages/row-changes.js';
import type { Changes, Column, Frame, Table } from '../../game/messages/wire.generated.js';
import { areAllBetweenActors, patchOperations } from './operation-changes.js';
import { WorldPart } from './world-part.js';

/** What an engine was given in a tick, and what it answered. */
export interface EngineRun {
  frame: Frame;
  changes: Changes;
}

export interface RerunOptions {
  game: Game;
  /** The layout's position columns. */
  axes: string[];
  /** A part with more of the world than this is not worth its two runs. */
  maxShare?: number;
  /** One rollback's runs share it, so that each finds the changes of the one before without a search. */
  log?: EditLog;
}

const MAX_SHARE = 0.3;

/** Whether `whole` has at `rows` just the values that `part` has at `partRows`. */
function agrees(whole: Column[], rows: number[], part: Column[], partRows: number[]): boolean {
  return whole.every(({ values }, at) =>
    rows.every((row, index) => Object.is(values[row], part[at]!.values[partRows[index]!])),
  );
}

function patchColumns(
  whole: EngineRun,
  before: EngineRun,
  after: Column[],
  log?: EditLog,
): Column[] | undefined {
  const { columns } = whole.changes;
  if (!haveSameNames(columns, before.changes.columns) || !haveSameNames(columns, after)) return undefined;
  const partRows = ascending(changedValues(before.changes.columns, after).rows);
  const rows = partRows.map((row) => rowOf(whole.frame.actors.ids, before.frame.actors.ids[row]!));
  if (!agrees(columns, rows, before.changes.columns, partRows)) return undefined;
  return pickColumns(after, partRows).map(({ name, values: changed }, at) => {
    const base = columns[at]!.values;
    const values = withValues(base, rows, changed);
    if (values !== base) log?.set(values, { base, places: rows });
    return { name, values };
  });
}

function patchTable(whole: Table, before: Table, after: Table, log?: EditLog): Table | undefined {
  if (![before, after].every(({ columns }) => haveSameNames(whole.columns, columns))) return undefined;
  const { rows, removedIds } = changedObjects(before, after);
  const changed = pickObjects(after, ascending(rows));
  const touched = [...removedIds, ...changed.ids];
  if (touched.some((id) => rowOf(before.ids, id) < 0 !== rowOf(whole.ids, id) < 0)) return undefined;
  const kept = touched.filter((id) => rowOf(before.ids, id) >= 0);
  const rowsIn = ({ ids }: Table): number[] => kept.map((id) => rowOf(ids, id));
  if (!agrees(whole.columns, rowsIn(whole), before.columns, rowsIn(before))) return undefined;
  const patched = withObjects(whole, changed, removedIds);
  if (patched !== whole) log?.set(patched, { base: whole, places: touched });
  return patched;
}

/** It is undefined if the first run on the part disagrees with the whole about something that has changed. */
function patchChanges(
  whole: EngineRun,
  before: EngineRun,
  after: Changes,
  log?: EditLog,
): Changes | undefined {
  const { objects: tables, operations: events } = whole.changes;
  if (!haveSameNames(tables, before.changes.objects) || !haveSameNames(tables, after.objects))
    return undefined;
  const columns = patchColumns(whole, before, after.columns, log);
  const objects = tables.map((table, at) =>
    patchTable(table, before.changes.objects[at]!, after.objects[at]!, log),
  );
  const operations = patchOperations(events, before.changes.operations, after.operations);
  const fits = columns && operations && objects.every((table) => table !== undefined);
  return fits ? { tick: after.tick, revision: after.revision, columns, objects, operations } : undefined;
}

/** A table with no positions, or an operation that no actor is at the end of, may come from the whole world. */
function isLocal({ objects, operations }: Changes, { actors }: Frame, axes: string[]): boolean {
  const hasPositions = ({ columns }: Table): boolean => columns.some(({ name }) => axes.includes(name));
  return objects.every(hasPositions) && areAllBetweenActors(operations, actors.ids);
}

function rerunPart(
  options: RerunOptions,
  engine: Engine,
  frame: Frame,
  earlier: EngineRun,
): Changes | undefined {
  const { game, axes, maxShare = MAX_SHARE } = options;
  const reach = game.reach?.[engine];
  const part = new WorldPart(axes, earlier.frame, frame);
  if (reach === undefined || !part.addChanges(options.log)) return undefined;
  if (part.size === 0) return earlier.changes;
  if (!isLocal(earlier.changes, frame, axes) || (reach > 0 && !part.hasPositions)) return undefined;
  // The first step adds all that the change can affect, and the second all that can affect those in turn.
  for (let step = 0, hasGrown = true; step < 2 && hasGrown; step++) {
    hasGrown = part.grow(reach);
    if (part.size > maxShare * part.worldSize) return undefined;
  }
  const partBefore = part.cut(earlier.frame);
  const before = { frame: partBefore, changes: runEngine(game, engine, partBefore) };
  const after = runEngine(game, engine, part.cut(frame));
  return isLocal(after, frame, axes) ? patchChanges(earlier, before, after, options.log) : undefined;
}

/**
 * Gives what `runEngine` would, from an earlier run of the same engine and tick. Only the order of operations that
 * are out of each other's reach may differ. Where a part will not do, the engine runs on the whole frame.
 */
export function rerunEngine(
  options: RerunOptions,
  engine: Engine,
  frame: Frame,
  earlier?: EngineRun,
): Changes {
  return (earlier && rerunPart(options, engine, frame, earlier)) ?? runEngine(options.game, engine, frame);
}
