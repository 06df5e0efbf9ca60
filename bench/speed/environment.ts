import { fork } from 'node:child_process';
import { EventEmitter, on } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ChildProcesses } from '../../aif/execution/launchers/child-processes.js';
import { RunError, type RunOptions, WorkflowRun } from '../../aif/index.js';
import { packagePath } from '../../aif/platform/paths.js';
import { startBroker } from '../start-broker.js';

/** A child process of the benchmark, which ends when this process does. */
export interface ForkedProcess {
  /** Sends a message, and returns the next one that comes back. */
  request<Reply>(message: object): Promise<Reply>;
  close(): void;
}

function nextOf<T>(events: AsyncIterator<unknown[]>): Promise<T> {
  return events.next().then(({ value }) => (value as T[])[0]!);
}

/** What all cases of the speed benchmark share: one broker on loopback, and a scratch folder. */
export class BenchEnvironment {
  readonly folder = mkdtempSync(join(tmpdir(), 'aif-bench-'));
  url = '';
  private readonly children = new ChildProcesses();
  private readonly closers: (() => unknown)[] = [];

  async open(): Promise<void> {
    this.url = (await startBroker(this.children)).url;
  }

  fork(script: string): ForkedProcess {
    const child = fork(packagePath(`dist/bench/speed/${script}.js`), {
      serialization: 'advanced',
      execArgv: [],
      stdio: ['ignore', 2, 2, 'ipc'],
    });
    const answers = on(child, 'message');
    const onExit = (): void => void child.emit('error', new RunError(`${script} has ended`));
    const close = (): void => void child.off('exit', onExit).kill();
    child.once('exit', onExit).on('error', () => undefined);
    this.closers.push(close);
    return {
      request(message) {
        child.send(message);
        return nextOf(answers);
      },
      close,
    };
  }

  /**
   * Starts a workflow whose output `Round` carries durations. After each round it is blocked until `nextRound` is
   * called.
   */
  async start(
    workflow: string,
    options: RunOptions = {},
  ): Promise<{ run: WorkflowRun; nextRound: () => Promise<number[]>; release: () => void }> {
    const events = new EventEmitter().on('error', () => undefined);
    const rounds = on(events, 'round');
    let release = (): void => undefined;
    const run = new WorkflowRun(workflow, {
      ...options,
      bus: this.url,
      home: this.folder,
      onOutput({ name }, durations) {
        if (name !== 'Round') return undefined;
        events.emit('round', Array.from(durations as Float64Array));
        return new Promise((resolve) => (release = resolve));
      },
    });
    void run.result.then(({ error }) =>
      events.emit('error', new RunError(error?.message ?? 'the run has ended')),
    );
    this.closers.push(() => {
      release();
      return run.stop();
    });
    await run.start();
    const nextRound = (): Promise<number[]> => {
      release();
      return nextOf(rounds);
    };
    return { run, nextRound, release: () => release() };
  }

  /** Has `stopCases` call this too. */
  onStop(close: () => unknown): void {
    this.closers.push(close);
  }

  /** Stops every process and workflow that was started, but not the broker. */
  async stopCases(): Promise<void> {
    await Promise.all(this.closers.splice(0).map((close) => close()));
  }

  async close(): Promise<void> {
    await this.stopCases();
    await this.children.close();
    rmSync(this.folder, { recursive: true, force: true });
  }
}
