import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { readCsv } from '../../spg/recordings/csv.js';
import { SEEDED } from '../support/files.js';

async function rowsOf(chunks, take) {
  const rows = [];
  await readCsv('f.csv', chunks, { required: ['a', 'b'] }, (row) => () => rows.push(take(row)));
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
  const [cells, lineEnd] = [fc.array(cell, { size: 'medium' }), fc.constantFrom('\n', '\r\n', '\r')];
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

test('a bad row is refused before the rest of the file is asked for', async () => {
  function* endless() {
    yield Buffer.from('a,b\n');
    for (;;) yield Buffer.from('1,2,3\n');
  }
  await expect(rowsOf(endless(), () => 0)).rejects.toThrow('f.csv: line 2: has 3 cells for 2 columns');
});
