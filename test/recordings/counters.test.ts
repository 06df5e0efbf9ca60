import fc from 'fast-check';
import { createRandom, shuffled } from '../../netcode/random.js';
import { recordingInfo } from '../../spg/recordings/info.js';
import { folderWith, SEEDED } from '../support/files.js';
import { byPlayer, csvOf, POSITION, readAll, sortedByPlayer, walk } from './support.js';

const LAYOUT = { tickRate: 20, state: { x: { kind: 'position' }, z: { kind: 'position' } } };
const COLUMNS = { player: ({ player }) => player, tick: ({ tick }) => tick, ...POSITION };
const ROWS = walk({ ticks: 600 });

const folderOf = (rows, columns = COLUMNS, layout = LAYOUT) =>
  folderWith({ 'recording.json': layout, 'm.csv': csvOf(rows, columns) });
const withCounter = (rows, from, modulus = Infinity, lowest = 0) =>
  rows.map((row) => ({ ...row, tick: ((from + row.tick - lowest) % modulus) + lowest }));
const outline = ({ tracks }) =>
  tracks.map(({ match, player, ticks }) => [match, player, ticks[0], ticks.length].join(' '));

test('a wrap of 16 bits leaves 30 seconds of play as 30 seconds', async () => {
  const info = await recordingInfo(folderOf(withCounter(walk({ players: 1, ticks: 600 }), 65_236, 2 ** 16)));
  expect(info).toMatchObject({ matches: 1, rows: 600, playerMinutes: 0.5 });
});

test.each([
  ['8 bits', 200, 2 ** 8, 0],
  ['signed 8 bits', 100, 2 ** 8, -128],
  ['16 bits', 65_236, 2 ** 16, 0],
  ['signed 16 bits', 32_500, 2 ** 16, -32_768],
  ['32 bits', 2 ** 32 - 10, 2 ** 32, 0],
  ['signed 32 bits', 2 ** 31 - 590, 2 ** 32, -(2 ** 31)],
  ['1000', 700, 1000, 0],
  ['173', 0, 173, 0],
  ['777, begun midway', 500, 777, 0],
])('a counter of %s is unwrapped, in any usual order of rows', async (_, from, modulus, lowest) => {
  const wrapped = withCounter(ROWS, from, modulus, lowest);
  for (const rows of [wrapped, sortedByPlayer(wrapped), wrapped.toReversed()]) {
    const { tracks, warnings } = await readAll(folderOf(rows));
    expect(tracks.map(({ ticks, x }) => [ticks, x])).toEqual(
      byPlayer(ROWS, 'x').map((x) => [x.map((_, at) => from + at), x]),
    );
    expect(warnings).toEqual([expect.stringContaining('the clock wraps round in match "m"')]);
  }
});

test('players who join, leave and come back keep to the one clock of their match', async () => {
  const absence = fc.tuple(fc.nat(599), fc.nat(599));
  const check = async (first, second, from, modulus) => {
    const isAway = (tick, [a, b]) => tick >= Math.min(a, b) && tick < Math.max(a, b);
    const rows = ROWS.filter(({ player, tick }) => !isAway(tick, [[0, 0], [0, first[0]], second][player]));
    const start = modulus - from;
    const { tracks } = await readAll(folderOf(withCounter(rows, start, modulus)));
    expect(tracks.map(({ ticks }) => ticks.map((tick) => tick - start))).toEqual(byPlayer(rows, 'tick'));
  };
  const from = fc.integer({ min: 1, max: 250 });
  const modulus = fc.constantFrom(2 ** 8, 2 ** 16);
  await fc.assert(fc.asyncProperty(absence, absence, from, modulus, check), { ...SEEDED, numRuns: 40 });
});

test('a wrap is found after a sort, in a file for each player, past a late row, and in a copy', async () => {
  const rows = ROWS.filter(({ player, tick }) => player !== 1 || tick >= 400);
  const wrapped = withCounter(rows, 65_236, 2 ** 16);
  const late = wrapped.findIndex(({ tick }) => tick === 65_535);
  const named = { match: () => 'm', ...COLUMNS };
  const folders = [
    folderOf(wrapped.toSorted((a, b) => a.tick - b.tick)),
    folderOf(shuffled(wrapped, createRandom(1))),
    folderOf(wrapped.toSpliced(late, 1).toSpliced(late + 6, 0, wrapped[late])),
    folderWith({ 'recording.json': LAYOUT, 'a.csv': csvOf(wrapped, named), 'b.csv': csvOf(wrapped, named) }),
    folderWith({
      'recording.json': LAYOUT,
      ...Object.fromEntries(
        [1, 0, 2].map((player, at) => [
          `${at}.csv`,
          csvOf(
            wrapped.filter((row) => row.player === player),
            named,
          ),
        ]),
      ),
    }),
  ];
  for (const folder of folders)
    expect((await readAll(folder)).tracks.map(({ ticks }) => ticks.map((tick) => tick - 65_236))).toEqual(
      byPlayer(rows, 'tick'),
    );
});

test.each([
  ['milliseconds in 16 bits', 'ms', ({ tick }) => (50_000 + tick * 50) % 2 ** 16],
  ['the time of day', 's', ({ tick }) => new Date(86_390_000 + tick * 50).toISOString().slice(11, 23)],
  ['mm:ss past the hour', 's', ({ tick }) => new Date(3_590_000 + tick * 50).toISOString().slice(14, 23)],
])('%s is unwrapped too', async (_, timeUnit, time) => {
  const layout = { ...LAYOUT, mapping: { time: 'time', timeUnit } };
  const { tracks } = await readAll(folderOf(ROWS, { player: COLUMNS.player, time, ...POSITION }, layout));
  expect(tracks.map(({ ticks }) => ticks.map((tick) => tick - ticks[0]))).toEqual(byPlayer(ROWS, 'tick'));
});

describe('a counter that restarts', () => {
  const round = (seed, ticks, players = 2) => walk({ seed, ticks, players });

  test.each([
    ['rounds of one length', [100, 100, 100]],
    ['a round as long as a counter', [256, 40]],
    ['a round of 1000 ticks', [1000, 300]],
    ['a short last round', [400, 5]],
  ])('begins a match, after %s', async (_, lengths) => {
    const rounds = lengths.map((ticks, at) => round(at + 1, ticks));
    const expected = lengths.flatMap((ticks, at) =>
      [0, 1].map((player) => `${at ? `m#${at + 1}` : 'm'} ${player} 0 ${ticks}`),
    );
    for (const rows of [
      rounds.flat(),
      sortedByPlayer(rounds.flat()),
      rounds.flatMap(sortedByPlayer),
      rounds.flat().toReversed(),
    ]) {
      const read = await readAll(folderOf(rows));
      expect(outline(read)).toEqual(expected);
      expect(read.tracks.map(({ x }) => x)).toEqual(rounds.flatMap((own) => byPlayer(own, 'x')));
    }
  });

  test('is found where the log began midway, and where it has wrapped before', async () => {
    const second = ['m#2 0 0 200', 'm#2 1 0 200'];
    expect(outline(await readAll(folderOf([...withCounter(round(1, 100), 5000), ...round(2, 200)])))).toEqual(
      ['m 0 5000 100', 'm 1 5000 100', ...second],
    );
    const wrapped = withCounter(round(1, 600), 65_500, 2 ** 16);
    expect(outline(await readAll(folderOf([...wrapped, ...round(2, 200)])))).toEqual([
      'm 0 65500 600',
      'm 1 65500 600',
      ...second,
    ]);
  });

  test('puts new and returning players into the new round', async () => {
    const first = round(1, 300, 3).filter(({ player, tick }) => player < 2 || tick < 50);
    const second = round(2, 300, 4).filter(
      ({ player, tick }) => player !== 0 && (player !== 2 || tick >= 200),
    );
    expect(outline(await readAll(folderOf([...first, ...second]))).slice(2)).toEqual([
      'm 2 0 50',
      'm#2 1 0 300',
      'm#2 2 200 100',
      'm#2 3 0 300',
    ]);
    const renamed = round(2, 100).map((row) => ({ ...row, player: row.player + 7 }));
    expect(outline(await readAll(folderOf([...round(1, 300), ...renamed]))).slice(2)).toEqual([
      'm#2 7 0 100',
      'm#2 8 0 100',
    ]);
  });
});

test('rows that are only out of order are one match, with no warning', async () => {
  const part = (from, to) => ROWS.filter(({ tick }) => tick >= from && tick < to);
  const orders = [
    ROWS.toReversed(),
    sortedByPlayer(ROWS),
    shuffled(ROWS, createRandom(2)),
    [...part(300, 600), ...part(0, 300)],
    [...part(400, 600), ...part(0, 200), ...part(200, 400)],
    [...part(0, 10), ...part(40, 500), ...part(10, 40), ...part(500, 600)],
    [...ROWS.filter(({ tick }) => tick % 2 === 0), ...ROWS.filter(({ tick }) => tick % 2 === 1)],
    [...ROWS, ...ROWS],
  ];
  const expected = await readAll(folderOf(ROWS));
  for (const rows of orders) expect(await readAll(folderOf(rows))).toEqual(expected);
});

test('a rollback does not begin a new round', async () => {
  const again = ROWS.filter(({ tick }) => tick >= 270 && tick < 300).map((row) => ({ ...row, x: row.x + 1 }));
  const read = await readAll(folderOf(ROWS.toSpliced(900, 0, ...again)));
  expect([outline(read), read.warnings]).toEqual([
    ['m 0 0 600', 'm 1 0 600', 'm 2 0 600'],
    [expect.stringContaining('disagree at 90 ticks')],
  ]);
});

test('a long hole does not count as play', async () => {
  const rows = ROWS.map((row) => ({ ...row, tick: row.tick < 300 ? row.tick : row.tick + 20_000 }));
  expect(await recordingInfo(folderOf(rows))).toMatchObject({ playerMinutes: 1.5, ticksBetweenRows: 1 });
});
