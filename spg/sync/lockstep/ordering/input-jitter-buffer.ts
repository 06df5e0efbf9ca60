import { quantile } from '../../../../netcode/quantile.js';
import { decodeInputs } from '../input-codec.js';
import type { LockstepMatch } from '../match.js';

/** The usual delay is the median of so long. */
const RETIME_MS = 1000;
/** A late one-shot input, such as a shot, is still made if it is no older. */
const MAX_ONE_SHOT_DELAY_MS = 500;

/** A host's jitter buffer for one player. Inputs are numbered by the sender's clock, and `now` is by the host's. */
export class InputJitterBuffer {
  /** The latest input that is known, whether it came in time or not. */
  last: readonly number[] | undefined;
  private readonly waiting = new Map<number, readonly number[]>();
  /** The input numbered `now - delay` is the one to play. */
  private delay: number | undefined;
  private delays: number[] = [];
  private newest = -Infinity;

  constructor(private readonly match: LockstepMatch) {}

  put(newest: number, inputs: readonly Uint8Array[], now: number): void {
    const { match, waiting } = this;
    const window = match.framesIn(RETIME_MS);
    const delay = now - newest + match.settings.bufferFrames;
    if (this.delay === undefined || Math.abs(delay - this.delay) > window) {
      [this.delay, this.delays, this.newest] = [delay, [], now - delay - 1];
      waiting.clear();
    }
    for (let number = Math.max(this.newest + 1, newest - inputs.length + 1); number <= newest; number++)
      waiting.set(number, decodeInputs(inputs.at(number - newest - 1)!, match.specs, 1)[0]!.values);
    this.newest = Math.max(this.newest, newest);
    if (this.delays.push(delay) < window) return;
    const usual = quantile(this.delays.splice(0), 0.5)!;
    // It is slow to shorten, or a delay of just between two frames would change it every time.
    if (usual > this.delay || usual < this.delay - 1) this.delay = usual;
  }

  has(now: number): boolean {
    return this.waiting.has(now - (this.delay ?? 0));
  }

  /** The input for this frame if it has come, and the one-shot values of those that came too late, by input. */
  take(now: number): { values: readonly number[] | undefined; lateOneShots: Map<number, number> } {
    const { match, waiting } = this;
    const due = now - (this.delay ?? 0);
    const taken = { values: waiting.get(due), lateOneShots: new Map<number, number>() };
    for (const [number, values] of waiting) {
      if (number > due) break;
      waiting.delete(number);
      this.last = values;
      if (number === due || due - number > match.framesIn(MAX_ONE_SHOT_DELAY_MS)) continue;
      match.specs.forEach(({ isOneShot, neutral }, at) => {
        if (isOneShot && values[at] !== neutral) taken.lateOneShots.set(at, values[at]!);
      });
    }
    return taken;
  }
}
