import { type ChildProcess, spawn } from 'node:child_process';
import { setTimeout } from 'node:timers/promises';

/** Thrown when one of the chaos test's checks fails. */
export class InvariantViolation extends Error {
  constructor(
    readonly kind: 'hang' | 'orphan' | 'lost write' | 'corrupt file' | 'uncounted loss' | 'failed run',
    message: string,
  ) {
    super(message);
  }
}

const HANG_TIMEOUT_MS = 90_000;
const POLL_INTERVAL_MS = 40;
const STDERR_TAIL_LENGTH = 20_000;

/** Polls until the condition holds. If it does not in time, that counts as a hang. */
export async function until(what: string, condition: () => unknown): Promise<void> {
  const deadlineMs = performance.now() + HANG_TIMEOUT_MS;
  while (!(await condition())) {
    if (performance.now() > deadlineMs)
      throw new InvariantViolation('hang', `${what}: not within ${HANG_TIMEOUT_MS / 1000} s`);
    await setTimeout(POLL_INTERVAL_MS);
  }
}

/** A child process that can be started again with the same command after each kill. */
export class RestartableProcess {
  stdout = '';
  /** The end of the standard error of all its starts. */
  stderr = '';
  status: number | null = null;
  private child: ChildProcess | undefined;

  constructor(
    readonly name: string,
    private readonly command: string[],
    private readonly options: { cwd: string; env: NodeJS.ProcessEnv },
  ) {}

  get isRunning(): boolean {
    return this.child !== undefined;
  }

  start(): this {
    const child = spawn(this.command[0]!, this.command.slice(1), {
      ...this.options,
      stdio: ['ignore', 'pipe', 'pipe'],
    });
    this.child = child;
    this.stdout = '';
    child.stdout.on('data', (text) => (this.stdout += String(text)));
    child.stderr.on(
      'data',
      (text) => (this.stderr = (this.stderr + String(text)).slice(-STDERR_TAIL_LENGTH)),
    );
    child.on('close', (status) => {
      this.child = undefined;
      this.status = status;
    });
    return this;
  }

  signal(signal: NodeJS.Signals): void {
    this.child?.kill(signal);
  }

  async end(signal: NodeJS.Signals): Promise<void> {
    this.signal(signal);
    await until(`${this.name} ends on ${signal}`, () => !this.isRunning);
  }
}
