import zstd from '@foxglove/wasm-zstd';

// A trace is an indexed and checksummed MCAP file, compressed with zstd. Each output port has a channel, with
// the topic `AIM.Port` or `AIM.Port/key` and the metadata `aim`, `port` and `key`. A JSON Schema port has the
// encodings `jsonschema` and `json`. Each message comes after its cause, and has the port's sequence number
// and the run's clock. A slow disk slows the run, and loses nothing. Traces of the first release lack
// `origin`, `aif.steps` and `aif.end`.

export const TRACE_VERSION = 1;
/** The name of the metadata record that holds the version and describes the run. */
export const TRACE_METADATA = 'aif';
/**
 * The record that precedes each chunk of a stepped run with its messages' steps and exact times. MCAP rounds
 * times to nanoseconds.
 */
export const STEPS_METADATA = 'aif.steps';
/** The record after the last message. It lists the AIMs that dropped messages, or were restarted or swapped. */
export const END_METADATA = 'aif.end';
/** The schema is the port's `WireType` as JSON, and a message is its payload in the wire codec. */
export const SCHEMA_ENCODING = 'aif-type';
export const MESSAGE_ENCODING = 'aif';

/**
 * Run-length encoding of the stepped clock: a number of consecutive messages that were sent in one step, at
 * one time.
 */
export type StepRun = [messages: number, step: number, timeMs: number];

/** What happened to an AIM during a run that can make a replay differ from the recording. */
export interface Disturbance {
  name: string;
  dropped: number;
  restarts: number;
  swaps: number;
}

const COMPRESSION_LEVEL = 1;

export interface Compression {
  compress(bytes: Uint8Array): Uint8Array;
  decompress(bytes: Uint8Array, size: bigint): Uint8Array;
}

export async function loadZstd(): Promise<Compression> {
  await zstd.isLoaded;
  return {
    compress: (bytes) => zstd.compress(bytes, COMPRESSION_LEVEL),
    decompress: (bytes, size) => zstd.decompress(bytes, Number(size)),
  };
}
