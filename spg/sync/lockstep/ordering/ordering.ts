import type { Frame } from '../../../game/messages/wire.generated.js';
import type { LockstepMatch } from '../match.js';
import type { LockstepPacket, SendParts } from '../packets.js';
import type { LockstepSimulation } from '../simulation.js';
import type { SnapshotTransfer } from '../snapshot-transfer.js';

/** Guesses missing inputs for a host. What it says is sent as the frame's input, so it need not be deterministic. */
export interface InputPredictor {
  /** A frame has been played. `missing` are the players whose input for the next one has not come yet. */
  observe(state: Frame, missing: number[]): void;
  /** A player's input for a tick, if it has been predicted by now. */
  predict(player: number, tick: number): number[] | undefined;
}

/** What a node lends to the part of it that agrees on inputs with the others. */
export interface NodeContext {
  match: LockstepMatch;
  id: number;
  life: number;
  canHost: boolean;
  simulation: LockstepSimulation;
  snapshots: SnapshotTransfer;
  /** The own player's input. The server has none. */
  read: ((frame: number) => number[]) | undefined;
  predictor: InputPredictor | undefined;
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
  receive(packet: LockstepPacket, nowMs: number): void;
  update(send: SendParts, nowMs: number): void;
  save(): Saved;
}
