import { Subjects } from '../../communication/bus/subjects.js';
import { sha256 } from '../../platform/hash.js';

/** A JetStream stream, and the subject that all its messages lie below. */
export interface Stream {
  name: string;
  subject: string;
}

/**
 * The streams that one worker uses. NATS grants read access by a stream's name, so each owner has its own
 * stream.
 */
export interface WorkerStreams {
  files: Stream;
  shared: Stream;
  checkpoints: Stream;
  /** Each AIM's private key-value store, by the AIM's name. */
  values: Record<string, Stream>;
}

export function streamOf(
  run: string,
  kind: 'files' | 'shared' | 'record' | 'checkpoints' | 'values',
  owner = '',
): Stream {
  const readableOwner = owner.replace(/[^A-Za-z0-9-]/g, '-').slice(0, 40);
  const label = owner ? `${kind}_${readableOwner}` : kind;
  // The hash keeps names apart that differ only in the characters that were replaced.
  const id = `${label}_${sha256(JSON.stringify([run, owner])).slice(0, 12)}`;
  return { name: `aif_${run.replaceAll('.', '-')}_${id}`, subject: new Subjects(run).stream(id) };
}

export function streamsOf(run: string, worker: string, aims: string[]): WorkerStreams {
  return {
    files: streamOf(run, 'files'),
    shared: streamOf(run, 'shared'),
    checkpoints: streamOf(run, 'checkpoints', worker),
    values: Object.fromEntries(aims.map((aim) => [aim, streamOf(run, 'values', aim)])),
  };
}
