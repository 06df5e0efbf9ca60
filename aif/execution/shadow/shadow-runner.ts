import { setImmediate } from 'node:timers/promises';
import { createSerialQueue } from '../../platform/serial-queue.js';
import type { AimDefinition } from '../aim.js';
import type { ShadowApi } from '../protocol.js';
import type { RunnerHost } from '../runner/aim-runner.js';
import type { AimState, TapBatch, TappedMessage, TapRecord } from '../runner/tap.js';
import { type SentMessage, ShadowComparison, type ShadowFindings } from './shadow-comparison.js';
import { ShadowInstance } from './shadow-instance.js';

/** A long batch yields to Node's event loop this often, so that the worker's heartbeat is sent. */
const YIELD_EVERY_MS = 20;

/** Runs a candidate as a shadow: it replays the live AIM's events, in the same order and at the same clock times. */
export class ShadowRunner {
  private readonly comparison: ShadowComparison;
  private readonly enqueue = createSerialQueue();
  private instance!: ShadowInstance;
  /** The live event whose records are coming in. */
  private event: { input?: TappedMessage; outputs: SentMessage[] } = { outputs: [] };
  private isClosed = false;

  constructor(
    private readonly request: Parameters<ShadowApi['shadow']>[0],
    private readonly host: RunnerHost,
    private readonly definition: AimDefinition,
  ) {
    this.comparison = new ShadowComparison(request.compared, request.tolerance);
  }

  async setUp(): Promise<void> {
    this.instance = new ShadowInstance(this.request.plan, this.host);
    await this.instance.setUp(this.definition);
  }

  feed({ records, skipped }: TapBatch): Promise<ShadowFindings> {
    return this.enqueue(async () => {
      let yieldedAtMs = performance.now();
      for (const record of records) {
        if (this.isClosed) break;
        await this.follow(record);
        if (performance.now() - yieldedAtMs < YIELD_EVERY_MS) continue;
        await setImmediate();
        yieldedAtMs = performance.now();
      }
      if (skipped > 0) this.comparison.skip(skipped);
      return this.comparison.findings;
    });
  }

  close(): void {
    this.isClosed = true;
    this.instance.close();
  }

  private async follow(record: TapRecord): Promise<void> {
    switch (record.kind) {
      case 'state':
        return this.synchronise(record);
      case 'input':
        // Any outputs before this input were sent by a hook or from outside any event, and are not compared.
        this.event = { input: record, outputs: [] };
        return;
      case 'output':
        this.event.outputs.push({ ...record, key: record.info.key });
        return;
      case 'done':
        return this.replayEvent(record);
    }
  }

  /** Gives the candidate the event that the live AIM has just finished, and then the timers that are due. */
  private async replayEvent(record: Extract<TapRecord, { kind: 'done' }>): Promise<void> {
    const { event, comparison, instance } = this;
    this.event = { outputs: [] };
    if (event.input) {
      const { port, info } = event.input;
      const { sent, tookMs } = await instance.handle(event.input, record.timeMs);
      const after = { port, sender: info.sender, sequence: info.sequence };
      comparison.compareResponses(after, event.outputs, sent, { live: record.tookMs, candidate: tookMs });
    } else {
      comparison.compareTimerOutputs('live', event.outputs);
    }
    comparison.compareTimerOutputs('candidate', await instance.runTimers(record.doneUpToMs));
  }

  /**
   * Brings the candidate to the live AIM's state, at the start and after a gap. The `restore` hook may only run
   * before `start`, so restoring again needs a new instance.
   */
  private async synchronise(state: AimState): Promise<void> {
    const snapshot = this.request.withSnapshot ? state.snapshot : undefined;
    this.comparison.skip(this.event.input ? 1 : 0);
    this.event = { outputs: [] };
    if (this.instance.isStarted) {
      if (!snapshot || !this.instance.takesSnapshots)
        return void (await this.instance.runTimers(state.timers.upToMs));
      this.instance.close();
      await this.setUp();
    }
    await this.instance.start({ ...state, snapshot });
  }
}
