import { execFileSync, spawn } from 'node:child_process';
import { setTimeout } from 'node:timers/promises';
import { packagePath } from '../../aif/platform/paths.js';
import { folderWith } from './files.js';

const children = [];
afterEach(() => children.splice(0).forEach((child) => child.kill('SIGKILL')));

/** Starts the built command. `printed` waits for a pattern on either stream, and `ended` for its exit. */
export function startAif(args, { env = {}, cwd = packagePath() } = {}) {
  const child = spawn(process.execPath, [packagePath('dist/bin/aif.js'), ...args], {
    cwd,
    env: { ...process.env, AIF_HOME: folderWith(), ...env },
  });
  children.push(child);
  const text = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr'])
    child[name].setEncoding('utf8').on('data', (chunk) => (text[name] += chunk));
  child.stdin.on('error', () => undefined);
  const ended = new Promise((resolve) => child.on('close', (status) => resolve({ status, ...text })));
  const printed = (pattern) =>
    new Promise((resolve, reject) => {
      const check = () => pattern.test(text.stdout + text.stderr) && resolve(undefined);
      for (const stream of [child.stdout, child.stderr]) stream.on('data', check);
      check();
      ended.then(() => reject(new Error(`it ended without printing ${pattern}: ${text.stderr}`)));
    });
  return { child, ended, printed };
}

/** Runs the built command to its end, and resolves to its `status`, `stdout` and `stderr`. */
export function aif(args, { stdin = '', ...options } = {}) {
  const { child, ended } = startAif(args, options);
  child.stdin.end(stdin);
  return ended;
}

function processTable() {
  const lines = execFileSync('ps', ['-A', '-o', 'pid=,ppid=,stat=,args='], { encoding: 'utf8' })
    .trim()
    .split('\n');
  const rows = lines.map((line) => {
    const [pid, parent, state, ...args] = line.trim().split(/\s+/);
    return {
      pid: Number(pid),
      parent: Number(parent),
      command: args.join(' '),
      isZombie: state.startsWith('Z'),
    };
  });
  // A zombie has ended, and only waits for its parent to collect it.
  return rows
    .filter(({ isZombie }) => !isZombie)
    .map(({ pid, parent, command }) => ({ pid, parent, command }));
}

export function descendantsOf(pid, table = processTable()) {
  return table
    .filter(({ parent }) => parent === pid)
    .flatMap((child) => [child, ...descendantsOf(child.pid, table)]);
}

export function stillRunning(pids) {
  return processTable().filter(({ pid }) => pids.includes(pid));
}

/**
 * Waits up to 10 s for processes to end, and resolves to those that remain. It polls, since only a process's
 * parent gets an event.
 */
export async function untilGone(pids) {
  for (let tries = 0; tries < 500 && stillRunning(pids).length > 0; tries++) await setTimeout(20);
  return stillRunning(pids);
}
