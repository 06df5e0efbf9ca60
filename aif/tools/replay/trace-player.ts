import type { Endpoint } from '../../communication/links/link.js';
import { formatUpgradeNotes } from '../../metadata/findings.js';
import { InputError, messageOf } from '../../platform/errors.js';
import { type TraceEntry, TraceFile } from '../../storage/trace/trace-file.js';
import { portName, type TraceInfo } from '../../storage/trace/trace-info.js';
import { createDecoder } from '../../storage/trace/trace-reader.js';
import { type OutputComparator, ROUNDING_MS } from './output-comparator.js';
import { REPLAY_WINDOW, type Subgraph } from './subgraph.js';

/** A request to step the clock once, to this time. The step happens when no message is in flight. */
export interface ClockWait {
  untilMs: number;
  /** The wait ends early once the replay has sent every recorded message of this port so far. */
  port?: string;
}

/** The running subgraph, as the player sees it. */
export interface ReplayTarget {
  nowMs(): number;
  send(from: Endpoint, message: unknown, key: string): void | Promise<void>;
}

/**
 * By the name of a type that has changed, a function that makes a migration. The migration is given one port's messages
 * in order, and returns each in today's form.
 */
export type MessageMigrations = Record<string, () => (stored: never) => unknown>;

/**
 * How many extra steps at the same instant an AIM gets to send a message that is due. A timer with no delay uses up
 * one such step.
 */
const EXTRA_STEPS = 8;

/**
 * Plays a trace in its recorded order, which is causal. An input is sent at its recorded time and step, and only
 * after the outputs that were recorded before it have arrived. Each AIM therefore sees its messages and timers in
 * the same order as in the recorded run.
 */
export class TracePlayer {
  fed = 0;

  private readonly decode: (entry: TraceEntry) => unknown;
  private readonly migrationByPort = new Map<string, ReturnType<MessageMigrations[string]>>();
  private step = 0;

  constructor(
    private readonly trace: string,
    private readonly info: TraceInfo,
    private readonly subgraph: Subgraph,
    private readonly comparator: OutputComparator,
    private readonly migrations: MessageMigrations = {},
  ) {
    this.decode = createDecoder(trace);
  }

  async *play(target: ReplayTarget): AsyncGenerator<ClockWait, void> {
    let fedSinceStep = 0;
    for await (const entry of new TraceFile(this.trace).entries()) {
      const port = portName(entry.channel);
      if (this.subgraph.outputs.has(port)) {
        yield* this.expect(entry, port, target);
      } else if (this.subgraph.feeds.has(port)) {
        // A step lets the links drain. If one's window filled up, messages on other links would overtake its own.
        const steps = Math.max(this.stepsTo(entry, target), fedSinceStep >= REPLAY_WINDOW / 2 ? 1 : 0);
        for (let left = steps; left > 0; left--) yield this.waitFor(entry, target);
        fedSinceStep = steps > 0 ? 1 : fedSinceStep + 1;
        await this.feed(entry, port, target);
      }
      if (this.comparator.difference) return;
    }
    // The AIMs' timers must run until the time at which the recorded run ended, and no longer.
    if (target.nowMs() < this.info.durationMs - ROUNDING_MS) yield { untilMs: this.info.durationMs };
  }

  private *expect(entry: TraceEntry, port: string, target: ReplayTarget): Generator<ClockWait> {
    const { comparator } = this;
    const { channel, sequence, timeMs, data } = entry;
    const steps = this.stepsTo(entry, target) + (comparator.isAwaiting(port) ? 0 : EXTRA_STEPS);
    // A migration must see every message, in order. Any other is decoded only if it has to be compared.
    const migrated = this.migrate(entry, port);
    comparator.expect(port, {
      ...channel,
      sequence,
      timeMs,
      bytes: data.length,
      decode: () => migrated ?? this.decode(entry),
    });
    for (let left = steps; left > 0 && comparator.isAwaiting(port); left--)
      yield { ...this.waitFor(entry, target), port };
  }

  private async feed(entry: TraceEntry, port: string, target: ReplayTarget): Promise<void> {
    const message = this.migrate(entry, port) ?? this.decode(entry);
    try {
      await target.send(this.subgraph.feeds.get(port)!, message, entry.channel.key);
    } catch (error) {
      const place = `${this.trace}: message ${entry.sequence} of ${port}`;
      const notes = formatUpgradeNotes(this.subgraph.graph.aims.map(({ slot }) => slot));
      throw new InputError(
        `${place} does not fit this workflow: ${messageOf(error)}. Check --workflow.${notes}`,
        { cause: error },
      );
    }
    this.fed++;
  }

  /** It is undefined for a type that has no migration. */
  private migrate(entry: TraceEntry, port: string): unknown {
    const { migrations, migrationByPort } = this;
    const { typeName } = entry.channel;
    if (!Object.hasOwn(migrations, typeName)) return undefined;
    if (!migrationByPort.has(port)) migrationByPort.set(port, migrations[typeName]!());
    return migrationByPort.get(port)!(this.decode(entry) as never);
  }

  /** Returns how many steps the clock needs to reach this entry, and makes the entry's step the current one. */
  private stepsTo({ timeMs, step = 0 }: TraceEntry, target: ReplayTarget): number {
    const steps = target.nowMs() < timeMs - ROUNDING_MS ? 1 : Math.max(0, step - this.step);
    this.step = Math.max(this.step, step);
    return steps;
  }

  /**
   * A trace without step numbers has rounded times. One that was rounded down must not come before its step's
   * timers.
   */
  private waitFor({ timeMs, step }: TraceEntry, target: ReplayTarget): ClockWait {
    const isRounded = step === undefined && this.info.clock === 'stepped';
    return { untilMs: Math.max(target.nowMs(), timeMs + (isRounded ? ROUNDING_MS : 0)) };
  }
}
