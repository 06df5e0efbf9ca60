// Each format that is kept in JetStream has a version of its own.
import { decode, encode } from '@msgpack/msgpack';
import { RunError } from '../errors.js';
import type { Checkpoint } from '../execution/protocol.js';

const CHECKPOINT_VERSION = 1;

/** Throws unless this release reads `found`. `what` says what is stored, and where. */
export function checkVersion(what: string, found: unknown, known: number, otherwise = ''): void {
  if (typeof found === 'number' && found <= known) return;
  throw new RunError(
    `${what} has version ${String(found)}, and this release reads ${known}. Upgrade aif${otherwise}.`,
  );
}

export function packCheckpoint(checkpoint: Checkpoint): Uint8Array {
  return encode({ ...checkpoint, version: CHECKPOINT_VERSION }, { ignoreUndefined: true });
}

/** One that names no version is of the first. */
export function unpackCheckpoint(aim: string, bytes: Uint8Array): Checkpoint {
  const { version = 1, ...checkpoint } = decode(bytes) as Checkpoint & { version?: unknown };
  checkVersion(`the checkpoint of ${aim} in JetStream`, version, CHECKPOINT_VERSION);
  return checkpoint;
}
