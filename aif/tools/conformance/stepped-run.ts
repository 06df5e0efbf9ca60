import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { controllerNode } from '../../control/boundary.js';
import { LOG_LEVELS } from '../../control/logs.js';
import { type PreparedWorkflow, type RunResult, WorkflowRun } from '../../control/workflow-run.js';
import { type Aim, defineAim } from '../../execution/aim.js';
import { withTimeout } from '../../platform/timeout.js';
import type { CheckerConfig } from './aim-under-test.js';
import type { SampleMessage } from './samples.js';

const CLOCK_DRIVER = '(pacer)';
/** The time on the run's clock after each sample, and after the last of a series, for timers to act. */
const SAMPLE_GAP_MS = 10;
const SERIES_GAP_MS = 1000;
const MAX_OUTPUTS_PER_PORT = 1000;

/** By output. */
export type OutputsByPort = Map<string, unknown[]>;

/**
 * One run of the implementation, driven step by step. Our own AIM in it, the pacer, holds the stepped clock still by
 * staying in a handler. Its next timer fires only once no message is in flight, so no step guesses how long to wait.
 */
export class SteppedRun {
  readonly workflowRun: WorkflowRun;
  readonly warnings: string[] = [];
  /** Whether the AIM has ended the run, after which every step does nothing. */
  isFinished = false;
  private outputs: OutputsByPort = new Map();
  private clockDriver!: Aim;
  private releaseClock = (): void => undefined;
  private onClockHeld = (): void => undefined;

  constructor(
    { graph, hosted = new Map() }: PreparedWorkflow,
    private readonly config: CheckerConfig,
  ) {
    const clockDriver = defineAim((aim) => {
      this.clockDriver = aim;
      return { start: () => this.holdClock() };
    });
    const workflow = {
      graph: { ...graph, aims: [...graph.aims, controllerNode(CLOCK_DRIVER, {})] },
      hosted: new Map([...hosted, [CLOCK_DRIVER, clockDriver]]),
    };
    this.workflowRun = new WorkflowRun(workflow, {
      bus: config.bus,
      home: mkdtempSync(join(config.home, 'run-')),
      logLevel: 'warn',
      timeouts: { startMs: config.timeoutMs },
      onLog: ({ level, msg = '' }) => void (level >= LOG_LEVELS.warn && this.warnings.push(msg)),
      onOutput: ({ name }, message) => {
        if (!this.outputs.has(name)) this.outputs.set(name, []);
        if (this.outputs.get(name)!.length < MAX_OUTPUTS_PER_PORT) this.outputs.get(name)!.push(message);
      },
    });
  }

  /** The runner's warning is the only sign of these. */
  get unhandledInputs(): string[] {
    return this.warnings.flatMap((warning) => /^input (.*) has no handler/.exec(warning)?.[1] ?? []);
  }

  async start(): Promise<void> {
    const held = this.untilClockHeld();
    if (!(await this.workflowRun.start())) return this.onEnd(await this.workflowRun.result);
    await this.step('its start', () => held);
    await this.advanceClock(0, 'its start');
  }

  /** Sends each sample when the one before it has been handled. `first` is the number of the first, for messages. */
  async send(samples: SampleMessage[], kind: string, firstNumber = 1): Promise<void> {
    for (const [at, { port, message, key }] of samples.entries()) {
      const label = `${kind} ${firstNumber + at}, on ${port}`;
      await this.step(label, () => this.workflowRun.write(port, message, key));
      await this.advanceClock(SAMPLE_GAP_MS, label);
    }
  }

  /** As `takeAnswers`, once the AIM's timers have had time to act. */
  async collectOutputs(): Promise<OutputsByPort> {
    await this.advanceClock(SERIES_GAP_MS, 'its timers');
    return this.takeOutputs();
  }

  /** Lets the run's clock go on, and returns when nothing is in flight. */
  advanceClock(delayMs: number, label: string): Promise<void> {
    return this.step(label, () => {
      const { clock } = this.clockDriver;
      const held = this.untilClockHeld();
      // The second timer waits for the AIM's timers of the same instant.
      clock.after(delayMs, () => void clock.after(0, () => this.holdClock()));
      this.releaseClock();
      return held;
    });
  }

  /** Waits for `action`. If the AIM fails or takes too long, it throws an error that begins with `what`. */
  async step(label: string, action: () => Promise<unknown>): Promise<void> {
    if (this.isFinished) return;
    const { timeoutMs } = this.config;
    const done = action().then(
      () => true as const,
      async (error: Error) => (await this.resultIfStopping()) ?? error,
    );
    const outcome = await withTimeout(timeoutMs, Promise.race([done, this.workflowRun.result]));
    if (outcome === undefined) {
      const isFlooding = [...this.outputs.values()].some(({ length }) => length >= MAX_OUTPUTS_PER_PORT);
      const report = isFlooding ? '. An AIM that sends in an endless loop cannot be checked.' : '';
      throw new Error(`${label}: it was still busy after ${timeoutMs / 1000} s${report}`);
    }
    if (outcome instanceof Error) throw new Error(`${label}: ${outcome.message}`);
    if (outcome !== true) this.onEnd(outcome, `${label}: `);
  }

  /** What the AIM has sent since the last call. */
  takeOutputs(): OutputsByPort {
    const { outputs } = this;
    this.outputs = new Map();
    return outputs;
  }

  /** Completes the run, so that a `stop` hook that fails or is late fails it. */
  async finish(): Promise<void> {
    if (this.isFinished) return;
    this.clockDriver.finish();
    this.releaseClock();
    const { timeoutMs } = this.config;
    const result = await withTimeout(timeoutMs, this.workflowRun.result);
    if (!result) throw new Error(`it had not stopped after ${timeoutMs / 1000} s`);
    this.onEnd(result);
  }

  async close(): Promise<void> {
    const stopped = this.workflowRun.stop();
    this.releaseClock();
    await stopped;
  }

  /** A call fails when the run is ending, and the run's result then has the real cause. */
  private async resultIfStopping(): Promise<RunResult | undefined> {
    if ((await this.workflowRun.stats()).state !== 'stopping') return undefined;
    this.releaseClock();
    return this.workflowRun.result;
  }

  private onEnd({ error }: RunResult, prefix = ''): void {
    if (error) throw new Error(prefix + error.message);
    this.isFinished = true;
  }

  private untilClockHeld(): Promise<void> {
    return new Promise((resolve) => (this.onClockHeld = resolve));
  }

  private holdClock(): Promise<void> {
    return new Promise((resolve) => {
      this.releaseClock = resolve;
      this.onClockHeld();
    });
  }
}
