import { mkdirSync, readdirSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { withAptScratch } from './debian.js';
import { ROOT } from './shell.js';

const TIMEOUT_MS = 180_000;

/** Unpacks Debian's nats-server into .tools/, which needs no root. Returns whether it worked. */
export function fetchNatsServer() {
  return withAptScratch("Fetching Debian's nats-server", TIMEOUT_MS, (scratch, attempt) => {
    // The system's package lists may be empty or stale, and only root can update them. We then use lists of our own.
    mkdirSync(join(scratch, 'lists/partial'), { recursive: true });
    const ownLists = ['-o', `Dir::State::Lists=${scratch}/lists`, '-o', `Dir::Cache=${scratch}`];
    if (!attempt('apt-get', 'download', 'nats-server')) {
      // The status of the update is ignored: one unreachable source fails it, and so does a hook that needs root.
      attempt('apt-get', ...ownLists, 'update');
      if (!attempt('apt-get', ...ownLists, 'download', 'nats-server')) return false;
    }
    const deb = readdirSync(scratch).find((name) => name.endsWith('.deb'));
    if (!deb || !attempt('dpkg-deb', '--extract', deb, 'files')) return false;
    const binary = ['usr/sbin', 'usr/bin']
      .map((folder) => join(scratch, 'files', folder, 'nats-server'))
      .find((path) => attempt(path, '--version'));
    if (binary) renameSync(binary, join(ROOT, '.tools/nats-server'));
    return binary !== undefined;
  });
}
