import type { Frame, GS } from './wire.generated.js';

/** The last frames as a reader of GS knows them, mended by each rollback. */
export class FrameHistory {
  constructor(
    private readonly keptTicks: number,
    /** By tick. */
    readonly frames = new Map<number, Frame>(),
  ) {}

  add({ frame, revised }: GS): void {
    for (const each of [...revised, frame]) this.frames.set(each.tick, each);
    for (const tick of this.frames.keys()) if (tick <= frame.tick - this.keptTicks) this.frames.delete(tick);
  }

  at(tick: number): Frame | undefined {
    return this.frames.get(tick);
  }
}
