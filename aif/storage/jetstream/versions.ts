// Each format that is stored in JetStream has its own version.
import { describeUnsupportedVersion, RunError } from '../../platform/errors.js';

/**
 * Throws unless this release can read the version `found`. In the message, `subject` says what is stored and where,
 * and `otherRemedy` follows the advice to upgrade.
 */
export function checkVersion(subject: string, found: unknown, supported: number, otherRemedy = ''): void {
  if (typeof found === 'number' && found <= supported) return;
  throw new RunError(`${subject} ${describeUnsupportedVersion(found, supported)}${otherRemedy}.`);
}
