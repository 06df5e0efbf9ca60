import type { Game } from '../../game/game.js';
import type { Layout } from '../../game/layout.generated.js';
import { type InputSpec, inputSpecs } from '../../game/layout.js';
import type { LockstepSettings } from '../../server/packets/lockstep-settings.js';

/** The server's node id. A peer's id is the number of its player. */
export const SERVER = 254;
/** The address of a broadcast. */
export const ALL = 255;
/** Frame 0 is due this long after the run's clock starts, so that the first inputs have reached the host. */
export const LEAD_IN_MS = 500;

/** Keeps a quotient that should be whole from being rounded the wrong way. */
const EPSILON = 1e-6;

export function nodeName(id: number): string {
  return id === SERVER ? 'the server' : `peer ${id}`;
}

/**
 * The fixed facts of a lockstep match, and its three units of time. A tick is one step of the game. A logic
 * frame plays one or more ticks, all with the same input. A period is one frame's length on the run's clock,
 * which goes on even while the match waits.
 */
export class LockstepMatch {
  readonly specs: InputSpec[];
  readonly logicRate: number;
  readonly frameMs: number;
  /** The length of the match. */
  readonly frames: number;
  readonly peers: readonly number[];
  readonly hasServer: boolean;

  constructor(
    readonly layout: Layout,
    readonly game: Game,
    readonly settings: LockstepSettings,
  ) {
    this.specs = inputSpecs(layout);
    this.logicRate = Math.min(settings.logicRate, layout.tickRate);
    this.frameMs = 1000 / this.logicRate;
    this.frames = Math.floor((settings.ticks * this.logicRate) / layout.tickRate);
    while (this.ticksIn(this.frames) < settings.ticks) this.frames++;
    this.peers = Array.from({ length: settings.players }, (_, id) => id);
    this.hasServer = settings.topology === 'server-host' || settings.topology === 'mixed';
  }

  get nodes(): readonly number[] {
    return this.hasServer ? [...this.peers, SERVER] : this.peers;
  }

  /** How many nodes receive a packet that is sent to this address. */
  recipientCount(to: number): number {
    return to === ALL ? this.nodes.length - 1 : 1;
  }

  firstTickOf(frame: number): number {
    return Math.floor((frame * this.layout.tickRate) / this.logicRate + EPSILON);
  }

  /** How many ticks the first `frames` frames play. */
  ticksIn(frames: number): number {
    return Math.min(this.settings.ticks, this.firstTickOf(frames));
  }

  framesIn(durationMs: number): number {
    return Math.ceil(durationMs / this.frameMs - EPSILON);
  }

  periodAt(nowMs: number): number {
    return Math.round(nowMs / this.frameMs);
  }

  /**
   * The frame that would be due at this time if the match had never waited. It is negative during the
   * lead-in.
   */
  dueFrame(nowMs: number): number {
    return this.periodAt(nowMs) - this.framesIn(LEAD_IN_MS);
  }
}
