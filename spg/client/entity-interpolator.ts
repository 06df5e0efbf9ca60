import { Converger, type ConvergerOptions, type Motion } from '../../netcode/convergence.js';
import { deadReckon, type PositionUpdate } from '../../netcode/dead-reckoning.js';
import { JitterBuffer } from '../../netcode/jitter-buffer.js';
import { distance } from '../../netcode/vectors.js';
import { Origin, rowOf } from '../game/messages/frame.js';
import type { Frame } from '../game/messages/wire.generated.js';
import type { GameContext } from './game-context.js';
import type { Techniques } from './techniques.js';

/** What the picture rests on at one moment. */
interface Basis {
  /** Up to three frames, of which the last is the newest that has been reached. */
  past: Frame[];
  next: Frame | undefined;
  tick: number;
  atMs: number;
}

/** The server's states are kept for so long, for effects and for lag compensation. */
const KEPT_SECONDS = 6;
/** With no news, everything stops after so long. */
const MAX_RECKONED_MS = 300;

/** The server's states, played back smoothly: interpolated where they are there, and dead reckoned where not. */
export class EntityInterpolator {
  /** In order of tick. */
  frames: Frame[] = [];
  readonly buffer: JitterBuffer<Frame>;
  private newestAtMs = 0;
  private basis: Basis | undefined;
  private readonly convergers = new Map<number, Converger>();

  constructor(
    private readonly context: GameContext,
    private readonly techniques: Techniques,
    private readonly convergence: ConvergerOptions,
  ) {
    this.buffer = new JitterBuffer({ intervalMs: context.tickMs });
  }

  add(frame: Frame, nowMs: number): void {
    const { frames, context } = this;
    frames.splice(frames.findLastIndex(({ tick }) => tick < frame.tick) + 1, 0, frame);
    if (frames.at(-1) === frame) this.newestAtMs = nowMs;
    if (frames.length > KEPT_SECONDS * context.layout.tickRate) frames.shift();
    this.buffer.push(frame.tick * context.tickMs, frame, nowMs);
  }

  /** The tick that is shown, with its fraction. There must be a frame. */
  tickAt(nowMs: number): number {
    const { frames, context } = this;
    const buffered = this.buffer.sample(nowMs)!.timeMs / context.tickMs;
    return this.techniques.interpolation
      ? buffered
      : frames.at(-1)!.tick + (nowMs - this.newestAtMs) / context.tickMs;
  }

  /** The newest frame up to a tick, or else the oldest. */
  frameAt(tick: number): Frame {
    return this.frames.findLast((frame) => frame.tick <= tick) ?? this.frames[0]!;
  }

  show(nowMs: number): Frame {
    const { context, frames, basis: before } = this;
    const tick = this.tickAt(nowMs);
    const from = this.frameAt(tick);
    const at = frames.lastIndexOf(from);
    const past = frames.slice(Math.max(0, at - 2), at + 1);
    const basis = (this.basis = { past, next: frames[at + 1], tick, atMs: nowMs });
    const hasChanged = before && (before.past.at(-1) !== from || before.next !== basis.next);
    const actors = context.withPositions(from.actors, (row) => {
      const id = from.actors.ids[row]!;
      const motion = this.motionOf(basis, id, nowMs);
      if (!motion) return void this.convergers.delete(id);
      const believed = hasChanged && !this.isInterpolated(before, id) && this.motionOf(before, id, nowMs);
      if (believed && distance(believed.position, motion.position) > context.view.radius / 100) {
        if (!this.convergers.has(id)) this.convergers.set(id, new Converger(this.convergence));
        this.convergers.get(id)!.correct(believed, motion, nowMs);
      }
      return this.convergers.get(id)?.shown(motion.position, nowMs) ?? motion.position;
    });
    const other = basis.next ?? (this.techniques.order > 0 ? past.at(-2) : undefined);
    return { ...context.interpolate(from, other, this.capped(basis, tick)), actors };
  }

  /** A rollback may move a player who was stood in for. That is an error to converge from, and no step to follow. */
  private isInterpolated({ past, next }: Basis, id: number): boolean {
    const from = past.at(-1)!;
    const [here, there] = [from, next].map((frame) => frame && this.context.positionOf(frame, id));
    if (!next || !here || !there || !this.context.isPlausibleMove(here, there, next.tick - from.tick))
      return false;
    return next.revision === from.revision || from.actors.origins[rowOf(from.actors.ids, id)] === Origin.real;
  }

  private capped({ past, next }: Basis, tick: number): number {
    const from = past.at(-1)!.tick;
    return Math.max(from, next ? tick : Math.min(tick, from + MAX_RECKONED_MS / this.context.tickMs));
  }

  /** Its velocity is in units a millisecond. */
  private motionOf(basis: Basis, id: number, nowMs: number): Motion | undefined {
    const { context } = this;
    const isInterpolated = this.isInterpolated(basis, id);
    const updates: PositionUpdate[] = [];
    for (const frame of (isInterpolated ? [basis.past.at(-1)!, basis.next!] : basis.past).toReversed()) {
      const [position, later] = [context.positionOf(frame, id), updates[0]];
      if (!position || (later && !context.isPlausibleMove(position, later.position, later.time - frame.tick)))
        break;
      updates.unshift({ time: frame.tick, position });
    }
    if (updates.length === 0) return undefined;
    const [position, soon] = [nowMs, nowMs + 1].map((ms) => {
      const tick = this.capped(basis, basis.tick + (ms - basis.atMs) / context.tickMs);
      return deadReckon(updates, tick, isInterpolated ? 1 : this.techniques.order);
    }) as [number[], number[]];
    return { position, velocity: soon.map((at, axis) => at - position[axis]!) };
  }
}
