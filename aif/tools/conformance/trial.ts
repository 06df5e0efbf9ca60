import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { controllerNode } from '../../control/boundary.js';
import { LOG_LEVELS } from '../../control/logs.js';
import { type PreparedWorkflow, type RunResult, WorkflowRun } from '../../control/workflow-run.js';
import { type Aim, defineAim } from '../../execution/aim.js';
import { withTimeout } from '../../platform/timeout.js';
import type { Sample } from './samples.js';
import type { Assignment } from './subject.js';

const PACER = '(pacer)';
/** The time on the run's clock after each sample, and after the last of a series, for timers to act. */
const SAMPLE_GAP_MS = 10;
const SERIES_GAP_MS = 1000;
const MAX_KEPT_ANSWERS = 1000;

/** By output. */
export type Answers = Map<string, unknown[]>;

/**
 * One run of the implementation, driven step by step. Our own AIM in it, the pacer, holds the stepped clock still by
 * staying in a handler. Its next timer fires only once no message is in flight, so no step guesses how long to wait.
 */
export class Trial {
  readonly run: WorkflowRun;
  readonly warnings: string[] = [];
  /** Whether the AIM has ended the run, after which every step does nothing. */
  isFinished = false;
  private answers: Answers = new Map();
  private pacer!: Aim;
  private release = (): void => undefined;
  private onHeld = (): void => undefined;

  constructor(
    { graph, hosted = new Map() }: PreparedWorkflow,
    private readonly assignment: Assignment,
  ) {
    const pacer = defineAim((aim) => {
      this.pacer = aim;
      return { start: () => this.hold() };
    });
    const workflow = {
      graph: { ...graph, aims: [...graph.aims, controllerNode(PACER, {})] },
      hosted: new Map([...hosted, [PACER, pacer]]),
    };
    this.run = new WorkflowRun(workflow, {
      bus: assignment.bus,
      home: mkdtempSync(join(assignment.home, 'run-')),
      logLevel: 'warn',
      timeouts: { startMs: assignment.timeoutMs },
      onLog: ({ level, msg = '' }) => void (level >= LOG_LEVELS.warn && this.warnings.push(msg)),
      onOutput: ({ name }, message) => {
        if (!this.answers.has(name)) this.answers.set(name, []);
        if (this.answers.get(name)!.length < MAX_KEPT_ANSWERS) this.answers.get(name)!.push(message);
      },
    });
  }

  /** The runner's warning is the only sign of these. */
  get unhandledInputs(): string[] {
    return this.warnings.flatMap((warning) => /^input (.*) has no handler/.exec(warning)?.[1] ?? []);
  }

  async start(): Promise<void> {
    const held = this.untilHeld();
    if (!(await this.run.start())) return this.onEnd(await this.run.result);
    await this.step('its start', () => held);
    await this.pass(0, 'its start');
  }

  /** Sends each sample when the one before it has been handled. `first` is the number of the first, for messages. */
  async send(samples: Sample[], kind: string, first = 1): Promise<void> {
    for (const [at, { port, message, key }] of samples.entries()) {
      const what = `${kind} ${first + at}, on ${port}`;
      await this.step(what, () => this.run.write(port, message, key));
      await this.pass(SAMPLE_GAP_MS, what);
    }
  }

  /** As `takeAnswers`, once the AIM's timers have had time to act. */
  async awaitAnswers(): Promise<Answers> {
    await this.pass(SERIES_GAP_MS, 'its timers');
    return this.takeAnswers();
  }

  /** Lets the run's clock go on, and returns when nothing is in flight. */
  pass(delayMs: number, what: string): Promise<void> {
    return this.step(what, () => {
      const { clock } = this.pacer;
      const held = this.untilHeld();
      // The second timer waits for the AIM's timers of the same instant.
      clock.after(delayMs, () => void clock.after(0, () => this.hold()));
      this.release();
      return held;
    });
  }

  /** Waits for `action`. If the AIM fails or takes too long, it throws an error that begins with `what`. */
  async step(what: string, action: () => Promise<unknown>): Promise<void> {
    if (this.isFinished) return;
    const { timeoutMs } = this.assignment;
    const done = action().then(
      () => true as const,
      async (error: Error) => (await this.ending()) ?? error,
    );
    const outcome = await withTimeout(timeoutMs, Promise.race([done, this.run.result]));
    if (outcome === undefined) {
      const isFlooding = [...this.answers.values()].some(({ length }) => length >= MAX_KEPT_ANSWERS);
      const note = isFlooding ? '. An AIM that sends in an endless loop cannot be checked.' : '';
      throw new Error(`${what}: it was still busy after ${timeoutMs / 1000} s${note}`);
    }
    if (outcome instanceof Error) throw new Error(`${what}: ${outcome.message}`);
    if (outcome !== true) this.onEnd(outcome, `${what}: `);
  }

  /** What the AIM has sent since the last call. */
  takeAnswers(): Answers {
    const { answers } = this;
    this.answers = new Map();
    return answers;
  }

  /** Completes the run, so that a `stop` hook that fails or is late fails it. */
  async finish(): Promise<void> {
    if (this.isFinished) return;
    this.pacer.finish();
    this.release();
    const { timeoutMs } = this.assignment;
    const result = await withTimeout(timeoutMs, this.run.result);
    if (!result) throw new Error(`it had not stopped after ${timeoutMs / 1000} s`);
    this.onEnd(result);
  }

  async close(): Promise<void> {
    const stopped = this.run.stop();
    this.release();
    await stopped;
  }

  /** A call fails when the run is ending, and the run's result then has the real cause. */
  private async ending(): Promise<RunResult | undefined> {
    if ((await this.run.stats()).state !== 'stopping') return undefined;
    this.release();
    return this.run.result;
  }

  private onEnd({ error }: RunResult, prefix = ''): void {
    if (error) throw new Error(prefix + error.message);
    this.isFinished = true;
  }

  private untilHeld(): Promise<void> {
    return new Promise((resolve) => (this.onHeld = resolve));
  }

  private hold(): Promise<void> {
    return new Promise((resolve) => {
      this.release = resolve;
      this.onHeld();
    });
  }
}
