import type { Engine, Layout } from './layout.generated.js';
import { applyChanges, emptyRows, matchRows, sequentialIds, toColumns } from './messages/frame.js';
import type { Changes, Frame, Operations, Rows, Table } from './messages/wire.generated.js';
import type { View } from './view.js';

/** What an engine changed. It makes new arrays, and leaves those of its frame as they are. */
export interface EngineResult {
  /** The actors' columns that it replaces, by name. */
  columns?: Record<string, Float32Array>;
  objects?: Table[];
  operations?: Operations[];
}

/**
 * A pure function of the tick so far: this tick's inputs, and the state and operations that the engines before
 * it left. It may be given only some of the actors, so it goes by their ids and never by their rows.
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

/** Gives a player's own input with its aim made perfect, or undefined if they have no target. */
export type Aimbot = (player: number, own: ArrayLike<number>) => number[] | undefined;

/** A game, set up for one match. It keeps no state: all of that is in the frames. */
export interface Game {
  initialState(): { ids: Uint32Array; columns: Record<string, Float32Array>; objects: Table[] };
  engines: Record<Engine, EngineFunction>;
  /** Bots that see `frame`. The function gives one's input for a tick, in the layout's order. */
  bots(frame: Frame): (player: number, tick: number) => number[];
  /** For the simulated cheat of that name, which does nothing in a game without one. */
  aimbot?: (frame: Frame) => Aimbot;
  /** The furthest that anything moves in a tick. More is a teleport, which is neither smoothed nor rewound across. */
  longestStep?: number;
  /** What the server alone decides in mixed lockstep: operations by method name, and the actors' columns. */
  key?: { operations?: string[]; columns?: string[] };
  /** Without one, a person sees dots. */
  view?: View;
}

export interface GameDefinition {
  layout: Layout;
  /** Simulated clients use the first, which binds each input at most once. Bots leave any other input at 0. */
  controls: Controls[];
  mapSchema?: object;
  create(options: MatchOptions): Game;
}

/** The state before the first tick, which is tick -1. */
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

/** An engine's answer to a frame, as a message. */
export function runEngine(game: Game, engine: Engine, frame: Frame): Changes {
  const { columns = {}, objects = [], operations = [] } = game.engines[engine](frame);
  return { tick: frame.tick, revision: frame.revision, columns: toColumns(columns), objects, operations };
}

/** The tick after `previous`, before any engine has run. Each player's actor is marked as its input is. */
export function beginFrame(previous: Frame, inputs: Rows, revision: number): Frame {
  const { ids, columns } = previous.actors;
  const actors = { ...emptyRows(ids, []), columns };
  matchRows(ids, inputs.ids).forEach((input, row) => {
    if (input < 0) return;
    actors.origins[row] = inputs.origins[input]!;
    actors.ages[row] = inputs.ages[input]!;
  });
  return { tick: previous.tick + 1, revision, inputs, actors, objects: previous.objects, operations: [] };
}
