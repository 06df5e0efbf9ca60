import { quantile } from '../../../../netcode/quantile.js';
import { decodeInputs } from '../input-codec.js';
import type { LockstepMatch } from '../match.js';

/** The playout delay is set again, to the median delay, after packets for this much time. */
const RETIME_MS = 1000;
/** A late one-shot input, such as a shot, is still applied if it is at most this late. */
const MAX_ONE_SHOT_DELAY_MS = 500;

/**
 * The host's jitter buffer for one player. Inputs are numbered by the sender's period, and `now` is the
 * host's period.
 */
export class InputJitterBuffer {
  /** The latest input that was due, whether or not it arrived in time. */
  last: readonly number[] | undefined;
  private readonly waiting = new Map<number, readonly number[]>();
  /** The playout delay: the input numbered `now - delay` is the one to play. */
  private delay: number | undefined;
  private delays: number[] = [];
  private newest = -Infinity;

  constructor(private readonly match: LockstepMatch) {}

  /** Stores a packet's inputs, of which the last has the number `newest`. */
  put(newest: number, inputs: readonly Uint8Array[], now: number): void {
    const { match, waiting } = this;
    const window = match.framesIn(RETIME_MS);
    const delay = now - newest + match.settings.bufferFrames;
    if (this.delay === undefined || Math.abs(delay - this.delay) > window) {
      // The first packet, or a jump in the sender's clock, restarts the buffer.
      this.delay = delay;
      this.delays = [];
      this.newest = now - delay - 1;
      waiting.clear();
    }
    const oldest = newest - inputs.length + 1;
    for (let number = Math.max(this.newest + 1, oldest); number <= newest; number++) {
      const [input] = decodeInputs(inputs[number - oldest]!, match.specs, 1);
      waiting.set(number, input!.values);
    }
    this.newest = Math.max(this.newest, newest);
    if (this.delays.push(delay) < window) return;
    const median = quantile(this.delays.splice(0), 0.5)!;
    // Hysteresis: without it, a delay that lies between two frames would change the setting every time.
    if (median > this.delay || median < this.delay - 1) this.delay = median;
  }

  has(now: number): boolean {
    return this.waiting.has(now - (this.delay ?? 0));
  }

  /**
   * Removes and returns the input that is due, if it has arrived. `lateOneShots` has the one-shot values of
   * inputs that arrived too late, by their index in the layout.
   */
  take(now: number): { values: readonly number[] | undefined; lateOneShots: Map<number, number> } {
    const { match, waiting } = this;
    const due = now - (this.delay ?? 0);
    const result = { values: waiting.get(due), lateOneShots: new Map<number, number>() };
    for (const [number, values] of waiting) {
      if (number > due) break;
      waiting.delete(number);
      this.last = values;
      if (number === due || due - number > match.framesIn(MAX_ONE_SHOT_DELAY_MS)) continue;
      match.specs.forEach(({ isOneShot, neutral }, at) => {
        if (isOneShot && values[at] !== neutral) result.lateOneShots.set(at, values[at]!);
      });
    }
    return result;
  }
}
