import zstd from '@foxglove/wasm-zstd';

// A trace is an MCAP file with one channel for each output port. docs/protocols.md describes it.

export const TRACE_VERSION = 1;
/** The name of the metadata record that holds the version and describes the run. */
export const TRACE_METADATA = 'aif';
/** Precedes a stepped run's messages, to give their steps and exact times. MCAP rounds times to nanoseconds. */
export const STEPS_METADATA = 'aif.steps';
/** Follows the last message, and lists the AIMs that dropped messages, or were restarted or swapped. */
export const END_METADATA = 'aif.end';
/** The schema is the port's `WireType` as JSON, and a message is its payload in the wire codec. */
export const SCHEMA_ENCODING = 'aif-type';
export const MESSAGE_ENCODING = 'aif';

/** So many messages in a row were sent in this step, at this time. */
export type StepRun = [messages: number, step: number, timeMs: number];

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
