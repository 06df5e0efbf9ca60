import type { Frame } from '../../game/messages/wire.generated.js';
import type { Match } from './match.js';
import type { Packet, Post } from './packets.js';
import type { Simulation } from './simulation.js';
import type { Snapshots } from './snapshots.js';

/** Guesses missing inputs for a host. What it says is sent as the frame's input, so it need not be deterministic. */
export interface Filler {
  /** A frame has been played. `missing` are the players whose input for the next one has not come yet. */
  observe(state: Frame, missing: number[]): void;
  /** A player's input for a tick, if it has been predicted by now. */
  guess(player: number, tick: number): number[] | undefined;
}

/** What a node lends to the part of it that agrees on inputs with the others. */
export interface Core {
  match: Match;
  id: number;
  life: number;
  canHost: boolean;
  simulation: Simulation;
  snapshots: Snapshots;
  /** The own player's input. The server has none. */
  read: ((frame: number) => number[]) | undefined;
  filler: Filler | undefined;
  /** The node has just ordered a frame, or with no host given its input for one, which makes so many. */
  onIssued(frames: number, nowMs: number): void;
}

/** Agrees on each frame's inputs with the other nodes, and confirms them to the simulation. */
export interface Ordering<Saved = unknown> {
  /** The node that orders the frames, as far as this one knows. */
  readonly host: number | undefined;
  readonly term: number;
  /** The peers that take part now. */
  readonly members: readonly number[];
  receive(packet: Packet, nowMs: number): void;
  update(post: Post, nowMs: number): void;
  save(): Saved;
}
