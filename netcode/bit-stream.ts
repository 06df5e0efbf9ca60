// Writes and reads whole numbers bit by bit, in exponential Golomb codes, which spend few bits on small numbers.

const MAX_BITS = 52;
const POWERS_OF_TWO = Array.from({ length: MAX_BITS + 1 }, (_, bits) => Number(1n << BigInt(bits)));
/** Every coded number is smaller than this, so that all arithmetic on it is exact. */
export const MAX_CODED = POWERS_OF_TWO[48]!;
/** The order of the code in which a group states its own order. */
const GROUP_HEADER_ORDER = 1;

/** Bytes that no writer would have produced. */
export class PacketError extends Error {
  override readonly name = 'PacketError';
}

function bitLength(value: number): number {
  return value < 0x1_0000_0000 ? 32 - Math.clz32(value) : 64 - Math.clz32(value / 0x1_0000_0000);
}

function codeLength(value: number, order: number): number {
  return 2 * bitLength(value + POWERS_OF_TWO[order]!) - order - 1;
}

/** Numbers 0, 1, -1, 2, -2 and so on as 0, 1, 2, 3, 4. */
function zigzag(value: number): number {
  return value > 0 ? 2 * value - 1 : -2 * value;
}

/** Lowers the order from one that fits the largest value, until the code grows again. */
function shortOrder(values: number[]): number {
  let largest = 0;
  for (const value of values) largest = Math.max(largest, value);
  let best = 0;
  let fewestBits = Infinity;
  for (let order = bitLength(Math.min(largest, MAX_CODED)); order >= 0; order--) {
    let bits = codeLength(order, GROUP_HEADER_ORDER);
    for (const value of values) bits += codeLength(value, order);
    if (bits > fewestBits + 1) break;
    if (bits > fewestBits) continue;
    best = order;
    fewestBits = bits;
  }
  return best;
}

export class BitWriter {
  /** The last byte is padded with zeros. */
  readonly bytes: number[] = [];
  private freeBits = 0;

  /** Writes a number in exactly `count` bits, the highest first. */
  bits(value: number, count: number): void {
    const { bytes } = this;
    for (let left = count; left > 0;) {
      if (this.freeBits === 0) {
        bytes.push(0);
        this.freeBits = 8;
      }
      const taken = Math.min(left, this.freeBits);
      left -= taken;
      this.freeBits -= taken;
      bytes[bytes.length - 1]! |= ((value / POWERS_OF_TWO[left]!) & ((1 << taken) - 1)) << this.freeBits;
    }
  }

  /** Writes a number from 0 up. Those below `2 ** order` take `order + 1` bits, and each doubling takes two more. */
  unsigned(value: number, order = 0): void {
    if (!(Number.isInteger(value) && value >= 0 && value < 2 * MAX_CODED))
      throw new RangeError(`${value} cannot be coded: it must be a whole number, and small enough`);
    const shifted = value + POWERS_OF_TWO[order]!;
    const length = bitLength(shifted);
    this.bits(0, length - order - 1);
    this.bits(shifted, length);
  }

  /** Writes signed numbers of a like size, in an order of code that suits them. Their count is not written. */
  group(values: number[]): void {
    if (values.length === 0) return;
    if (!values.every(Number.isInteger))
      throw new RangeError(`${values.join()} cannot be coded: they must be whole numbers`);
    const unsigned = values.map(zigzag);
    const order = shortOrder(unsigned);
    this.unsigned(order, GROUP_HEADER_ORDER);
    for (const value of unsigned) this.unsigned(value, order);
  }
}

/** Reads what a `BitWriter` wrote. It throws a `PacketError` on anything else. */
export class BitReader {
  private bitsRead = 0;

  /** It reads only the first `length` bytes. */
  constructor(
    private readonly bytes: Uint8Array,
    private readonly length = bytes.length,
  ) {}

  bits(count: number): number {
    if (this.bitsRead + count > 8 * this.length) throw new PacketError('the packet is cut short');
    let value = 0;
    for (const end = this.bitsRead + count; this.bitsRead < end; this.bitsRead++)
      value = 2 * value + ((this.bytes[this.bitsRead >> 3]! >> (7 - (this.bitsRead & 7))) & 1);
    return value;
  }

  unsigned(order = 0): number {
    let length = order;
    while (length < MAX_BITS && this.bits(1) === 0) length++;
    if (length >= MAX_BITS) throw new PacketError('the packet holds a number that is too large');
    return POWERS_OF_TWO[length]! + this.bits(length) - POWERS_OF_TWO[order]!;
  }

  group(count: number): number[] {
    const values: number[] = [];
    const order = count > 0 ? this.unsigned(GROUP_HEADER_ORDER) : 0;
    while (values.length < count) {
      const value = this.unsigned(order);
      values.push(value % 2 === 1 ? (value + 1) / 2 : 0 - value / 2);
    }
    return values;
  }

  /** Checks that only the padding of the last byte is left. */
  end(): void {
    const left = 8 * this.length - this.bitsRead;
    if (left >= 8 || this.bits(left) !== 0) throw new PacketError('the packet goes on past its end');
  }
}
