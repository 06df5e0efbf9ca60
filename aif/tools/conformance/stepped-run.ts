import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { controllerNode } from '../../control/boundary.js';
import { LOG_LEVELS } from '../../control/logs.js';
import { type PreparedWorkflow, type RunResult, WorkflowRun } from '../../control/workflow-run.js';
import { type Aim, defineAim } from '../../execution/aim.js';
import { withTimeout } from '../../platform/timeout.js';
import type { CheckerConfig } from './aim-under-test.js';
import type { SampleMessage } from './samples.js';

/** The name of our own AIM in the run, as logs show it. */
const CLOCK_DRIVER = '(pacer)';
/** How far the run's clock advances after each sample, and after a series of them, so that the AIM's timers fire. */
const SAMPLE_GAP_MS = 10;
const SERIES_GAP_MS = 1000;
const MAX_OUTPUTS_PER_PORT = 1000;

export type OutputsByPort = Map<string, unknown[]>;

/**
 * One run of the AIM under test, driven step by step. We add an AIM of our own, the clock driver, which holds the
 * stepped clock still by not returning from a handler. Its next timer fires only once no message is in flight, so
 * no step has to guess how long to wait.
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
      onLog: ({ level, msg = '' }) => {
        if (level >= LOG_LEVELS.warn) this.warnings.push(msg);
      },
      onOutput: ({ name }, message) => {
        const messages = this.outputs.get(name) ?? [];
        if (messages.length < MAX_OUTPUTS_PER_PORT) messages.push(message);
        this.outputs.set(name, messages);
      },
    });
  }

  /** The inputs that have no handler. The runner reports those only as warnings in the log. */
  get unhandledInputs(): string[] {
    return this.warnings.flatMap((warning) => /^input (.*) has no handler/.exec(warning)?.[1] ?? []);
  }

  async start(): Promise<void> {
    const held = this.untilClockHeld();
    if (!(await this.workflowRun.start())) return this.onEnd(await this.workflowRun.result);
    await this.step('its start', () => held);
    await this.advanceClock(0, 'its start');
  }

  /** Sends each sample once the one before has been handled. Errors name a sample by `kind` and number. */
  async send(samples: SampleMessage[], kind: string, firstNumber = 1): Promise<void> {
    for (const [at, { port, message, key }] of samples.entries()) {
      const label = `${kind} ${firstNumber + at}, on ${port}`;
      await this.step(label, () => this.workflowRun.write(port, message, key));
      await this.advanceClock(SAMPLE_GAP_MS, label);
    }
  }

  /** Gives the AIM's timers time to fire, and then takes its outputs. */
  async collectOutputs(): Promise<OutputsByPort> {
    await this.advanceClock(SERIES_GAP_MS, 'its timers');
    return this.takeOutputs();
  }

  /** Advances the run's clock, and resolves when no message is in flight. */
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

  /** Waits for `action`. If the AIM fails or takes too long, it throws an error that begins with `label`. */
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
      const hint = isFlooding ? '. An AIM that sends in an endless loop cannot be checked.' : '';
      throw new Error(`${label}: it was still busy after ${timeoutMs / 1000} s${hint}`);
    }
    if (outcome instanceof Error) throw new Error(`${label}: ${outcome.message}`);
    if (outcome !== true) this.onEnd(outcome, `${label}: `);
  }

  /** Returns what the AIM has sent since the last call. */
  takeOutputs(): OutputsByPort {
    const { outputs } = this;
    this.outputs = new Map();
    return outputs;
  }

  /** Completes the run normally. This throws if the AIM's `stop` hook fails or is late. */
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

  /** Calls to a run fail while it is stopping. The real cause is then in the run's result. */
  private async resultIfStopping(): Promise<RunResult | undefined> {
    if ((await this.workflowRun.stats()).state !== 'stopping') return undefined;
    this.releaseClock();
    return this.workflowRun.result;
  }

  private onEnd({ error }: RunResult, prefix = ''): void {
    if (error) throw new Error(prefix + error.message);
    this.isFinished = true;
  }

  /** Resolves when the clock driver next holds the clock. */
  private untilClockHeld(): Promise<void> {
    return new Promise((resolve) => (this.onClockHeld = resolve));
  }

  /**
   * The clock driver returns this promise from a handler, which keeps the clock still until `releaseClock` is
   * called.
   */
  private holdClock(): Promise<void> {
    return new Promise((resolve) => {
      this.releaseClock = resolve;
      this.onClockHeld();
    });
  }
}
