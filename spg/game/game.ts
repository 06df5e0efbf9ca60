import type { Engine, Layout } from './layout.generated.js';
import {
  applyChanges,
  emptyRows,
  Origin,
  rowOf,
  sequentialIds,
  toColumns,
  withColumns,
  withParts,
} from './messages/frame.js';
import type { Changes, Frame, Operations, Rows, Table } from './messages/wire.generated.js';
import type { View } from './view.js';
import type { Visibility } from './visibility.js';

/** What an engine changed. An engine makes new arrays, and never modifies those of the frame that it is given. */
export interface EngineResult {
  /** The actors' columns that it replaces, by name. */
  columns?: Record<string, Float32Array>;
  objects?: Table[];
  operations?: Operations[];
}

/**
 * A pure function of the frame, which holds this tick's inputs and whatever the earlier engines of the tick left. The
 * frame may hold only some of the actors, so an engine must identify them by id and never by row.
 */
export type EngineFunction = (frame: Frame) => EngineResult;

/** How one kind of controller drives the game: each input of the layout is the sum of its bindings. */
export interface Controls {
  controllerID: number;
  /** `component` picks one value of a motion input, from 0, and `size` is how many it has: 3 if absent. */
  bindings: { inputID: number; input: string; scale?: number; component?: number; size?: number }[];
}

export interface MatchOptions {
  /** Players have the ids 0 to `players - 1`. */
  players: number;
  seed: number;
  /** A document that fits the game's `mapSchema`. */
  map?: unknown;
}

/** Returns a player's input with its aim made perfect, or undefined if the player has no target. */
export type Aimbot = (player: number, own: ArrayLike<number>) => number[] | undefined;

/** A game, set up for one match. It keeps no state: all of that is in the frames. */
export interface Game {
  initialState(): { ids: Uint32Array; columns: Record<string, Float32Array>; objects: Table[] };
  engines: Record<Engine, EngineFunction>;
  /**
   * For each engine, how far apart two things can be as it starts, and one still affect what it does to the other. A
   * rollback then simulates only what late input can reach. The two actors of an operation always reach each other.
   */
  reach?: Record<Engine, number>;
  /** For any engine, the names of the inputs, columns and tables that it reads. The server sends it no others. */
  reads?: Partial<Record<Engine, string[]>>;
  /** Returns a function that gives a bot's inputs for a tick, in the layout's order. The bots see `frame`. */
  bots(frame: Frame): (player: number, tick: number) => number[];
  /** Implements the simulated cheat "aimbot", which does nothing in a game that leaves this out. */
  aimbot?: (frame: Frame) => Aimbot;
  /** The furthest that anything moves in a tick. A longer move is a teleport, which is neither smoothed nor rewound. */
  longestStep?: number;
  /** What the server alone decides in mixed lockstep: operations by method name, and the actors' columns. */
  key?: { operations?: string[]; columns?: string[] };
  /** How the game looks. Without a view, actors are drawn as dots. */
  view?: View;
  /** What each player may see. Without it, nothing is hidden. */
  visibility?: Visibility;
}

export interface GameDefinition {
  layout: Layout;
  /** Bots play on the first controller, so that one binds each input at most once. Bots leave unbound inputs at 0. */
  controls: Controls[];
  mapSchema?: object;
  create(options: MatchOptions): Game;
}

/** The state before the first tick. Its tick is -1. */
export function initialFrame(layout: Layout, game: Game, players: number): Frame {
  const { ids, columns, objects } = game.initialState();
  const inputs = emptyRows(sequentialIds(players), Object.keys(layout.inputs));
  const empty = {
    tick: -1,
    revision: 0,
    inputs,
    actors: emptyRows(ids, Object.keys(layout.state)),
    objects,
    operations: [],
  };
  return applyChanges(empty, { columns: toColumns(columns), objects: [], operations: [] });
}

/** The frame with only what the game says that the engine reads. */
export function frameFor({ reads }: Game, engine: Engine, frame: Frame): Frame {
  const names = reads?.[engine];
  if (!names) return frame;
  const isRead = ({ name }: { name: string }): boolean => names.includes(name);
  const { inputs, actors, objects } = frame;
  return withParts(frame, {
    inputs: withColumns(inputs, inputs.columns.filter(isRead)),
    actors: withColumns(actors, actors.columns.filter(isRead)),
    objects: objects.filter(isRead),
  });
}

/** Runs one engine on a frame, and returns its changes as a message. */
export function runEngine(game: Game, engine: Engine, frame: Frame): Changes {
  const { columns = {}, objects = [], operations = [] } = game.engines[engine](frame);
  return { tick: frame.tick, revision: frame.revision, columns: toColumns(columns), objects, operations };
}

/**
 * Starts the tick after `previous`, before any engine has run. A player's actor gets the origin and age of its input.
 */
export function beginFrame(previous: Frame, inputs: Rows, revision: number): Frame {
  const { ids, columns } = previous.actors;
  const actors = withColumns(emptyRows(ids, []), columns);
  for (let inputRow = 0; inputRow < inputs.ids.length; inputRow++) {
    if (inputs.origins[inputRow] === Origin.real && inputs.ages[inputRow] === 0) continue;
    const row = rowOf(ids, inputs.ids[inputRow]!);
    if (row < 0) continue;
    actors.origins[row] = inputs.origins[inputRow]!;
    actors.ages[row] = inputs.ages[inputRow]!;
  }
  return { tick: previous.tick + 1, revision, inputs, actors, objects: previous.objects, operations: [] };
}
