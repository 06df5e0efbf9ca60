// When a state is over its budget, the server sends only some of the rows in view. This fills the others in.
import { positionsOf } from '../game/interest.js';
import { isAlive } from '../game/layout.js';
import { rowOf } from '../game/messages/frame.js';
import type { Frame, Rows, Table } from '../game/messages/wire.generated.js';
import type { ShownFrame } from '../game/view.js';
import type { GameContext } from './game-context.js';

/** Dead reckoning goes on for this long after the last news of a row, and then the row stands still. */
export const MAX_EXTRAPOLATION_MS = 300;

type Columns = Pick<Table, 'ids' | 'columns'>;

/** A row as a state had it. `tableIndex` is 0 for the actors, and then counts the tables of objects. */
interface Sample {
  frame: Frame;
  tableIndex: number;
  row: number;
}

/** The newest two samples of a row. */
interface Track {
  newest: Sample;
  previous: Sample | undefined;
}

function tableOf({ frame, tableIndex }: Omit<Sample, 'row'>): Columns {
  return tableIndex === 0 ? frame.actors : frame.objects[tableIndex - 1]!;
}

/** Rows of the same columns as `like`, each copied from its own table. */
function gather<Kind extends Columns>(like: Kind, sources: { table: Kind; row: number }[]): Kind {
  const columns = like.columns.map(({ name }, at) => ({
    name,
    values: new Float32Array(sources.map(({ table, row }) => table.columns[at]?.values[row] ?? 0)),
  }));
  return { ...like, ids: new Uint32Array(sources.map(({ table, row }) => table.ids[row]!)), columns };
}

function gatherRows(like: Rows, sources: { table: Rows; row: number }[]): Rows {
  return {
    ...gather(like, sources),
    origins: new Uint8Array(sources.map(({ table, row }) => table.origins[row]!)),
    ages: new Uint16Array(sources.map(({ table, row }) => table.ages[row]!)),
  };
}

/** Keeps the newest values of each row in view, and dead reckons a row through the states that leave it out. */
export class StaleRows {
  /** By table name and then by id. */
  private tracks = new Map<string, Map<number, Track>>();
  private newestTick = -Infinity;

  constructor(private readonly context: GameContext) {}

  /** The frame with all of its rows in view that the client has ever been sent. `inView` is absent if it has them. */
  fill(frame: Frame, inView?: number[][]): ShownFrame {
    const names = ['actors', ...frame.objects.map(({ name }) => name)];
    const tracks = names.map((name, tableIndex) =>
      this.nextTracks(this.tracks.get(name), frame, tableIndex, inView?.[tableIndex] ?? []),
    );
    // A state that was overtaken knows less about what is in view.
    if (frame.tick > this.newestTick) {
      this.newestTick = frame.tick;
      this.tracks = new Map(names.map((name, at) => [name, tracks[at]!]));
    }
    if (!inView) return frame;

    const lists = tracks.map((byId) => [...byId].sort(([a], [b]) => a - b));
    const staleTicks = lists.map((list, at): [string, Map<number, number>] => {
      const stale = list.filter(([, { newest }]) => newest.frame !== frame);
      return [names[at]!, new Map(stale.map(([id, { newest }]) => [id, frame.tick - newest.frame.tick]))];
    });
    const [actors = [], ...objects] = lists.map((list) => list.map(([, track]) => track));
    return {
      ...frame,
      ...this.actorsAndInputs(frame, actors),
      objects: frame.objects.map((table, at) => {
        const sources = objects[at]!.map(({ newest }) => ({
          table: tableOf(newest) as Table,
          row: newest.row,
        }));
        return this.reckoned(gather(table, sources), objects[at]!, frame.tick);
      }),
      staleTicks: new Map(staleTicks),
    };
  }

  private nextTracks(
    known: Map<number, Track> | undefined,
    frame: Frame,
    tableIndex: number,
    idsInView: number[],
  ): Map<number, Track> {
    const tracks = new Map<number, Track>();
    for (const id of idsInView) if (known?.has(id)) tracks.set(id, known.get(id)!);
    tableOf({ frame, tableIndex }).ids.forEach((id, row) =>
      tracks.set(id, { newest: { frame, tableIndex, row }, previous: known?.get(id)?.newest }),
    );
    return tracks;
  }

  private actorsAndInputs(frame: Frame, tracks: Track[]): Pick<Frame, 'actors' | 'inputs'> {
    const actors = tracks.map(({ newest }) => ({ table: newest.frame.actors, row: newest.row }));
    const inputs = tracks
      .map(({ newest: { frame: from, row } }) => ({
        table: from.inputs,
        row: rowOf(from.inputs.ids, from.actors.ids[row]!),
      }))
      .filter(({ row }) => row >= 0);
    return {
      actors: this.reckoned(gatherRows(frame.actors, actors), tracks, frame.tick),
      inputs: gatherRows(frame.inputs, inputs),
    };
  }

  /** The table with its stale rows moved on to `tick`. */
  private reckoned<Kind extends Columns>(table: Kind, tracks: Track[], tick: number): Kind {
    const { context } = this;
    if (!positionsOf(table, context.axes)) return table;
    const maxTicks = MAX_EXTRAPOLATION_MS / context.tickMs;
    return context.withPositions(table, (row) => {
      const { newest, previous } = tracks[row]!;
      if (newest.frame.tick === tick || !previous) return undefined;
      const [from, to] = [previous, newest].map((sample) => this.positionIn(sample));
      const span = newest.frame.tick - previous.frame.tick;
      if (!from || !to || !context.isPlausibleMove(from, to, span)) return undefined;
      const ticks = Math.min(maxTicks, tick - newest.frame.tick);
      return to.map((at, axis) => at + ((at - from[axis]!) * ticks) / span);
    });
  }

  /** It is undefined for a dead actor. */
  private positionIn(sample: Sample): number[] | undefined {
    const { layout, axes } = this.context;
    if (sample.tableIndex === 0 && !isAlive(layout, sample.frame.actors, sample.row)) return undefined;
    return positionsOf(tableOf(sample), axes)?.map((values) => values[sample.row]!);
  }
}
