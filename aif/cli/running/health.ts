import { appendFileSync, statSync, utimesSync } from 'node:fs';
import { Command } from 'commander';
import { InputError, RunError } from '../../platform/errors.js';

const HEARTBEAT_MS = 1000;
const STALE_MS = 15_000;

/** Touches `AIF_HEALTH_FILE` every second, if that is set, for as long as this process's event loop runs. */
export function startHealthHeartbeat(): void {
  const file = process.env['AIF_HEALTH_FILE'];
  const touch = (): void => {
    try {
      appendFileSync(file!, '');
      utimesSync(file!, new Date(), new Date());
    } catch {
      // The health check then fails, which reports the problem.
    }
  };
  if (file) setInterval(touch, HEARTBEAT_MS).unref();
}

export function healthCommand(): Command {
  return new Command('health')
    .summary("check that an aif process is alive, as a container's health check")
    .description(
      `check that an aif process is alive, as a container's health check. Every aif process touches the file that AIF_HEALTH_FILE names once a second, and this exits with 0 if it was touched in the last ${STALE_MS / 1000} s`,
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
