import fc from 'fast-check';
import { BusReassembler, splitIntoFragments } from '../../aif/communication/bus/fragments.js';
import { coversKey, keyedSubject, Subjects } from '../../aif/communication/bus/subjects.js';
import { compileCodec } from '../../aif/communication/codec/codec.js';
import { parseType } from '../../aif/communication/codec/type-grammar.js';
import { formatType } from '../../aif/communication/codec/wire-type.js';
import { decodeEnvelope, encodeEnvelope } from '../../aif/communication/links/envelope.js';
import { SEEDED } from '../support/files.js';
import { anyType, text, valueOf } from '../support/wire-types.js';

const codecOf = (grammar) => compileCodec(parseType(grammar));

function expectResultOrError(action, expected, errorName) {
  let result;
  try {
    result = action();
  } catch (error) {
    expect(error).toMatchObject({ name: errorName });
    return;
  }
  expect(result).toEqual(expected);
}

describe('the type grammar', () => {
  test('reads back any type that it prints', () => {
    fc.assert(
      fc.property(anyType, (type) => expect(parseType(formatType(type))).toEqual(type)),
      SEEDED,
    );
  });

  test.each([
    ['byte[] data', 'uint8[]'],
    ['{ int32 tick ; float32 [ ] x ; } frame;', '{int32 tick; float32[] x}'],
    ['{int8|string}', '{int8 _0 | string _1}'],
  ])('reads %s', (given, canonical) => expect(formatType(parseType(given))).toBe(canonical));

  test.each([
    ['flaot32', 'Did you mean "float32"?'],
    ['{int32 a; int32 a}', '"a" appears twice'],
    ['{int32 a; int8 b | int8 c}', 'expected ";" or "}" at character 18'],
    ['int8[4]', 'no fixed length'],
    ['{}', 'expected a type at character 2'],
    ['{int8 __proto__}', 'cannot name a field'],
    ['{'.repeat(100_000), 'deeper than 32'],
    [`int8${'[]'.repeat(33)}`, 'deeper than 32'],
  ])('explains why it refuses case %#', (given, message) => expect(() => parseType(given)).toThrow(message));

  test('gives only its own errors for any text', () => {
    const randomTokens = fc
      .array(fc.constantFrom(...'{ } ; | [ ] int8 string x é 1'.split(' ')))
      .map((tokens) => tokens.join(' '));
    const parsesOrRefuses = (given) =>
      expectResultOrError(() => parseType(given).kind, expect.any(String), 'InputError');
    fc.assert(fc.property(randomTokens, parsesOrRefuses), SEEDED);
  });
});

describe('the codec', () => {
  const typed = anyType.chain((type) => fc.tuple(fc.constant(type), valueOf(type)));

  test('returns any value of any type, at any alignment', () => {
    const roundTrip = ([type, value], shift) => {
      const codec = compileCodec(type);
      const bytes = Buffer.concat([Buffer.alloc(shift), codec.encode(value)]).subarray(shift);
      expect(codec.decode(bytes)).toEqual(value);
    };
    fc.assert(fc.property(typed, fc.nat(7), roundTrip), SEEDED);
  });

  test('refuses every message that is cut short or has bytes to spare', () => {
    const refuses = ([type, value], at) => {
      const codec = compileCodec(type);
      const bytes = codec.encode(value);
      expect(() => codec.decode(bytes.subarray(0, at % bytes.length))).toThrow(/needs|too short/);
      expect(() => codec.decode(Buffer.concat([bytes, Buffer.of(0)]))).toThrow('1 bytes left over');
    };
    fc.assert(fc.property(typed, fc.nat(), refuses), SEEDED);
  });

  test('gives a value or a DecodeError for any bytes', () => {
    const survives = (type, bytes) =>
      expectResultOrError(() => compileCodec(type).decode(bytes), expect.anything(), 'DecodeError');
    fc.assert(fc.property(anyType, fc.uint8Array({ maxLength: 40 }), survives), SEEDED);
  });

  test('writes the documented bytes', () => {
    const bytes = codecOf('{int8 a; string s; float32[] x; {boolean b | int16 n} v}').encode({
      a: -1,
      s: 'é',
      x: [1],
      v: { n: 2 },
    });
    expect(Buffer.from(bytes).toString('hex')).toBe(
      'ff' + '02000000c3a9' + '01000000' + '00' + '0000803f' + '01000000' + '0200',
    );
  });

  test('reads numeric arrays as views over the message', () => {
    const codec = codecOf('{int8 flag; float64[] x}');
    const bytes = codec.encode({ flag: 1, x: Float64Array.of(1, 2) });
    const { x } = codec.decode(bytes);
    bytes.fill(0, 8);
    expect([...x]).toEqual([0, 0]);
  });

  test.each([
    [
      { rows: [{ n: 1 }, { n: 256 }] },
      'message.rows[1].n: expected a whole number from 0 to 255, but got 256',
    ],
    [{ rows: [{ n: 1.5 }] }, 'but got 1.5'],
    [{ rows: [{}] }, 'message.rows[0].n: expected a whole number from 0 to 255, but got undefined'],
    [{ rows: 'x' }, "message.rows: expected an array, but got 'x'"],
    [null, 'message: expected an object, but got null'],
  ])('names the place of a wrong value %#', (value, message) => {
    expect(() => codecOf('{{uint8 n}[] rows}').encode(value)).toThrow(message);
  });

  test('checks a JSON Schema type both ways', () => {
    const codec = compileCodec({
      kind: 'json',
      schema: { type: 'object', properties: { n: { type: 'number' } } },
    });
    expect(Buffer.from(codec.encode({ n: 1 })).toString()).toBe('{"n":1}');
    expect(() => codec.encode({ n: NaN })).toThrow('message.n: must be a number, but is null');
    expect(() => codec.decode(Buffer.from('{"n":"x"}'))).toThrow('breaks its schema at "n"');
  });
});

describe('the envelope', () => {
  const count = fc.maxSafeNat();
  const envelopes = fc.record({
    sender: fc.nat(0xffff),
    incarnation: fc.nat(),
    sequence: count,
    timeMs: fc.double({ noNaN: true }),
    step: count,
    key: text,
    cause: fc.record({ source: fc.integer(), sequence: count, index: fc.nat() }),
    addressees: fc.array(fc.record({ link: fc.nat(), sequence: count })),
  });

  test('returns its fields, and the payload on an 8-byte boundary', () => {
    const roundTrip = (envelope, payload) => {
      const decoded = decodeEnvelope(encodeEnvelope(envelope, payload));
      expect(decoded).toEqual({ envelope, payload });
      expect(decoded.payload.byteOffset % 8).toBe(0);
    };
    fc.assert(fc.property(envelopes, fc.uint8Array(), roundTrip), SEEDED);
  });

  test('refuses another version', () => {
    expect(() => decodeEnvelope(Buffer.alloc(64).fill(2, 0, 1))).toThrow('version 2');
  });
});

describe('subjects', () => {
  test('keep any name one plain token, distinct from every other', () => {
    const subjects = new Subjects('run');
    const name = fc.string({ unit: fc.constantFrom(...'a.*> _%2eé\n'), minLength: 1 });
    const distinct = (a, b) => {
      expect(subjects.port(a, b)).toMatch(/^aif\.run(\.[A-Za-z0-9%-]+){2}$/);
      if (a === b) expect(subjects.port(a, 'p')).toBe(subjects.port(b, 'p'));
      else expect(subjects.port(a, 'p')).not.toBe(subjects.port(b, 'p'));
    };
    fc.assert(fc.property(name, name, distinct), SEEDED);
  });

  test('are run, AIM, port, then key', () => {
    expect(keyedSubject(new Subjects('r1').port('Peer', 'Out'), '0/3')).toBe('aif.r1.Peer.Out.0.3');
    const prefixes = ['', '0', '0/3', '0/31', '1'];
    expect(prefixes.filter((prefix) => coversKey(prefix, '0/31/2'))).toEqual(['', '0', '0/31']);
  });
});

test('fragments are reassembled, and a message with one missing is dropped', () => {
  const check = (bytes, size, lost) => {
    const reassembler = new BusReassembler();
    const fragments = [...splitIntoFragments(bytes, size)];
    const broken = fragments.toSpliced(lost % fragments.length, 1);
    const joined = [...broken, ...splitIntoFragments(bytes, size)].flatMap(
      (fragment) => reassembler.add(fragment) ?? [],
    );
    expect(joined.map((whole) => [...whole])).toEqual([[...bytes]]);
  };
  fc.assert(
    fc.property(
      fc.uint8Array({ minLength: 1, maxLength: 60 }),
      fc.integer({ min: 1, max: 9 }),
      fc.nat(),
      check,
    ),
    SEEDED,
  );
});
