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

/** A table that each region keeps for itself, since it has no place or the engines make it from nothing. */
export interface LocalTable {
  name: string;
  columns: string[];
  rows: Entity[];
}

/** What happened to an actor in a region that does not own it. */
export type Effect =
  | { actor: number; operation: PlainOperation }
  /** To be added to its values, as a point for a kill is. */
  | { actor: number; gains: number[] };

export interface WorldPart {
  own: Entity[];
  tables: LocalTable[];
}

export interface TickContext {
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
 * Runs a game's own engines on a part of its world. Ghosts are in the frame, to be seen, bumped into and hit, but they
 * do nothing, and what is done to them is given back as effects for their owners.
 */
export class PartialTick {
  /** The whole world before the first tick. */
  readonly initial: WorldPart;
  /** The columns of the actors, and of each table whose rows belong to the region that they are in. */
  private readonly columns = new Map<string, string[]>();
  private readonly initialActors: Map<number, Entity>;
  private readonly axes: string[];
  /** For each of the actors' columns, whether the rules count in it. */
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
    const nobody = emptyRows(new Uint32Array(), Object.keys(layout.inputs));
    const empty = this.frameOf(0, nobody, { own: [], tables: this.partOf(frame).tables }, []);
    for (const { name, ids } of this.run(empty, 'behaviour', 'physics', 'rules').objects)
      if (ids.length > 0) this.columns.delete(name);
    this.initial = this.partOf(frame);
    this.initialActors = new Map(this.initial.own.filter(isActor).map((actor) => [actor.id, actor]));
  }

  /** Its first two position columns. */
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

  play(
    part: WorldPart,
    { tick, inputs, ghosts, operations }: TickContext,
  ): WorldPart & { effects: Effect[] } {
    const ownIds = actorIds(part.own);
    const isForeign = (id: number): boolean => this.initialActors.has(id) && !ownIds.has(id);
    const frameOf = (each: WorldPart, done: PlainOperation[]): Frame =>
      this.frameOf(tick, inputs, each, done);
    const actorsAlone = ({ own, tables }: WorldPart): Frame =>
      frameOf({ own: own.filter(isActor), tables }, []);

    const decided = this.run(frameOf({ ...part, own: [...part.own, ...ghosts] }, []), 'behaviour');
    const deeds = plainOperations(decided.operations).filter(({ source }) => !isForeign(source));
    // Another region's objects are only looked at, or a shot would hit twice.
    const seenObjects = new Set(ghosts.filter((ghost) => !isActor(ghost)).map(entityKey));
    const beforePhysics = this.partOf(decided);
    beforePhysics.own = beforePhysics.own.filter((entity) => !seenObjects.has(entityKey(entity)));

    const moved = this.run(frameOf(beforePhysics, deeds), 'physics');
    const happened = plainOperations(moved.operations);
    let outward = happened.filter(({ destination }) => isForeign(destination));
    if (outward.length > 0) {
      // What comes of actors alone, such as a bump, the other's owner finds for itself.
      const keyOf = ({ method, source, destination }: PlainOperation): string =>
        `${method} ${source} ${destination}`;
      const mutual = new Set(
        plainOperations(this.run(actorsAlone(beforePhysics), 'physics').operations).map(keyOf),
      );
      outward = outward.filter((operation) => !mutual.has(keyOf(operation)));
    }

    const inward = [...happened.filter(({ destination }) => !isForeign(destination)), ...operations];
    const beforeRules = this.partOf(moved);
    const present = actorIds(beforeRules.own);
    // A shooter who is out of sight must still get the point, so a stand-in takes it.
    for (const source of new Set(inward.map((operation) => operation.source)))
      if (isForeign(source) && !present.has(source)) beforeRules.own.push(this.initialActors.get(source)!);
    const judged = this.partOf(this.run(frameOf(beforeRules, inward), 'rules'));

    const isGhost = (entity: Entity): boolean => isActor(entity) && !ownIds.has(entity.id);
    const effects: Effect[] = outward.map((operation) => ({ actor: operation.destination, operation }));
    if (judged.own.some(isGhost)) {
      const unaffected = this.partOf(this.run(actorsAlone(beforeRules), 'rules'));
      effects.push(...this.gains(judged.own.filter(isGhost), unaffected.own.filter(isGhost)));
    }
    return { own: judged.own.filter((entity) => !isGhost(entity)), tables: judged.tables, effects };
  }

  /** What this region's operations and objects added to ghosts' tallies. The rest, their owners' rules do too. */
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
