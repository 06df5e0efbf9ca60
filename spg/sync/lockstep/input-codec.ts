// Inputs as they travel and as they are logged. A frame is one for each player, end to end.
import { type InputSpec, legalInput } from '../../game/layout.js';
import { Origin } from '../../game/messages/frame.js';
import { PacketError, Reader, Writer } from '../../server/packets/bytes.js';

export interface PlayerInput {
  origin: number;
  /** In the layout's order. */
  values: readonly number[];
}

/** Each value takes two bits. They name one of these, or say that a float follows. */
const COMMON_VALUES = [0, 1, -1];
const FLOAT_FOLLOWS = 3;
const ORIGINS: readonly number[] = [Origin.real, Origin.twinInput, Origin.repeated, Origin.neutral];

export function encodeInputs(inputs: readonly PlayerInput[]): Uint8Array {
  const writer = new Writer();
  for (const { origin, values } of inputs) {
    const codes = values.map((value) => COMMON_VALUES.indexOf(value) & FLOAT_FOLLOWS);
    const packed = new Uint8Array(Math.ceil(values.length / 4));
    codes.forEach((code, at) => (packed[at >> 2]! |= code << (2 * (at & 3))));
    writer.number('Uint8', origin).bytes(packed);
    codes.forEach((code, at) => code === FLOAT_FOLLOWS && writer.number('Float32', values[at]!));
  }
  return writer.finish().slice();
}

/** Every value comes out legal, whatever was sent. */
export function decodeInputs(bytes: Uint8Array, specs: readonly InputSpec[], count: number): PlayerInput[] {
  const reader = new Reader(bytes);
  const inputs: PlayerInput[] = [];
  while (inputs.length < count) {
    const [origin, packed] = [reader.number('Uint8'), reader.bytes(Math.ceil(specs.length / 4))];
    if (!ORIGINS.includes(origin)) throw new PacketError(`${origin} is no origin of an input`);
    const values = specs.map((spec, at) => {
      const value =
        COMMON_VALUES[(packed[at >> 2]! >> (2 * (at & 3))) & FLOAT_FOLLOWS] ?? reader.number('Float32');
      return Number.isNaN(value) ? spec.neutral : legalInput(spec, value);
    });
    inputs.push({ origin, values });
  }
  reader.end();
  return inputs;
}

export function encodeOwnInput(values: readonly number[]): Uint8Array {
  return encodeInputs([{ origin: Origin.real, values }]);
}

export function joinInputs(inputs: readonly Uint8Array[]): Uint8Array {
  const frame = new Uint8Array(inputs.reduce((sum, { length }) => sum + length, 0));
  inputs.reduce((offset, input) => (frame.set(input, offset), offset + input.length), 0);
  return frame;
}
