import { beginFrame, type Game, runEngine } from '../../game/game.js';
import type { Layout } from '../../game/layout.generated.js';
import { positionColumns } from '../../game/layout.js';
import { applyChanges, column, pickObjects, pickRows, rowOf } from '../../game/messages/frame.js';
import type { Frame, Rows, Table } from '../../game/messages/wire.generated.js';
import { NearestRows, NEIGHBOURS } from './nearest-rows.js';
import { independentBatches, type Neighbourhood } from './neighbourhood.js';

/** One player's values of the actors' columns, or of the inputs, in the layout's order. */
export type Values = number[];

/** One tick of a counterfactual. */
export interface Step {
  id: number;
  state: Values;
  input: Values;
}

/** A step with what it moves among. `next` is filled in by the simulation. */
interface PlacedStep extends Neighbourhood {
  step: Step;
  next: Values;
}

const ENGINES = ['behaviour', 'physics'] as const;

export function valuesOf({ ids, columns }: Rows, id: number): Values {
  const row = rowOf(ids, id);
  return columns.map(({ values }) => values[row]!);
}

function writeValues({ ids, columns }: Rows, id: number, source: Values): void {
  const row = rowOf(ids, id);
  for (let at = 0; at < columns.length; at++) columns[at]!.values[row] = source[at]!;
}

function areSame(a: Values, b: Values): boolean {
  return a === b || a.every((value, at) => Object.is(value, b[at]));
}

function isSameStep(a: Step, b: Step): boolean {
  return areSame(a.input, b.input) && areSame(a.state, b.state);
}

function sortedUnion(lists: number[][]): Int32Array {
  const rows = new Int32Array(([] as number[]).concat(...lists)).sort();
  let length = 0;
  for (let at = 0; at < rows.length; at++)
    if (at === 0 || rows[at] !== rows[length - 1]) rows[length++] = rows[at]!;
  return rows.subarray(0, length);
}

/**
 * Simulates counterfactuals. A counterfactual is a single actor's state: one player as they would be with other input.
 * It moves among the real match's actors and affects none of them.
 */
export class Counterfactuals {
  private readonly axes: string[];
  /** Where the axes are in a state. */
  private readonly axisIndices: number[];
  /** Nothing further from an actor than this affects what BE and then PE do to it. */
  private readonly reach: number;

  constructor(
    layout: Layout,
    private readonly game: Game,
  ) {
    this.axes = positionColumns(layout);
    this.axisIndices = this.axes.map((axis) => Object.keys(layout.state).indexOf(axis));
    this.reach = game.reach ? game.reach.behaviour + game.reach.physics : Infinity;
  }

  positionOf(state: Values): number[] {
    return this.axisIndices.map((at) => state[at]!);
  }

  /**
   * Advances each from `previous` to `frame` through the real BE and PE, and returns their new states. Equal steps are
   * simulated once, and those that are out of each other's reach share one run of the engines.
   */
  advance(steps: Step[], previous: Frame, frame: Frame): Values[] {
    const nearestActors = this.searchOf(previous.actors);
    const byPlayer = new Map<number, PlacedStep[]>();
    const placed = steps.map((step) => {
      const siblings = byPlayer.get(step.id) ?? [];
      const same = siblings.find((other) => isSameStep(step, other.step));
      if (same) return same;
      const position = this.positionOf(step.state);
      const ownRow = rowOf(previous.actors.ids, step.id);
      const actorRows = [ownRow, ...nearestActors.find(position)];
      const added = { step, position, ownRow, actorRows, next: step.state };
      byPlayer.set(step.id, [...siblings, added]);
      return added;
    });
    const distinct = [...new Set(placed)];
    const cutters = previous.objects.map((table) => this.cutterOf(table));
    for (const batch of independentBatches(distinct, this.reach)) {
      const objects = cutters.map((partNear) => partNear(batch));
      this.simulate(batch, { ...previous, objects }, frame);
    }
    return placed.map(({ next }) => next);
  }

  /** Moves by as much as the real player did from `previous` to `frame`, and takes on the rest of their state. */
  follow(id: number, state: Values, previous: Frame, frame: Frame): Values {
    const before = valuesOf(previous.actors, id);
    const after = valuesOf(frame.actors, id);
    for (const at of this.axisIndices) after[at] = Math.fround(state[at]! + (after[at]! - before[at]!));
    return after;
  }

  private simulate(batch: PlacedStep[], previous: Frame, frame: Frame): void {
    const actors = pickRows(previous.actors, sortedUnion(batch.map(({ actorRows }) => actorRows)));
    const inputRows: number[] = [];
    for (let row = 0; row < actors.ids.length; row++) {
      const inputRow = rowOf(frame.inputs.ids, actors.ids[row]!);
      if (inputRow >= 0) inputRows.push(inputRow);
    }
    const inputs = pickRows(frame.inputs, inputRows);
    for (const { step } of batch) {
      writeValues(actors, step.id, step.state);
      writeValues(inputs, step.id, step.input);
    }
    let next = beginFrame({ ...previous, actors }, inputs, 0);
    for (const engine of ENGINES) next = applyChanges(next, runEngine(this.game, engine, next));
    for (const placed of batch) placed.next = valuesOf(next.actors, placed.step.id);
  }

  private searchOf(table: Rows | Table): NearestRows {
    const coordinates = this.axes.map((axis) => column(table, axis));
    return new NearestRows(coordinates, this.reach);
  }

  /** Returns a function that cuts a table down to the rows near a batch. A table without positions stays whole. */
  private cutterOf(table: Table): (batch: Neighbourhood[]) => Table {
    const hasPositions = this.axes.every((axis) => table.columns.some(({ name }) => name === axis));
    if (!hasPositions || table.ids.length <= NEIGHBOURS) return () => table;
    const nearest = this.searchOf(table);
    return (batch) => pickObjects(table, sortedUnion(batch.map(({ position }) => nearest.find(position))));
  }
}
