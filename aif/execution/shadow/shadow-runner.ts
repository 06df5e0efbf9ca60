import { setImmediate } from 'node:timers/promises';
import { createSerialQueue } from '../../platform/serial-queue.js';
import type { AimDefinition } from '../aim.js';
import type { ShadowApi } from '../protocol.js';
import type { RunnerHost } from '../runner/aim-runner.js';
import type { AimState, TapBatch, TappedMessage, TapRecord } from '../runner/tap.js';
import { type SentMessage, ShadowComparison, type ShadowFindings } from './shadow-comparison.js';
import { ShadowInstance } from './shadow-instance.js';

/** A long batch is broken off this often, so that the worker's heartbeat gets out. */
const BREATHE_EVERY_MS = 20;

/** Takes a candidate through just the events that the live AIM had, in its order and at its times. */
export class ShadowRunner {
  private readonly comparison: ShadowComparison;
  private readonly inTurn = createSerialQueue();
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
    return this.inTurn(async () => {
      let breathedAtMs = performance.now();
      for (const record of records) {
        if (this.isClosed) break;
        await this.follow(record);
        if (performance.now() - breathedAtMs < BREATHE_EVERY_MS) continue;
        await setImmediate();
        breathedAtMs = performance.now();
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
    const { event, comparison, instance } = this;
    if (record.kind === 'state') return this.join(record);
    if (record.kind !== 'done') {
      if (record.kind === 'output') return void event.outputs.push({ ...record, key: record.info.key });
      // What came before it was sent by a hook, or from outside any event.
      this.event = { input: record, outputs: [] };
      return;
    }
    this.event = { outputs: [] };
    if (event.input) {
      const { port, info } = event.input;
      const { sent, tookMs } = await instance.handle(event.input, record.timeMs);
      const after = { port, sender: info.sender, sequence: info.sequence };
      comparison.addAnswers(after, event.outputs, sent, { live: record.tookMs, candidate: tookMs });
    } else {
      comparison.addUnprompted('live', event.outputs);
    }
    comparison.addUnprompted('candidate', await instance.runTimers(record.doneUpToMs));
  }

  /** At the start, and after a gap. `restore` comes before `start`, so taking state again needs a new instance. */
  private async join(state: AimState): Promise<void> {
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
