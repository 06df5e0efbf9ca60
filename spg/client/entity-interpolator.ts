import { Converger, type ConvergerOptions, type Motion } from '../../netcode/convergence.js';
import { deadReckon, type PositionUpdate } from '../../netcode/dead-reckoning.js';
import { JitterBuffer } from '../../netcode/jitter-buffer.js';
import { Origin, rowOf } from '../game/messages/frame.js';
import type { Frame } from '../game/messages/wire.generated.js';
import type { ShownFrame } from '../game/view.js';
import type { GameContext } from './game-context.js';
import { MAX_EXTRAPOLATION_MS } from './stale-rows.js';
import type { Techniques } from './techniques.js';

/** The server's frames around the tick that is shown at one time. */
interface FrameWindow {
  /** Up to three frames at or before `tick`, oldest first. */
  past: ShownFrame[];
  /** The first frame after them, if it has arrived. */
  next: ShownFrame | undefined;
  tick: number;
  atMs: number;
}

/** How long the server's frames are kept, for visual effects and for lag compensation. */
const HISTORY_SECONDS = 6;

function isStale({ staleTicks }: ShownFrame, actor: number): boolean {
  return staleTicks?.get('actors')!.has(actor) === true;
}

/**
 * Entity interpolation. It shows the world between two of the server's frames, or dead reckons when the next is late.
 */
export class EntityInterpolator {
  /** The frames received, in order of tick. */
  frames: Frame[] = [];
  readonly buffer: JitterBuffer<Frame>;
  private newestAtMs = 0;
  private lastWindow: FrameWindow | undefined;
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
    if (frames.length > HISTORY_SECONDS * context.layout.tickRate) frames.shift();
    this.buffer.push(frame.tick * context.tickMs, frame, nowMs);
  }

  /** The fractional tick that is shown. At least one frame must have been added. */
  tickAt(nowMs: number): number {
    const { tickMs } = this.context;
    // The buffer is sampled in either case, so that its delay is up to date when interpolation is switched on.
    const bufferedTick = this.buffer.sample(nowMs)!.timeMs / tickMs;
    if (this.techniques.interpolation) return bufferedTick;
    return this.frames.at(-1)!.tick + (nowMs - this.newestAtMs) / tickMs;
  }

  /** The newest frame at or before a tick, or else the oldest frame. */
  frameAt(tick: number): Frame {
    return this.frames.findLast((frame) => frame.tick <= tick) ?? this.frames[0]!;
  }

  /** The frame to draw now. */
  show(nowMs: number): Frame {
    const { context, frames, lastWindow } = this;
    const tick = this.tickAt(nowMs);
    const from = this.frameAt(tick);
    const at = frames.lastIndexOf(from);
    const past = frames.slice(Math.max(0, at - 2), at + 1);
    const window = { past, next: frames[at + 1], tick, atMs: nowMs };
    this.lastWindow = window;
    const hasChanged = lastWindow && (lastWindow.past.at(-1) !== from || lastWindow.next !== window.next);
    for (const id of this.convergers.keys()) if (rowOf(from.actors.ids, id) < 0) this.convergers.delete(id);
    const actors = context.withPositions(from.actors, (row) =>
      this.smoothedPosition(from.actors.ids[row]!, window, hasChanged ? lastWindow : undefined),
    );
    const other = window.next ?? (this.techniques.order > 0 ? past.at(-2) : undefined);
    return { ...context.interpolate(from, other, this.clampTick(window, tick)), actors };
  }

  /**
   * Where to draw an actor. If new frames show that the `outdated` window mispredicted it, the error is smoothed out.
   */
  private smoothedPosition(
    id: number,
    window: FrameWindow,
    outdated: FrameWindow | undefined,
  ): number[] | undefined {
    const nowMs = window.atMs;
    const motion = this.motionOf(window, id, nowMs);
    if (!motion) {
      this.convergers.delete(id);
      return undefined;
    }
    const extrapolated = outdated && !this.isInterpolated(outdated, id) && this.motionOf(outdated, id, nowMs);
    if (extrapolated && this.context.isVisibleError(extrapolated.position, motion.position)) {
      if (!this.convergers.has(id)) this.convergers.set(id, new Converger(this.convergence));
      this.convergers.get(id)!.correct(extrapolated, motion, nowMs);
    }
    return this.convergers.get(id)?.shown(motion.position, nowMs) ?? motion.position;
  }

  /** Whether the actor is shown between two frames, and not dead reckoned. */
  private isInterpolated({ past, next }: FrameWindow, id: number): boolean {
    if (!next) return false;
    const from = past.at(-1)!;
    const start = this.context.positionOf(from, id);
    const end = this.context.positionOf(next, id);
    if (!start || !end || !this.context.isPlausibleMove(start, end, next.tick - from.tick)) return false;
    // News of a stale actor corrects its dead reckoning.
    if (isStale(from, id) && !isStale(next, id)) return false;
    // A rollback may move a player whose input was missing. That jump is an error to smooth, and not motion to follow.
    return next.revision === from.revision || from.actors.origins[rowOf(from.actors.ids, id)] === Origin.real;
  }

  /** Keeps a tick from lying before the window, or too far past its last frame. */
  private clampTick({ past, next }: FrameWindow, tick: number): number {
    const from = past.at(-1)!.tick;
    return Math.max(from, next ? tick : Math.min(tick, from + MAX_EXTRAPOLATION_MS / this.context.tickMs));
  }

  /** An actor's position at `nowMs` according to the window, with its velocity per millisecond. */
  private motionOf(window: FrameWindow, id: number, nowMs: number): Motion | undefined {
    const isInterpolated = this.isInterpolated(window, id);
    const updates = this.unbrokenPath(isInterpolated ? [window.past.at(-1)!, window.next!] : window.past, id);
    if (updates.length === 0) return undefined;
    const positionAt = (ms: number): number[] => {
      const tick = this.clampTick(window, window.tick + (ms - window.atMs) / this.context.tickMs);
      return deadReckon(updates, tick, isInterpolated ? 1 : this.techniques.order);
    };
    const position = positionAt(nowMs);
    return { position, velocity: positionAt(nowMs + 1).map((later, axis) => later - position[axis]!) };
  }

  /** The actor's positions in these frames, since its last death or teleport. */
  private unbrokenPath(frames: Frame[], id: number): PositionUpdate[] {
    const updates: PositionUpdate[] = [];
    for (const frame of frames.toReversed()) {
      const position = this.context.positionOf(frame, id);
      if (!position) break;
      const later = updates[0];
      if (later && !this.context.isPlausibleMove(position, later.position, later.time - frame.tick)) break;
      updates.unshift({ time: frame.tick, position });
    }
    return updates;
  }
}
