import { type Game, initialFrame, runEngine } from '../../../game/game.js';
import type { Engine, Layout } from '../../../game/layout.generated.js';
import { positionColumns } from '../../../game/layout.js';
import { applyChanges, emptyRows } from '../../../game/messages/frame.js';
import type { Frame, Rows, Table } from '../../../game/messages/wire.generated.js';
import {
  ACTORS,
  entitiesOf,
  type Entity,
  entityKey,
  isActor,
  packedOperations,
  type PlainOperation,
  plainOperations,
  tableOf,
} from './entities.js';

/**
 * A table that each region keeps for itself, since it has no position or the engines create it from nothing.
 */
export interface LocalTable {
  name: string;
  columns: string[];
  rows: Entity[];
}

/** What happened to an actor in a region that does not own it. */
export type Effect =
  | { actor: number; operation: PlainOperation }
  /** Amounts to add to the actor's values, such as the point for a kill. */
  | { actor: number; gains: number[] };

/** The entities that one region owns, and its local tables. */
export interface WorldPart {
  own: Entity[];
  tables: LocalTable[];
}

interface TickContext {
  tick: number;
  inputs: Rows;
  /** Other regions' entities, as last seen. */
  ghosts: Entity[];
  /** What other regions did to its actors. */
  operations: PlainOperation[];
}

const namesOf = ({ columns }: Pick<Table, 'columns'>): string[] => columns.map(({ name }) => name);
const actorIds = (entities: Entity[]): Set<number> => new Set(entities.filter(isActor).map(({ id }) => id));

/**
 * Runs a game's own engines on a part of its world. Ghosts, the copies of other regions' entities, are in the
 * frame, so they can be seen, bumped into and hit. They take no action, and what is done to them is returned
 * as effects for their owners.
 */
export class PartialTick {
  /** The whole world before the first tick. */
  readonly initial: WorldPart;
  /** The columns of the actors, and of each table whose rows belong to the region that they are in. */
  private readonly columns = new Map<string, string[]>();
  private readonly initialActors: Map<number, Entity>;
  private readonly axes: string[];
  /** For each of the actors' columns, whether it is a number that the rules add to, such as a score. */
  private readonly isCounter: boolean[];

  constructor(
    private readonly layout: Layout,
    private readonly game: Game,
    players: number,
  ) {
    const frame = initialFrame(layout, game, players);
    this.axes = positionColumns(layout).slice(0, 2);
    this.isCounter = Object.values(layout.state).map(
      ({ kind, engine }) => kind === 'number' && engine === 'rules',
    );
    const placed = frame.objects.filter((table) => this.axes.every((axis) => namesOf(table).includes(axis)));
    this.columns.set(ACTORS, namesOf(frame.actors));
    for (const table of placed) this.columns.set(table.name, namesOf(table));
    // A table that gets rows even in an empty world is not tied to a region, so it is local.
    const nobody = emptyRows(new Uint32Array(), Object.keys(layout.inputs));
    const empty = this.frameOf(0, nobody, { own: [], tables: this.partOf(frame).tables }, []);
    for (const { name, ids } of this.run(empty, 'behaviour', 'physics', 'rules').objects)
      if (ids.length > 0) this.columns.delete(name);
    this.initial = this.partOf(frame);
    this.initialActors = new Map(this.initial.own.filter(isActor).map((actor) => [actor.id, actor]));
  }

  /** The entity's first two position columns. */
  positionOf({ table, values }: Entity): [number, number] {
    const [x = 0, z = 0] = this.axes.map((axis) => values[this.columns.get(table)!.indexOf(axis)]!);
    return [x, z];
  }

  frameOf(tick: number, inputs: Rows, { own, tables }: WorldPart, operations: PlainOperation[]): Frame {
    const [actors, ...objects] = [...this.columns].map(([name, columns]) => tableOf(name, columns, own));
    return {
      tick,
      revision: 0,
      inputs,
      actors: { ...emptyRows(actors!.ids, []), columns: actors!.columns },
      objects: [...objects, ...tables.map(({ name, columns, rows }) => tableOf(name, columns, rows))],
      operations: packedOperations(operations),
    };
  }

  play(part: WorldPart, context: TickContext): WorldPart & { effects: Effect[] } {
    const { tick, inputs, ghosts, operations: incoming } = context;
    const ownIds = actorIds(part.own);
    const isForeign = (id: number): boolean => this.initialActors.has(id) && !ownIds.has(id);
    const isGhost = (entity: Entity): boolean => isActor(entity) && !ownIds.has(entity.id);

    // Behaviour: everything is visible, but only this region's entities act.
    const withGhosts = { ...part, own: [...part.own, ...ghosts] };
    const afterBehaviour = this.run(this.frameOf(tick, inputs, withGhosts, []), 'behaviour');
    const actions = plainOperations(afterBehaviour.operations).filter(({ source }) => !isForeign(source));

    // Physics: other regions' objects are left out, or a shot would hit twice.
    const ghostObjects = new Set(ghosts.filter((ghost) => !isActor(ghost)).map(entityKey));
    const beforePhysics = this.partOf(afterBehaviour);
    beforePhysics.own = beforePhysics.own.filter((entity) => !ghostObjects.has(entityKey(entity)));
    const afterPhysics = this.run(this.frameOf(tick, inputs, beforePhysics, actions), 'physics');
    const events = plainOperations(afterPhysics.operations);
    const onGhosts = events.filter(({ destination }) => isForeign(destination));
    const outgoing = this.withoutMutual(onGhosts, beforePhysics, context);

    // Rules: a shooter who is out of sight must still get the point, so a placeholder takes it.
    const local = [...events.filter(({ destination }) => !isForeign(destination)), ...incoming];
    const beforeRules = this.partOf(afterPhysics);
    const present = actorIds(beforeRules.own);
    for (const source of new Set(local.map((operation) => operation.source)))
      if (isForeign(source) && !present.has(source)) beforeRules.own.push(this.initialActors.get(source)!);
    const { own, tables } = this.partOf(this.run(this.frameOf(tick, inputs, beforeRules, local), 'rules'));

    const effects: Effect[] = outgoing.map((operation) => ({ actor: operation.destination, operation }));
    if (own.some(isGhost)) {
      const unaffected = this.partOf(this.runActorsAlone(beforeRules, context, 'rules'));
      effects.push(...this.gains(own.filter(isGhost), unaffected.own.filter(isGhost)));
    }
    return { own: own.filter((entity) => !isGhost(entity)), tables, effects };
  }

  /**
   * Leaves out the operations that actors alone cause, such as a bump, since the ghost's owner finds those
   * itself.
   */
  private withoutMutual(
    operations: PlainOperation[],
    beforePhysics: WorldPart,
    context: TickContext,
  ): PlainOperation[] {
    if (operations.length === 0) return operations;
    const keyOf = ({ method, source, destination }: PlainOperation): string =>
      `${method} ${source} ${destination}`;
    const afterPhysics = this.runActorsAlone(beforePhysics, context, 'physics');
    const mutual = new Set(plainOperations(afterPhysics.operations).map(keyOf));
    return operations.filter((operation) => !mutual.has(keyOf(operation)));
  }

  /** Runs an engine with no objects and no operations, which shows what the ghosts' owners compute too. */
  private runActorsAlone({ own, tables }: WorldPart, { tick, inputs }: TickContext, engine: Engine): Frame {
    return this.run(this.frameOf(tick, inputs, { own: own.filter(isActor), tables }, []), engine);
  }

  /**
   * What this region's operations and objects added to the ghosts' counters. Their owners' rules compute any
   * other change themselves.
   */
  private gains(ghosts: Entity[], unaffected: Entity[]): Effect[] {
    return ghosts.flatMap(({ id, values }, row) => {
      const gains = values.map((value, at) =>
        this.isCounter[at] ? value - unaffected[row]!.values[at]! : 0,
      );
      return gains.some((gain) => gain !== 0) ? [{ actor: id, gains }] : [];
    });
  }

  private run(frame: Frame, ...engines: Engine[]): Frame {
    return engines.reduce(
      (before, engine) => applyChanges(before, runEngine(this.game, engine, before)),
      frame,
    );
  }

  private partOf({ actors, objects }: Frame): WorldPart {
    const part: WorldPart = { own: [], tables: [] };
    for (const table of [{ ...actors, name: ACTORS }, ...objects]) {
      const { name } = table;
      const known = this.columns.get(name);
      if (!known) part.tables.push({ name, columns: namesOf(table), rows: entitiesOf(table) });
      else {
        // An engine may return a table's columns in any order.
        const columns = table.columns.toSorted((a, b) => known.indexOf(a.name) - known.indexOf(b.name));
        part.own = part.own.concat(entitiesOf({ ...table, columns }));
      }
    }
    return part;
  }
}
