import type { Game } from '../../game/game.js';
import type { Layout } from '../../game/layout.generated.js';
import { type InputSpec, inputSpecs } from '../../game/layout.js';
import type { LockstepSettings } from '../../server/packets/lockstep-settings.js';

/** In place of a peer's number. */
export const [SERVER, ALL] = [254, 255];
/** The first frame is due then, so that the first inputs have reached the host. */
export const LEAD_IN_MS = 500;

export function nodeName(id: number): string {
  return id === SERVER ? 'the server' : `peer ${id}`;
}

/** A game, cut into logic frames. A frame plays the game's ticks that fall into it, all with one input. */
export class LockstepMatch {
  readonly specs: InputSpec[];
  readonly logicRate: number;
  readonly frameMs: number;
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

  firstTickOf(frame: number): number {
    return Math.floor((frame * this.layout.tickRate) / this.logicRate + 1e-6);
  }

  /** The ticks that so many frames play. */
  ticksIn(frames: number): number {
    return Math.min(this.settings.ticks, this.firstTickOf(frames));
  }

  framesIn(durationMs: number): number {
    return Math.ceil(durationMs / this.frameMs - 1e-6);
  }

  /** The frame that is due at this time in a match that is never held back. It is negative during the lead-in. */
  dueFrame(nowMs: number): number {
    return Math.round(nowMs / this.frameMs) - this.framesIn(LEAD_IN_MS);
  }
}
