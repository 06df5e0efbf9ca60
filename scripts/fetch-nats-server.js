import { mkdirSync, mkdtempSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT, run, say } from './shell.js';

const TIMEOUT_MS = 180_000;

/** Unpacks Debian's nats-server into .tools/, which needs no root. Returns whether it worked. */
export function fetchNatsServer() {
  if (!run('apt-get', ['--version'], { isProbe: true })) return false;
  say("Fetching Debian's nats-server");
  const tools = join(ROOT, '.tools');
  mkdirSync(tools, { recursive: true });
  const scratch = mkdtempSync(join(tools, 'apt-'));
  const attempt = (command, ...args) =>
    run(command, args, { cwd: scratch, isProbe: true, timeout: TIMEOUT_MS });
  try {
    // The system's package lists may be empty or stale, and only root can update them. So we can keep our own.
    mkdirSync(join(scratch, 'lists/partial'), { recursive: true });
    const ownLists = ['-o', `Dir::State::Lists=${scratch}/lists`, '-o', `Dir::Cache=${scratch}`];
    if (!attempt('apt-get', 'download', 'nats-server')) {
      // Its status says little: one unreachable source fails it, and so does a hook that wants root.
      attempt('apt-get', ...ownLists, 'update');
      if (!attempt('apt-get', ...ownLists, 'download', 'nats-server')) return false;
    }
    const deb = readdirSync(scratch).find((name) => name.endsWith('.deb'));
    if (!deb || !attempt('dpkg-deb', '--extract', deb, 'files')) return false;
    const binary = ['usr/sbin', 'usr/bin']
      .map((folder) => join(scratch, 'files', folder, 'nats-server'))
      .find((path) => attempt(path, '--version'));
    if (binary) renameSync(binary, join(tools, 'nats-server'));
    return binary !== undefined;
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}
