import type { GameContext } from '../../../client/game-context.js';
import { clamp } from '../../../game/layout.js';
import { EVENT_SECONDS, sceneOf } from '../../../game/scene.js';
import type { Scene } from '../../../game/view.js';
import type { LockstepNode } from '../node.js';

/** Playback runs faster or slower than the match, so as to reach its target in about this long. */
const CLOSE_IN_MS = 500;
/** Playback that is further than this from its target jumps there. */
const JUMP_MS = 2000;

/**
 * Renders a peer's match between two of its logic frames. Playback advances evenly, although frames arrive
 * unevenly.
 */
export class FrameInterpolator {
  /** The playback position, in frames. */
  private shown = 0;
  private timeMs: number | undefined;

  constructor(private readonly context: GameContext) {}

  scene(
    { match, simulation, keyState }: LockstepNode,
    names: ReadonlyMap<number, string>,
    nowMs: number,
  ): Scene {
    const { context } = this;
    const { frames } = simulation.latest;
    const elapsedMs = nowMs - (this.timeMs ?? nowMs);
    this.timeMs = nowMs;
    // The target is half a frame further back than the buffer, so a next frame is there to interpolate
    // towards.
    const target = frames - match.settings.bufferFrames - 0.5;
    const gap = target - this.shown;
    const step = elapsedMs / match.frameMs + gap * Math.min(1, elapsedMs / CLOSE_IN_MS);
    const moved = Math.abs(gap) > match.framesIn(JUMP_MS) ? gap : Math.max(0, step);
    const history = simulation.statesFrom(frames - match.framesIn(EVENT_SECONDS * 1000 + JUMP_MS));
    this.shown = clamp(this.shown + moved, history[0]!.frames, frames);

    const { state } = simulation.stateAt(Math.floor(this.shown))!;
    const next = simulation.stateAt(Math.floor(this.shown) + 1)?.state;
    const tick = state.tick + (this.shown % 1) * ((next ?? state).tick - state.tick);
    const frame = context.interpolate(state, next, tick);
    const events = history.flatMap((each) => each.events);
    const viewpoint = { player: context.player, tick, tickRate: match.layout.tickRate };
    return sceneOf(
      keyState?.overrideState(frame) ?? frame,
      viewpoint,
      keyState?.overrideEvents(events) ?? events,
      names,
    );
  }
}
