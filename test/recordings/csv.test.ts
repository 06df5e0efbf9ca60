import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { parseJson } from '../../aif/platform/json/parse.js';
import { readCsv } from '../../spg/recordings/csv/read-csv.js';
import { SEEDED } from '../support/files.js';

async function rowsOf(chunks, valueOf) {
  const rows = [];
  await readCsv('f.csv', chunks, { required: ['a', 'b'] }, (row) => () => rows.push(valueOf(row)));
  return rows;
}

test('cells and line numbers are exact, wherever the bytes are cut', async () => {
  const cell = fc.string({ unit: fc.constantFrom(...'aé語😀,;" \n'), maxLength: 4 });
  const encode = fc.constantFrom(
    (text) => Buffer.from(text),
    (text) => gzipSync(text),
    (text) => Buffer.from(`\uFEFF${text}`, 'utf16le'),
  );
  const check = async (cells, lineEnd, toBytes, size) => {
    let text = 'A "title\n\na,b\n';
    const expected = cells.map((value, at) => {
      const line = text.split('\n').length;
      text += `${at},${/[,"\n]/.test(value) ? `"${value.replaceAll('"', '""')}"` : value}\n`;
      return [line, String(at), value];
    });
    const bytes = toBytes(text.replaceAll('\n', lineEnd));
    const chunks = Array.from({ length: Math.ceil(bytes.length / size) }, (_, at) =>
      bytes.subarray(at * size, (at + 1) * size),
    );
    expect(await rowsOf(chunks, (row) => [row.line, ...row.cells])).toEqual(expected);
  };
  const cells = fc.array(cell, { size: 'medium' });
  const lineEnd = fc.constantFrom('\n', '\r\n', '\r');
  await fc.assert(fc.asyncProperty(cells, lineEnd, encode, fc.integer({ min: 1, max: 9 }), check), {
    ...SEEDED,
    numRuns: 100,
  });
});

test('a number is read as JavaScript reads it, with a point or a comma', async () => {
  const written = fc.oneof(
    fc.double({ noNaN: true, noDefaultInfinity: true }).map(String),
    fc.stringMatching(/^-?\d{1,10}(\.\d{1,10})?$/),
  );
  const check = async (numbers, mark) => {
    const text = ['a;b', ...numbers.map((number) => `0;${number.replace('.', mark)}`)].join('\n');
    const values = await rowsOf([Buffer.from(text)], (row) => row.number(row.column('b')));
    expect(values).toEqual(numbers.map((number) => Number(number) + 0));
  };
  await fc.assert(fc.asyncProperty(fc.array(written), fc.constantFrom('.', ','), check), SEEDED);
});

const NAMES = ['zoé', 'Søren', 'O’Neil', '€'];
const WINDOWS_NAMES = ['zo\xe9', 'S\xf8ren', 'O\x92Neil', '\x80'];
const ENCODINGS = [
  ['UTF-8', (wrap) => Buffer.from(wrap(NAMES))],
  ['UTF-8 with a mark', (wrap) => Buffer.from(`\uFEFF${wrap(NAMES)}`)],
  ['UTF-16', (wrap) => Buffer.from(`\uFEFF${wrap(NAMES)}`, 'utf16le')],
  ['big-endian UTF-16', (wrap) => Buffer.from(`\uFEFF${wrap(NAMES)}`, 'utf16le').swap16()],
  ['Windows-1252', (wrap) => Buffer.from(wrap(WINDOWS_NAMES), 'latin1')],
];

test.each(ENCODINGS)(
  '%s gives the same names in CSV and in JSON, however late they come',
  async (_, encode) => {
    const csv = encode(
      (names) => `a,b\n${'0,x\n'.repeat(40_000)}${names.map((name) => `0,${name}`).join('\n')}`,
    );
    expect((await rowsOf([csv], (row) => row.cells[1])).slice(-4)).toEqual(NAMES);
    expect(parseJson(encode(JSON.stringify)).value).toEqual(NAMES);
  },
);

test('files of two encodings that were joined keep their names', async () => {
  const joined = Buffer.concat([Buffer.from('a,b\nzoé,1\n'), Buffer.from('a,b\nzoé,2\n', 'latin1')]);
  expect(await rowsOf([joined], (row) => row.cells[0])).toEqual(['zoé', 'zoé']);
});

test.each([
  ['empty lines', '\n', '4000000 lines'],
  ['lines of spaces', `${' '.repeat(9999)}\n`, '100000000 characters'],
])('%s with no end are refused at the limit', async (_, line, limit) => {
  function* endless() {
    yield Buffer.from('a,b\n');
    for (const chunk = Buffer.from(line.repeat(60_000 / line.length)); ;) yield chunk;
  }
  await expect(rowsOf(endless(), () => 0)).rejects.toThrow(`the blank lines are past the limit of ${limit}`);
});

test('a bad row is refused before the rest of the file is read', async () => {
  function* endless() {
    yield Buffer.from('a,b\n');
    for (;;) yield Buffer.from('1,2,3\n');
  }
  await expect(rowsOf(endless(), () => 0)).rejects.toThrow('f.csv: line 2: has 3 cells for 2 columns');
});
