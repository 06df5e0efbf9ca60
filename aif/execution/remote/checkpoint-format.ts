import { decode, encode } from '@msgpack/msgpack';
import { checkVersion } from '../../storage/jetstream/versions.js';
import type { Checkpoint } from '../protocol.js';

const CHECKPOINT_VERSION = 1;

export function packCheckpoint(checkpoint: Checkpoint): Uint8Array {
  return encode({ ...checkpoint, version: CHECKPOINT_VERSION }, { ignoreUndefined: true });
}

/** A checkpoint with no `version` key is of version 1. */
export function unpackCheckpoint(aim: string, bytes: Uint8Array): Checkpoint {
  const { version = 1, ...checkpoint } = decode(bytes) as Checkpoint & { version?: unknown };
  checkVersion(`the checkpoint of ${aim} in JetStream`, version, CHECKPOINT_VERSION);
  return checkpoint;
}
