import { MAX_ROLLBACK_TICKS } from '../timeline.js';
import { rowOf } from './frame.js';
import { applyRevision } from './revision.js';
import type { Frame, GS, Revision } from './wire.generated.js';

/** The most recent frames of a stream of GS messages, with each rollback's revisions applied. */
export class FrameHistory {
  /** By tick, the revisions that wait until someone asks for its frame, since applying one copies whole columns. */
  private readonly unapplied = new Map<number, Revision[]>();
  private latest: Pick<GS, 'confirmedTick'> & { tick: number } = { tick: Infinity, confirmedTick: Infinity };

  constructor(
    /** How many ticks it keeps. By default, that is all that a rollback can change. */
    private readonly historyTicks = MAX_ROLLBACK_TICKS + 1,
    private readonly byTick = new Map<number, Frame>(),
  ) {}

  /** The frames by tick, oldest first. */
  get frames(): Map<number, Frame> {
    for (const tick of this.unapplied.keys()) this.at(tick);
    return this.byTick;
  }

  /**
   * Returns the ticks whose frames are new or revised. A GS that was missed may have revised any frame that was not yet
   * final, so a gap drops those.
   */
  add({ frame, revisions, confirmedTick }: GS): number[] {
    const { byTick, latest } = this;
    const lastKnownTick = frame.tick > latest.tick + 1 ? latest.confirmedTick : Infinity;
    for (const tick of byTick.keys())
      if (tick <= frame.tick - this.historyTicks || tick > lastKnownTick) this.delete(tick);
    const known = revisions.filter(({ tick }) => byTick.has(tick));
    for (const revision of known)
      this.unapplied.set(revision.tick, [...(this.unapplied.get(revision.tick) ?? []), revision]);
    this.unapplied.delete(frame.tick);
    byTick.set(frame.tick, frame);
    this.latest = { tick: frame.tick, confirmedTick };
    return [...new Set([...known, frame].map(({ tick }) => tick))];
  }

  at(tick: number): Frame | undefined {
    const revisions = this.unapplied.get(tick);
    if (revisions) {
      this.byTick.set(tick, revisions.reduce(applyRevision, this.byTick.get(tick)!));
      this.unapplied.delete(tick);
    }
    return this.byTick.get(tick);
  }

  /** As `at`, but only one actor and its input are sure to be up to date. That seldom needs a revision applied. */
  forActor(tick: number, id: number): Frame | undefined {
    const isRevised = this.unapplied
      .get(tick)
      ?.some(({ inputs, actors }) => rowOf(inputs.ids, id) >= 0 || rowOf(actors.ids, id) >= 0);
    return isRevised ? this.at(tick) : this.byTick.get(tick);
  }

  /** Removes and returns the frames up to a tick, oldest first. */
  takeUpTo(lastTick: number): Frame[] {
    const frames = [...this.byTick.keys()].filter((tick) => tick <= lastTick).map((tick) => this.at(tick)!);
    for (const { tick } of frames) this.delete(tick);
    return frames;
  }

  private delete(tick: number): void {
    this.byTick.delete(tick);
    this.unapplied.delete(tick);
  }
}
