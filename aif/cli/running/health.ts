import { appendFileSync, statSync, utimesSync } from 'node:fs';
import { Command } from 'commander';
import { InputError, RunError } from '../../platform/errors.js';

const BEAT_MS = 1000;
const STALE_MS = 15_000;

/** Touches `AIF_HEALTH_FILE`, if that is set, for as long as this process's event loop turns. */
export function showHealth(): void {
  const file = process.env['AIF_HEALTH_FILE'];
  const touch = (): void => {
    try {
      appendFileSync(file!, '');
      utimesSync(file!, new Date(), new Date());
    } catch {
      // The check then fails, which is its job.
    }
  };
  if (file) setInterval(touch, BEAT_MS).unref();
}

export function healthCommand(): Command {
  return new Command('health')
    .description(
      "exit with 0 if the aif process that shares our AIF_HEALTH_FILE is alive: a container's health check",
    )
    .action(() => {
      const file = process.env['AIF_HEALTH_FILE'];
      if (!file)
        throw new InputError('AIF_HEALTH_FILE is not set. Set it here, and for the process to be checked.');
      const touchedMs = statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? -Infinity;
      if (Date.now() - touchedMs > STALE_MS)
        throw new RunError(`${file}: no aif process has touched it for ${STALE_MS / 1000} s.`);
    });
}
