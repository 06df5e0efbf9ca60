// Each format that is kept in JetStream has a version of its own.
import { RunError } from '../../platform/errors.js';

/** Throws unless this release reads `found`. `what` says what is stored, and where. */
export function checkVersion(what: string, found: unknown, known: number, otherwise = ''): void {
  if (typeof found === 'number' && found <= known) return;
  throw new RunError(
    `${what} has version ${String(found)}, and this release reads ${known}. Upgrade aif${otherwise}.`,
  );
}
