import { distance } from '../../netcode/vectors.js';
import type { Game } from '../game/game.js';
import type { Layout } from '../game/layout.generated.js';
import { isAlive, positionColumns } from '../game/layout.js';
import { column, matchRows, rowOf } from '../game/messages/frame.js';
import type { Frame, Table } from '../game/messages/wire.generated.js';
import { viewOf } from '../game/picture.js';
import type { View } from '../game/view.js';

type Positioned = Pick<Table, 'ids' | 'columns'>;

/** In a game with no `longestStep`, a move of more than this many actor radii in one tick counts as a teleport. */
const TELEPORT_RADII = 4;

/** What every part of a client knows about the game and the local player, with helpers for positions in frames. */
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

  /** An actor's position, by default the local player's. It is undefined while the actor is dead. */
  positionOf({ actors }: Frame, id = this.player): number[] | undefined {
    const row = rowOf(actors.ids, id);
    return isAlive(this.layout, actors, row) ? this.positionAt(actors, row) : undefined;
  }

  /** Whether an actor could have moved this far in this many ticks, without a teleport. */
  isPlausibleMove(from: number[], to: number[], ticks: number): boolean {
    return distance(from, to) <= this.longestStep * Math.max(1, Math.abs(ticks));
  }

  /** Whether a misprediction is large enough to be worth smoothing. */
  isVisibleError(predicted: number[], actual: number[]): boolean {
    return distance(predicted, actual) > this.view.radius / 100;
  }

  /** A copy of the table with new positions. A row for which `positionOfRow` returns undefined keeps its own. */
  withPositions<Kind extends Positioned>(
    table: Kind,
    positionOfRow: (row: number) => number[] | undefined,
  ): Kind {
    const positions = Array.from(table.ids, (_, row) => positionOfRow(row));
    const columns = table.columns.map(({ name, values }) => {
      const axis = this.axes.indexOf(name);
      return {
        name,
        values: axis < 0 ? values : values.map((value, row) => positions[row]?.[axis] ?? value),
      };
    });
    return { ...table, columns };
  }

  /** The frame with its positions interpolated or extrapolated to `tick`. `other` may be earlier or later than it. */
  interpolate(frame: Frame, other: Frame | undefined, tick: number): Frame {
    if (!other || other.tick === frame.tick) return frame;
    const span = other.tick - frame.tick;
    const interpolateTable = <Kind extends Positioned>(
      table: Kind,
      otherTable: Positioned | undefined,
    ): Kind => {
      if (!otherTable || !this.axes.every((axis) => table.columns.some(({ name }) => name === axis)))
        return table;
      const otherRows = matchRows(table.ids, otherTable.ids);
      return this.withPositions(table, (row) => {
        if (otherRows[row]! < 0) return undefined;
        const from = this.positionAt(table, row);
        const to = this.positionAt(otherTable, otherRows[row]!);
        if (!this.isPlausibleMove(from, to, span)) return undefined;
        return from.map((at, axis) => at + ((to[axis]! - at) * (tick - frame.tick)) / span);
      });
    };
    const objects = frame.objects.map((table) =>
      interpolateTable(
        table,
        other.objects.find(({ name }) => name === table.name),
      ),
    );
    return { ...frame, actors: interpolateTable(frame.actors, other.actors), objects };
  }
}
