// What the parts of a client know of the game, and of places in its frames.
import { distance } from '../../netcode/vectors.js';
import type { Game } from '../game/game.js';
import type { Layout } from '../game/layout.generated.js';
import { isAlive, positionColumns } from '../game/layout.js';
import { column, matchRows, rowOf } from '../game/messages/frame.js';
import type { Frame, Table } from '../game/messages/wire.generated.js';
import { viewOf } from '../game/picture.js';
import type { View } from '../game/view.js';

type Positioned = Pick<Table, 'ids' | 'columns'>;

/** Of the view's radius: a tick's move that counts as a teleport, in a game that does not say. */
const TELEPORT_RADII = 4;

export class GameContext {
  readonly view: View;
  readonly axes: string[];
  readonly tickMs: number;
  readonly longestStep: number;

  constructor(
    readonly layout: Layout,
    readonly game: Game,
    readonly player: number,
  ) {
    this.view = viewOf(layout, game);
    this.axes = positionColumns(layout);
    this.tickMs = 1000 / layout.tickRate;
    this.longestStep = game.longestStep ?? TELEPORT_RADII * this.view.radius;
  }

  positionAt(table: Positioned, row: number): number[] {
    return this.axes.map((axis) => column(table, axis)[row]!);
  }

  /** Undefined while the actor is out of play. */
  positionOf({ actors }: Frame, id = this.player): number[] | undefined {
    const row = rowOf(actors.ids, id);
    return isAlive(this.layout, actors, row) ? this.positionAt(actors, row) : undefined;
  }

  /** Whether something could have moved from one place to the other in so many ticks. */
  isPlausibleMove(from: number[], to: number[], ticks: number): boolean {
    return distance(from, to) <= this.longestStep * Math.max(1, Math.abs(ticks));
  }

  /** A copy, with the rows for which `place` gives a position moved there. */
  withPositions<Kind extends Positioned>(table: Kind, place: (row: number) => number[] | undefined): Kind {
    const places = Array.from(table.ids, (_, row) => place(row));
    const columns = table.columns.map(({ name, values }) => {
      const axis = this.axes.indexOf(name);
      return { name, values: axis < 0 ? values : values.map((value, row) => places[row]?.[axis] ?? value) };
    });
    return { ...table, columns };
  }

  /** A frame at another time, on the line through its own positions and those of `other`, which may be earlier. */
  interpolate(frame: Frame, other: Frame | undefined, tick: number): Frame {
    if (!other || other.tick === frame.tick) return frame;
    const span = other.tick - frame.tick;
    const along = <Kind extends Positioned>(table: Kind, twin: Positioned | undefined): Kind => {
      if (!twin || !this.axes.every((axis) => table.columns.some(({ name }) => name === axis))) return table;
      const rows = matchRows(table.ids, twin.ids);
      return this.withPositions(table, (row) => {
        if (rows[row]! < 0) return undefined;
        const [from, to] = [this.positionAt(table, row), this.positionAt(twin, rows[row]!)];
        if (!this.isPlausibleMove(from, to, span)) return undefined;
        return from.map((at, axis) => at + ((to[axis]! - at) * (tick - frame.tick)) / span);
      });
    };
    const objects = frame.objects.map((table) =>
      along(
        table,
        other.objects.find(({ name }) => name === table.name),
      ),
    );
    return { ...frame, actors: along(frame.actors, other.actors), objects };
  }
}
