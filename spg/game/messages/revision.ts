// A revision is what a rollback changed in a frame that had been published.
import { pickObjects, pickRows, rowOf, withColumns } from './frame.js';
import {
  ascending,
  changedObjects,
  changedRows,
  type EditLog,
  haveSameNames,
  withObjects,
  withValues,
} from './row-changes.js';
import type { Frame, Revision, Rows, Table } from './wire.generated.js';

type TableRevision = Revision['objects'][number];

function reviseRows(before: Rows, after: Rows, log?: EditLog): Rows {
  const { rows, columns } = changedRows(before, after, log);
  return pickRows(withColumns(after, columns), ascending(rows));
}

/** The earlier version of a table, unless that had other columns. */
function baseOf(table: Table, { objects }: Frame): Table | undefined {
  return objects.find(({ name, columns }) => name === table.name && haveSameNames(columns, table.columns));
}

function reviseTable(before: Frame, table: Table, log?: EditLog): TableRevision {
  const base = baseOf(table, before);
  if (!base) return { changed: table, removedIDs: new Uint32Array() };
  const { rows, removedIds } = changedObjects(base, table, log);
  return { changed: pickObjects(table, ascending(rows)), removedIDs: new Uint32Array(removedIds) };
}

/** Both frames are of the same tick. */
export function revisionOf(before: Frame, after: Frame, log?: EditLog): Revision {
  return {
    tick: after.tick,
    revision: after.revision,
    inputs: reviseRows(before.inputs, after.inputs),
    actors: reviseRows(before.actors, after.actors, log),
    objects: after.objects.map((table) => reviseTable(before, table, log)),
    operations: after.operations,
  };
}

function withRows(base: Rows, changed: Rows): Rows {
  if (changed.ids.length === 0) return base;
  const rows = Array.from(changed.ids, (id) => rowOf(base.ids, id));
  return {
    ids: base.ids,
    origins: withValues(base.origins, rows, changed.origins),
    ages: withValues(base.ages, rows, changed.ages),
    columns: base.columns.map((column) => {
      const { name } = column;
      const values = changed.columns.find((other) => other.name === name)?.values;
      return values ? { name, values: withValues(column.values, rows, values) } : column;
    }),
  };
}

/** The frame as the revision leaves it. `frame` must have every earlier revision of its tick, and is not modified. */
export function applyRevision(
  frame: Frame,
  { revision, inputs, actors, objects, operations }: Revision,
): Frame {
  return {
    tick: frame.tick,
    revision,
    inputs: withRows(frame.inputs, inputs),
    actors: withRows(frame.actors, actors),
    objects: objects.map(({ changed, removedIDs }) => {
      const base = baseOf(changed, frame);
      return base ? withObjects(base, changed, removedIDs) : changed;
    }),
    operations,
  };
}
