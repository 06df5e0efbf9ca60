import type { Socket } from 'node:net';
import { deserialize, serialize } from 'node:v8';
import { MAX_MESSAGE_BYTES } from '../../communication/bus/bus.js';

// The protocol of a run's control socket. One connection carries one call. A frame is a 32-bit length and
// then a value in V8's serialisation, which preserves typed arrays and 64-bit integers.

export const CHANNEL_VERSION = 1;

export interface ControlCall {
  version: number;
  method: string;
  args: unknown[];
}

/**
 * A plain call gets one `result`. For a session, `result` says that it has begun, and its events and `ended`
 * follow.
 */
export type ControlReply =
  | { kind: 'result' | 'event' | 'ended'; value: unknown }
  | { kind: 'error'; message: string; isInputError: boolean };

const HEADER_BYTES = 4;
const MAX_FRAME_BYTES = 8 * MAX_MESSAGE_BYTES;

/** Resolves when the frame has been written, or when writing has failed. */
export function sendFrame(socket: Socket, frame: ControlCall | ControlReply | 'stop'): Promise<void> {
  const body = serialize(frame);
  const header = Buffer.alloc(HEADER_BYTES);
  header.writeUInt32LE(body.length);
  return new Promise((resolve) => socket.write(Buffer.concat([header, body]), () => resolve()));
}

export async function* readFrames<Value>(socket: Socket): AsyncGenerator<Value, void> {
  let chunks: Buffer[] = [];
  let bufferedBytes = 0;
  let neededBytes = HEADER_BYTES;
  for await (const chunk of socket as AsyncIterable<Buffer>) {
    chunks.push(chunk);
    bufferedBytes += chunk.length;
    // Joining at every chunk would copy a large frame many times.
    if (bufferedBytes < neededBytes) continue;
    let bytes = Buffer.concat(chunks);
    for (;;) {
      neededBytes = HEADER_BYTES + (bytes.length < HEADER_BYTES ? 0 : bytes.readUInt32LE());
      if (neededBytes > MAX_FRAME_BYTES) throw new Error(`a frame is over ${MAX_FRAME_BYTES} bytes`);
      if (bytes.length < neededBytes) break;
      yield deserialize(bytes.subarray(HEADER_BYTES, neededBytes)) as Value;
      bytes = bytes.subarray(neededBytes);
    }
    chunks = [bytes];
    bufferedBytes = bytes.length;
  }
}
