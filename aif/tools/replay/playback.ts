import type { Endpoint } from '../../communication/links/link.js';
import { InputError, messageOf } from '../../platform/errors.js';
import { type TraceEntry, TraceFile } from '../../storage/trace/trace-file.js';
import { portName, type TraceInfo } from '../../storage/trace/trace-info.js';
import { createDecoder } from '../../storage/trace/trace-reader.js';
import { type Comparer, ROUNDING_MS } from './comparer.js';
import { type Part, REPLAY_WINDOW } from './part.js';

/** Asks for one step of the clock to this time, which comes when nothing is in flight. */
export interface Wait {
  untilMs: number;
  /** The wait ends early once the replay owes nothing on this port. */
  port?: string;
}

export interface Stage {
  nowMs(): number;
  send(from: Endpoint, message: unknown, key: string): void | Promise<void>;
}

/** How many steps at one instant an AIM gets for a message that is due, as timers of no delay take one each. */
const SPARE_STEPS = 8;

/**
 * Walks a trace in its recorded order, which is causal. An input is sent at its recorded time and step, and only
 * when the outputs recorded before it have come. So each AIM meets its messages and timers as it did then.
 */
export class Playback {
  fed = 0;

  private readonly decode: (entry: TraceEntry) => unknown;
  private step = 0;

  constructor(
    private readonly trace: string,
    private readonly info: TraceInfo,
    private readonly part: Part,
    private readonly comparer: Comparer,
  ) {
    this.decode = createDecoder(trace);
  }

  async *play(stage: Stage): AsyncGenerator<Wait, void> {
    let unpaced = 0;
    for await (const entry of new TraceFile(this.trace).entries()) {
      const port = portName(entry.channel);
      if (this.part.outputs.has(port)) {
        yield* this.expect(entry, port, stage);
      } else if (this.part.feeds.has(port)) {
        // Past a link's window, a message would be held back while those of other links overtake it.
        const steps = Math.max(this.stepsTo(entry, stage), unpaced >= REPLAY_WINDOW / 2 ? 1 : 0);
        for (let left = steps; left > 0; left--) yield this.waitFor(entry, stage);
        unpaced = steps > 0 ? 1 : unpaced + 1;
        await this.feed(entry, port, stage);
      }
      if (this.comparer.difference) return;
    }
    // Timers ran until the recorded run ended, and no longer.
    if (stage.nowMs() < this.info.durationMs - ROUNDING_MS) yield { untilMs: this.info.durationMs };
  }

  private *expect(entry: TraceEntry, port: string, stage: Stage): Generator<Wait> {
    const { comparer } = this;
    const { channel, sequence, timeMs, data } = entry;
    const steps = this.stepsTo(entry, stage) + (comparer.isAwaiting(port) ? 0 : SPARE_STEPS);
    comparer.expect(port, {
      ...channel,
      sequence,
      timeMs,
      bytes: data.length,
      decode: () => this.decode(entry),
    });
    for (let left = steps; left > 0 && comparer.isAwaiting(port); left--)
      yield { ...this.waitFor(entry, stage), port };
  }

  private async feed(entry: TraceEntry, port: string, stage: Stage): Promise<void> {
    const message = this.decode(entry);
    try {
      await stage.send(this.part.feeds.get(port)!, message, entry.channel.key);
    } catch (error) {
      const place = `${this.trace}: message ${entry.sequence} of ${port}`;
      const notes = new Set(
        this.part.graph.aims.map(({ slot }) => (slot?.upgradeNote ? ` ${slot.upgradeNote}` : '')),
      );
      throw new InputError(
        `${place} does not fit this workflow: ${messageOf(error)}. Check --workflow.${[...notes].join('')}`,
        {
          cause: error,
        },
      );
    }
    this.fed++;
  }

  /** How often the clock must step to reach the entry, which becomes the current one. */
  private stepsTo({ timeMs, step = 0 }: TraceEntry, stage: Stage): number {
    const steps = stage.nowMs() < timeMs - ROUNDING_MS ? 1 : Math.max(0, step - this.step);
    this.step = Math.max(this.step, step);
    return steps;
  }

  /** A stepped time that was rounded down must not come before the timers of its own step. */
  private waitFor({ timeMs, step }: TraceEntry, stage: Stage): Wait {
    const isRounded = step === undefined && this.info.clock === 'stepped';
    return { untilMs: Math.max(stage.nowMs(), timeMs + (isRounded ? ROUNDING_MS : 0)) };
  }
}
