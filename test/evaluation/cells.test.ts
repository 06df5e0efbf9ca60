import fc from 'fast-check';
import Papa from 'papaparse';
import { aheadsInTicks } from '../../spg/evaluation/gap-lengths.js';
import { numberCell, PredictionCsv, textCell } from '../../spg/evaluation/prediction-csv.js';
import { SEEDED } from '../support/files.js';

const parse = (text) => Papa.parse(text, { delimiter: ',', newline: '\n' }).data;

describe('--ahead', () => {
  test('takes ticks and times, and gives each length once, rising', () => {
    expect(aheadsInTicks(['12', 6, '200ms', '0.5 s', '1MS', '110ms'], 60)).toEqual([1, 6, 7, 12, 30]);
  });

  test.each(['', '0', '-1', '1.5', '0ms', 'soon', '6;12', '1e3', '1000001'])('refuses "%s"', (text) => {
    expect(() => aheadsInTicks([text], 60)).toThrow(`--ahead: "${text}" is no gap length. Give whole ticks`);
  });

  test('refuses more than 64 lengths', () => {
    expect(() => aheadsInTicks(new Array(65).fill(1), 60)).toThrow('Give from 1 to 64');
  });

  test('gives whole ticks or an InputError, whatever the text', () => {
    const text = fc.string({ unit: fc.constantFrom(...'0123456789.-e ms') });
    fc.assert(
      fc.property(text, fc.integer({ min: 1, max: 1000 }), (ahead, tickRate) => {
        let ticks;
        try {
          [ticks] = aheadsInTicks([ahead], tickRate);
        } catch (error) {
          expect(error.name).toBe('InputError');
          return;
        }
        expect(ticks % 1).toBe(0);
        expect(ticks).toBeGreaterThanOrEqual(1);
      }),
      SEEDED,
    );
  });
});

describe("a prediction's cells", () => {
  test.each(['p1', '-1', '+2.5', '-1e3', '-', '007', 'a-b', 'a=b', 'Zoë', 'two words'])(
    'keep the name %s',
    (name) => {
      expect(textCell(name)).toBe(name);
    },
  );

  test.each(['=1+1', '+SUM(A1)', '-2+3', '@cmd', '\t=1', ' =1', '＝1', '=A1&","'])(
    'keep %j from running',
    (name) => {
      expect(parse(textCell(name))).toEqual([[`'${name}`]]);
    },
  );

  test('read back as the name that they hold', () => {
    const names = fc.string({ unit: fc.constantFrom(...'ab ,;"\'\n\r\t=-é'), minLength: 1 });
    fc.assert(
      fc.property(names, (name) => {
        const [[read]] = parse(`${textCell(name)},1\n`);
        expect(/^\s*[=-]/.test(name) ? [name, `'${name}`] : [name]).toContain(read);
      }),
      SEEDED,
    );
  });

  test('are as exact far from zero as near it, with no digits of noise', () => {
    const values = [0.1 + 0.2, -0, 12, Math.fround(0.3), 3e7 + 9.751, 2 ** 53 - 1, 1.5e-9, NaN, undefined];
    expect(values.map(numberCell).join()).toBe('0.3,0,12,0.3,30000009.751,9007199254740991,1.5e-9,,');
    fc.assert(
      fc.property(fc.integer({ min: -4e7, max: 4e7 }), fc.nat(999_999), (whole, part) => {
        const value = whole + part / 999_983;
        expect(Math.abs(Number(numberCell(value)) - value)).toBeLessThan(6e-8);
        expect(numberCell(value).length).toBeLessThanOrEqual(18);
      }),
      SEEDED,
    );
  });

  test('read back as the same float32', () => {
    fc.assert(
      fc.property(fc.float({ noNaN: true, noDefaultInfinity: true }), (value) => {
        expect(Math.fround(Number(numberCell(value)))).toBe(value + 0);
      }),
      { ...SEEDED, numRuns: 500 },
    );
  });

  test('have a header with no name twice', () => {
    const csv = new PredictionCsv({ positions: ['x'], others: ['radius'] }, true);
    expect(csv.header()).toBe('match,player,tick,ahead,x,twin_radius,radius\n');
  });
});
