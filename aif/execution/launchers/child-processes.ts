import { type ChildProcess, type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';

const HAS_PROCESS_GROUPS = process.platform !== 'win32';

/**
 * Reads lists of process groups until its input ends, which happens however the controller dies, and kills the
 * last list. It is a shell so that it costs no memory to speak of, and survives `pkill -9 node`.
 */
const REAPER_SCRIPT =
  'while read -r line; do groups=$line; done; for g in $groups; do kill -s KILL -- "-$g" 2>/dev/null; done';

export interface Child {
  process: ChildProcessWithoutNullStreams;
  /** Says how it ended, once it has and its output has been read. */
  ended: Promise<string>;
  /** Kills it, and all that it started. */
  kill(): Promise<void>;
}

function killGroup(child: ChildProcess): void {
  try {
    if (HAS_PROCESS_GROUPS && child.pid !== undefined) process.kill(-child.pid, 'SIGKILL');
    else child.kill('SIGKILL');
  } catch {
    // The group is empty already.
  }
}

/** How long the pipes of an ended child may stay open, held by a process that left its group. */
const PIPE_GRACE_MS = 500;

/**
 * The processes of one run. None outlives the controller, even one that is frozen or stuck in a loop when the
 * controller gets SIGKILL. (On Windows, Node's job object does the same.)
 */
export class ChildProcesses {
  private readonly live = new Set<Child>();
  private reaper: ChildProcess | undefined;

  spawn(command: string, args: string[], env: NodeJS.ProcessEnv = process.env, cwd?: string): Child {
    if (HAS_PROCESS_GROUPS) this.reaper ??= startReaper();
    // A group of its own keeps Ctrl-C for the controller, which then stops the run in order.
    const spawned = spawn(command, args, { env, cwd, detached: HAS_PROCESS_GROUPS });
    spawned.stdin.on('error', () => undefined);
    const ended = new Promise<string>((resolve) => {
      spawned.once('error', (error) => resolve(`could not be started: ${error.message}`));
      spawned.once('exit', (code, signal) => {
        killGroup(spawned);
        const reason = signal ? `was killed by ${signal}` : `exited with status ${code}`;
        const timeout = setTimeout(
          () => [spawned.stdout, spawned.stderr].forEach((p) => p.destroy()),
          PIPE_GRACE_MS,
        );
        spawned.once('close', () => {
          clearTimeout(timeout);
          resolve(reason);
        });
      });
    });
    const child: Child = {
      process: spawned,
      ended,
      kill: async () => {
        if (spawned.exitCode === null && spawned.signalCode === null) killGroup(spawned);
        await ended;
      },
    };
    this.live.add(child);
    this.tellReaper();
    void ended.then(() => {
      this.live.delete(child);
      this.tellReaper();
    });
    return child;
  }

  async close(): Promise<void> {
    await Promise.all([...this.live].map((child) => child.kill()));
    const { reaper } = this;
    this.reaper = undefined;
    if (reaper?.pid === undefined || reaper.exitCode !== null || reaper.signalCode !== null) return;
    await new Promise((resolve) => reaper.once('exit', resolve).stdin?.end());
  }

  private tellReaper(): void {
    this.reaper?.stdin?.write(`${[...this.live].map((child) => child.process.pid).join(' ')}\n`);
  }
}

function startReaper(): ChildProcess {
  const reaper = spawn('/bin/sh', ['-c', REAPER_SCRIPT, 'aif-reaper'], {
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  // With no shell, workers still end when their standard input does.
  reaper.on('error', () => undefined).stdin.on('error', () => undefined);
  return reaper;
}
