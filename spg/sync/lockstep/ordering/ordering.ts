import type { Frame } from '../../../game/messages/wire.generated.js';
import type { LockstepMatch } from '../match.js';
import type { LockstepPacket, SendParts } from '../packets.js';
import type { LockstepSimulation } from '../simulation.js';
import type { SnapshotTransfer } from '../snapshot-transfer.js';

/**
 * Predicts missing inputs for a host. A prediction is broadcast as the frame's input, so it need not be
 * deterministic.
 */
export interface InputPredictor {
  /**
   * Is called after each frame. `missing` are the players whose input for the next one has not arrived yet.
   */
  observe(state: Frame, missing: number[]): void;
  /** A player's input for a tick, if it has been predicted by now. */
  predict(player: number, tick: number): number[] | undefined;
}

/** The parts of a node that its `Ordering` works with. */
export interface NodeContext {
  match: LockstepMatch;
  id: number;
  life: number;
  /** Whether the node has restarted or joined late. */
  isResumed: boolean;
  canHost: boolean;
  simulation: LockstepSimulation;
  snapshots: SnapshotTransfer;
  /** Reads the local player's input. The server has none. */
  read: ((frame: number) => number[]) | undefined;
  predictor: InputPredictor | undefined;
  /**
   * Is called when the node has ordered a frame or, with no host, given its input for one. `frames` is the
   * total so far.
   */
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
