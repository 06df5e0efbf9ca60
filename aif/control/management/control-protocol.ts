import type { Socket } from 'node:net';
import { deserialize, serialize } from 'node:v8';
import { MAX_MESSAGE_BYTES } from '../../communication/bus/bus.js';

// A connection to a run's socket carries one call. A frame is its length and then a value in V8's form,
// which keeps typed arrays and 64-bit integers.

export const CHANNEL_VERSION = 1;

export interface ControlCall {
  version: number;
  method: string;
  args: unknown[];
}

/** A session's `result` says that it has begun. Then come its events, and at last `ended`. */
export type ControlReply =
  | { kind: 'result' | 'event' | 'ended'; value: unknown }
  | { kind: 'error'; message: string; isInputError: boolean };

const HEADER_BYTES = 4;
const MAX_FRAME_BYTES = 8 * MAX_MESSAGE_BYTES;

/** Resolves when the frame has left, or never will. */
export function sendFrame(socket: Socket, frame: ControlCall | ControlReply | 'stop'): Promise<void> {
  const body = serialize(frame);
  const header = Buffer.alloc(HEADER_BYTES);
  header.writeUInt32LE(body.length);
  return new Promise((resolve) => socket.write(Buffer.concat([header, body]), () => resolve()));
}

export async function* readFrames<Frame>(socket: Socket): AsyncGenerator<Frame, void> {
  let [chunks, held, needed] = [[] as Buffer[], 0, HEADER_BYTES];
  for await (const chunk of socket as AsyncIterable<Buffer>) {
    chunks.push(chunk);
    if ((held += chunk.length) < needed) continue;
    let bytes = Buffer.concat(chunks);
    for (;;) {
      needed = HEADER_BYTES + (bytes.length < HEADER_BYTES ? 0 : bytes.readUInt32LE());
      if (needed > MAX_FRAME_BYTES) throw new Error(`a frame is over ${MAX_FRAME_BYTES} bytes`);
      if (bytes.length < needed) break;
      yield deserialize(bytes.subarray(HEADER_BYTES, needed)) as Frame;
      bytes = bytes.subarray(needed);
    }
    [chunks, held] = [[bytes], bytes.length];
  }
}
