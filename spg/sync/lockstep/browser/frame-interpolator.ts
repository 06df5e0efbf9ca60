import type { GameContext } from '../../../client/game-context.js';
import { clamp } from '../../../game/layout.js';
import { EVENT_SECONDS, sceneOf } from '../../../game/scene.js';
import type { Scene } from '../../../game/view.js';
import type { LockstepNode } from '../node.js';

/** The picture's pace is that of the match, and goes faster or slower so as to close its gap in about this long. */
const CLOSE_IN_MS = 500;
/** A picture that is further off jumps. */
const JUMP_MS = 2000;

/** What a person sees of a peer: a moment between two of its logic frames, which moves on evenly although they do not. */
export class FrameInterpolator {
  /** In frames. */
  private shown = 0;
  private timeMs: number | undefined;

  constructor(private readonly stage: GameContext) {}

  scene(
    { match, simulation, keyState }: LockstepNode,
    names: ReadonlyMap<number, string>,
    nowMs: number,
  ): Scene {
    const { stage } = this;
    const { frames } = simulation.latest;
    const elapsedMs = nowMs - (this.timeMs ?? nowMs);
    this.timeMs = nowMs;
    const gap = frames - match.settings.bufferFrames - 0.5 - this.shown;
    const step = elapsedMs / match.frameMs + gap * Math.min(1, elapsedMs / CLOSE_IN_MS);
    const moved = Math.abs(gap) > match.framesIn(JUMP_MS) ? gap : Math.max(0, step);
    const history = simulation.statesFrom(frames - match.framesIn(EVENT_SECONDS * 1000 + JUMP_MS));
    this.shown = clamp(this.shown + moved, history[0]!.frames, frames);

    const { state } = simulation.stateAt(Math.floor(this.shown))!;
    const next = simulation.stateAt(Math.floor(this.shown) + 1)?.state;
    const tick = state.tick + (this.shown % 1) * ((next ?? state).tick - state.tick);
    const frame = stage.interpolate(state, next, tick);
    const events = history.flatMap((mark) => mark.events);
    const moment = { player: stage.player, tick, tickRate: match.layout.tickRate };
    return sceneOf(
      keyState?.overrideState(frame) ?? frame,
      moment,
      keyState?.overrideEvents(events) ?? events,
      names,
    );
  }
}
