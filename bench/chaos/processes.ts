import { type ChildProcess, spawn } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';

/** A check that did not hold. */
export class InvariantViolation extends Error {
  constructor(
    readonly kind: 'hang' | 'orphan' | 'lost write' | 'corrupt file' | 'uncounted loss' | 'failed run',
    message: string,
  ) {
    super(message);
  }
}

const HANG_TIMEOUT_MS = 90_000;
const STDERR_TAIL_LENGTH = 20_000;

export async function until(what: string, condition: () => unknown): Promise<void> {
  for (const endMs = performance.now() + HANG_TIMEOUT_MS; !(await condition()); await setTimeout(40))
    if (performance.now() > endMs)
      throw new InvariantViolation('hang', `${what}: not within ${HANG_TIMEOUT_MS / 1000} s`);
}

/** A program that is started again in the same way after each kill. */
export class RestartableProcess {
  stdout = '';
  /** The end of what all its lives have printed there. */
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
    const child = (this.child = spawn(this.command[0]!, this.command.slice(1), {
      ...this.options,
      stdio: ['ignore', 'pipe', 'pipe'],
    }));
    this.stdout = '';
    child.stdout.on('data', (text) => (this.stdout += String(text)));
    child.stderr.on(
      'data',
      (text) => (this.stderr = (this.stderr + String(text)).slice(-STDERR_TAIL_LENGTH)),
    );
    child.on('close', (status) => ([this.child, this.status] = [undefined, status]));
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

/** The live processes that have this in their environment, which all that a round starts inherit. */
export function processesMarked(mark: string): number[] {
  return readdirSync('/proc').flatMap((name) => {
    try {
      return /^\d+$/.test(name) && readFileSync(`/proc/${name}/environ`, 'latin1').includes(mark)
        ? Number(name)
        : [];
    } catch {
      return [];
    }
  });
}
