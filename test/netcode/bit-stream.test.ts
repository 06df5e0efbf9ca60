import fc from 'fast-check';
import { BitReader, BitWriter, MAX_CODED, PacketError } from '../../netcode/bit-stream.js';
import { SEEDED } from '../support/files.js';

const signed = fc.oneof(
  fc.integer({ min: -3, max: 3 }),
  fc.integer(),
  fc.integer({ min: 1 - MAX_CODED, max: MAX_CODED - 1 }),
);
const item = fc.oneof(
  fc.record({ group: fc.array(signed, { minLength: 1, maxLength: 12 }) }),
  fc.record({ unsigned: signed.map(Math.abs), order: fc.nat(40) }),
  fc.record({ bits: fc.nat(4095), count: fc.integer({ min: 12, max: 48 }) }),
);
const items = fc.array(item, { minLength: 1, maxLength: 8 });

function written(list) {
  const writer = new BitWriter();
  for (const each of list) {
    if (each.group) writer.group(each.group);
    else if (each.count) writer.bits(each.bits, each.count);
    else writer.unsigned(each.unsigned, each.order);
  }
  return writer.bytes;
}

function read(bytes, list) {
  const reader = new BitReader(Uint8Array.from(bytes));
  const values = list.map((each) => {
    if (each.group) return reader.group(each.group.length);
    return each.count ? reader.bits(each.count) : reader.unsigned(each.order);
  });
  reader.end();
  return values;
}

test('reads back what was written', () => {
  fc.assert(
    fc.property(items, (list) => {
      expect(read(written(list), list)).toEqual(list.map((each) => each.group ?? each.bits ?? each.unsigned));
    }),
    SEEDED,
  );
});

test('refuses bytes that are cut short or go on', () => {
  fc.assert(
    fc.property(items, fc.nat(), fc.nat(255), (list, cut, extra) => {
      const bytes = written(list);
      expect(() => read(bytes.slice(0, cut % bytes.length), list)).toThrow(PacketError);
      expect(() => read([...bytes, extra], list)).toThrow(PacketError);
    }),
    SEEDED,
  );
});

test('writes the exponential Golomb code', () => {
  const list = [0, 1, 2, 3, 6].map((unsigned) => ({ unsigned, order: 0 }));
  expect(written(list)).toEqual([0b1_010_011_0, 0b0100_0011, 0b1_0000000]);
});

test('refuses an endless number, and writes none that it could not read', () => {
  expect(() => new BitReader(new Uint8Array(100)).unsigned()).toThrow('too large');
  for (const value of [NaN, Infinity, 0.5, 2 ** 60])
    expect(() => new BitWriter().group([1, value])).toThrow(RangeError);
});
