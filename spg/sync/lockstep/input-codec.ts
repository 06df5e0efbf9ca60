// Encodes inputs for packets and for the input log. A frame is every player's input, end to end.
import { type InputSpec, legalInput } from '../../game/layout.js';
import { Origin } from '../../game/messages/frame.js';
import { PacketError, Reader, Writer } from '../../server/packets/bytes.js';

export interface PlayerInput {
  /** An `Origin`: whether the input is real, or which kind of stand-in it is. */
  origin: number;
  /** In the order of the layout's inputs. */
  values: readonly number[];
}

/** Each value has a code of two bits: its index in this list, or `FLOAT_FOLLOWS`. */
const COMMON_VALUES = [0, 1, -1];
const FLOAT_FOLLOWS = 3;
const ORIGINS: readonly number[] = [Origin.real, Origin.twinInput, Origin.repeated, Origin.neutral];

const CODE_BITS = 2;
const CODE_MASK = 0b11;
const CODES_PER_BYTE = 4;

const byteOf = (index: number): number => Math.floor(index / CODES_PER_BYTE);
const shiftOf = (index: number): number => CODE_BITS * (index % CODES_PER_BYTE);

function codeOf(value: number): number {
  const index = COMMON_VALUES.indexOf(value);
  return index < 0 ? FLOAT_FOLLOWS : index;
}

/** Writes each input as its origin, its packed codes, and then a float for each value that is not common. */
export function encodeInputs(inputs: readonly PlayerInput[]): Uint8Array {
  const writer = new Writer();
  for (const { origin, values } of inputs) {
    const codes = values.map(codeOf);
    const packed = new Uint8Array(Math.ceil(values.length / CODES_PER_BYTE));
    codes.forEach((code, at) => (packed[byteOf(at)]! |= code << shiftOf(at)));
    writer.number('Uint8', origin).bytes(packed);
    codes.forEach((code, at) => {
      if (code === FLOAT_FOLLOWS) writer.number('Float32', values[at]!);
    });
  }
  return writer.finish().slice();
}

/** Decodes `count` inputs, and makes every value legal. Throws a `PacketError` if the bytes are malformed. */
export function decodeInputs(bytes: Uint8Array, specs: readonly InputSpec[], count: number): PlayerInput[] {
  const reader = new Reader(bytes);
  const inputs: PlayerInput[] = [];
  while (inputs.length < count) {
    const origin = reader.number('Uint8');
    const packed = reader.bytes(Math.ceil(specs.length / CODES_PER_BYTE));
    if (!ORIGINS.includes(origin)) throw new PacketError(`${origin} is no origin of an input`);
    const values = specs.map((spec, at) => {
      const code = (packed[byteOf(at)]! >> shiftOf(at)) & CODE_MASK;
      const value = code === FLOAT_FOLLOWS ? reader.number('Float32') : COMMON_VALUES[code]!;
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
  let offset = 0;
  for (const input of inputs) {
    frame.set(input, offset);
    offset += input.length;
  }
  return frame;
}
