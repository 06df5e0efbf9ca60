import { beginFrame, type Game, runEngine } from '../../game/game.js';
import type { Layout } from '../../game/layout.generated.js';
import { positionColumns } from '../../game/layout.js';
import { applyChanges, column, pickObjects, pickRows, rowOf } from '../../game/messages/frame.js';
import type { Frame, Rows, Table } from '../../game/messages/wire.generated.js';
import { independentBatches, nearestRows, type Neighbourhood, NEIGHBOURS } from './neighbourhood.js';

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
  return a.id === b.id && areSame(a.input, b.input) && areSame(a.state, b.state);
}

function sortedUnion(lists: number[][]): number[] {
  const union = new Set<number>();
  for (const list of lists) for (const row of list) union.add(row);
  return [...union].sort((a, b) => a - b);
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
    const coordinates = this.coordinatesOf(previous.actors);
    const distinct: PlacedStep[] = [];
    const placed = steps.map((step) => {
      const same = distinct.find((other) => isSameStep(step, other.step));
      if (same) return same;
      const position = this.positionOf(step.state);
      const ownRow = rowOf(previous.actors.ids, step.id);
      const actorRows = [ownRow, ...nearestRows(coordinates, position, this.reach)];
      distinct.push({ step, position, ownRow, actorRows, next: step.state });
      return distinct.at(-1)!;
    });
    for (const batch of independentBatches(distinct, this.reach)) this.simulate(batch, previous, frame);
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
    for (const id of actors.ids) inputRows.push(rowOf(frame.inputs.ids, id));
    const inputs = pickRows(
      frame.inputs,
      inputRows.filter((row) => row >= 0),
    );
    for (const { step } of batch) {
      writeValues(actors, step.id, step.state);
      writeValues(inputs, step.id, step.input);
    }
    const objects = previous.objects.map((table) => this.partNear(table, batch));
    let next = beginFrame({ ...previous, actors, objects }, inputs, 0);
    for (const engine of ENGINES) next = applyChanges(next, runEngine(this.game, engine, next));
    for (const placed of batch) placed.next = valuesOf(next.actors, placed.step.id);
  }

  private coordinatesOf(table: Rows | Table): Float32Array[] {
    return this.axes.map((axis) => column(table, axis));
  }

  /** Cuts a table down to the rows near a batch. A table without positions stays whole. */
  private partNear(table: Table, batch: Neighbourhood[]): Table {
    const hasPositions = this.axes.every((axis) => table.columns.some(({ name }) => name === axis));
    if (!hasPositions || table.ids.length <= NEIGHBOURS) return table;
    const coordinates = this.coordinatesOf(table);
    const near = batch.map(({ position }) => nearestRows(coordinates, position, this.reach));
    return pickObjects(table, sortedUnion(near));
  }
}
