import { KNearest } from '../../../netcode/k-nearest.js';
import { beginFrame, type Game, runEngine } from '../../game/game.js';
import type { Layout } from '../../game/layout.generated.js';
import { positionColumns } from '../../game/layout.js';
import { applyChanges, column, copyRow, matchRows, pickRows, rowOf } from '../../game/messages/frame.js';
import type { Frame, Rows, Table } from '../../game/messages/wire.generated.js';

/** A counterfactual can collide with this many actors, and rows of each other table. The limit keeps its cost constant. */
const NEIGHBOURS = 8;

/** The rows nearest to a point, in ascending order. */
function nearestRows(coordinates: Float32Array[], point: number[]): number[] {
  const nearest = new KNearest<number>(NEIGHBOURS);
  const [firstAxis = []] = coordinates;
  for (let row = 0; row < firstAxis.length; row++) {
    // One axis alone rules out most rows.
    if ((firstAxis[row]! - point[0]!) ** 2 > nearest.maxDistance) continue;
    let squared = 0;
    for (let axis = 0; axis < point.length; axis++) squared += (coordinates[axis]![row]! - point[axis]!) ** 2;
    nearest.offer(row, squared);
  }
  return nearest.items.sort((a, b) => a - b);
}

/**
 * Simulates counterfactuals. A counterfactual is a single actor's row: one player as they would be with other input.
 * It moves among the real match's actors and affects none of them.
 */
export class Counterfactuals {
  private readonly axes: string[];

  constructor(
    layout: Layout,
    private readonly game: Game,
  ) {
    this.axes = positionColumns(layout);
  }

  /** Copies the player as they are in `frame`. */
  create(frame: Frame, id: number): Rows {
    return pickRows(frame.actors, [rowOf(frame.actors.ids, id)]);
  }

  positionOf(actor: Rows): number[] {
    return this.axes.map((axis) => column(actor, axis)[0]!);
  }

  /** Advances from `previous` to `frame` through the real BE and PE, with the player's row of `input` as their input. */
  step(actor: Rows, previous: Frame, frame: Frame, input: Rows): Rows {
    const id = actor.ids[0]!;
    const position = this.positionOf(actor);
    const near = this.rowsNear(previous.actors, position);
    const rows = [...new Set([...near, rowOf(previous.actors.ids, id)])].sort((a, b) => a - b);
    const actors = pickRows(previous.actors, rows);
    const ownRow = rowOf(actors.ids, id);
    copyRow(actor, 0, actors, ownRow);
    const inputs = pickRows(
      frame.inputs,
      [...matchRows(actors.ids, frame.inputs.ids)].filter((row) => row >= 0),
    );
    copyRow(input, rowOf(input.ids, id), inputs, rowOf(inputs.ids, id));
    const objects = previous.objects.map((table) => this.partNear(table, position));
    let next = beginFrame({ ...previous, actors, objects }, inputs, 0);
    for (const engine of ['behaviour', 'physics'] as const)
      next = applyChanges(next, runEngine(this.game, engine, next));
    return pickRows(next.actors, [ownRow]);
  }

  /** Moves by as much as the real player did from `previous` to `frame`, and takes on the rest of their state. */
  follow(actor: Rows, previous: Frame, frame: Frame): Rows {
    const id = actor.ids[0]!;
    const before = this.create(previous, id);
    const after = this.create(frame, id);
    for (const axis of this.axes) {
      const move = column(after, axis)[0]! - column(before, axis)[0]!;
      column(after, axis)[0] = column(actor, axis)[0]! + move;
    }
    return after;
  }

  private rowsNear(table: Rows | Table, position: number[]): number[] {
    const coordinates = this.axes.map((axis) => column(table, axis));
    return nearestRows(coordinates, position);
  }

  /** Cuts a table down to the rows near a position. A table without positions stays whole. */
  private partNear(table: Table, position: number[]): Table {
    const hasPositions = this.axes.every((axis) => table.columns.some(({ name }) => name === axis));
    if (!hasPositions || table.ids.length <= NEIGHBOURS) return table;
    const rows = this.rowsNear(table, position);
    const columns = table.columns.map(({ name, values }) => ({
      name,
      values: new Float32Array(rows.map((row) => values[row]!)),
    }));
    return { name: table.name, ids: new Uint32Array(rows.map((row) => table.ids[row]!)), columns };
  }
}
