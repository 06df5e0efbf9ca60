import { Readable } from 'node:stream';
import fc from 'fast-check';
import { compileCodec } from '../../aif/communication/codec/codec.js';
import { parseType } from '../../aif/communication/codec/type-grammar.js';
import { parseExactly, printMessage, printState, readMessage } from '../../aif/execution/stdio/json-form.js';
import { readLines } from '../../aif/execution/stdio/lines.js';
import { SEEDED } from '../support/files.js';
import { anyType, text, valueOf } from '../support/wire-types.js';

/** What a reader gets when a program sends this JSON. */
function received(type, json) {
  const codec = compileCodec(type);
  return codec.decode(codec.encode(readMessage(type, parseExactly(json))));
}

describe('the JSON form', () => {
  test('is strict JSON, and gives back every message', () => {
    const cases = anyType.chain((type) => fc.tuple(fc.constant(type), valueOf(type)));
    const check = ([type, value]) => {
      const json = printMessage(type, value);
      expect(() => JSON.parse(json)).not.toThrow();
      expect(received(type, json)).toEqual(value);
    };
    fc.assert(fc.property(cases, check), SEEDED);
  });

  test.each([
    [
      'float64[]',
      '[NaN, -Infinity, "Infinity", -0.0, 1, 1e21]',
      '["NaN","-Infinity","Infinity",-0.0,1.0,1e+21]',
    ],
    ['float32', '0.1', '0.10000000149011612'],
    [
      'uint64[]',
      '[18446744073709551615, "9007199254740993", 3.0]',
      '[18446744073709551615,9007199254740993,3]',
    ],
    ['{int8 n | string s}', '{"s": "NaN \\" 12345678901234567890"}', '{"s":"NaN \\" 12345678901234567890"}'],
  ])('of %s reads %s', (grammar, given, written) => {
    const type = parseType(grammar);
    expect(printMessage(type, received(type, given))).toBe(written);
  });

  test.each([
    ['string', 'NaN'],
    ['float32', '"1.5"'],
    ['int32', '12345678901234567890'],
    ['uint64', '18446744073709551616'],
    ['{int8 a}', '[1]'],
  ])('of %s refuses %s', (grammar, given) =>
    expect(() => received(parseType(grammar), given)).toThrow('expected'),
  );

  test('gives back any state', () => {
    const state = fc.record(
      {
        json: fc.jsonValue(),
        float: fc.double({ min: -1e15, max: 1e15 }),
        big: fc.bigInt({ min: 2n ** 53n }),
      },
      { noNullPrototype: true },
    );
    const loosely = (value) =>
      JSON.stringify(value, (_, item) => (typeof item === 'bigint' ? Number(item) : item));
    const check = (value) => {
      const back = parseExactly(printState(value));
      expect([loosely(back.json), back.float, back.big]).toEqual([
        loosely(value.json),
        value.float,
        value.big,
      ]);
    };
    fc.assert(fc.property(state, check), SEEDED);
    expect(printState({ a: new Map([['k', new Int8Array([1])]]), b: undefined })).toBe(
      '{"a":[["k",[1]]],"b":null}',
    );
  });
});

describe('lines', () => {
  async function linesOf(chunks, maxBytes) {
    const lines = [];
    for await (const line of readLines(Readable.from(chunks), maxBytes)) lines.push(line);
    return lines;
  }

  test('are the same however the bytes are split, with CRLF and a byte-order mark too', async () => {
    const line = text.map((given) => `<${given}>`.replace(/[\r\n]/g, ''));
    const check = async (lines, ending, size) => {
      const bytes = Buffer.from(`\uFEFF${lines.join(ending)}`);
      const chunks = [];
      for (let at = 0; at < bytes.length; at += size) chunks.push(bytes.subarray(at, at + size));
      expect((await linesOf(chunks, 10_000)).map((each) => each.text)).toEqual(lines);
    };
    const parts = [
      fc.array(line, { minLength: 1 }),
      fc.constantFrom('\n', '\r\n'),
      fc.integer({ min: 1, max: 50 }),
    ];
    await fc.assert(fc.asyncProperty(...parts, check), SEEDED);
  });

  test('are cut at the limit, and the next is whole', async () => {
    const chunks = ['abcd\nabc', 'defg', 'hij\nk'].map((chunk) => Buffer.from(chunk));
    expect(await linesOf(chunks, 4)).toEqual([
      { text: 'abcd', isCut: false },
      { text: 'abcd', isCut: true },
      { text: 'k', isCut: false },
    ]);
  });
});
