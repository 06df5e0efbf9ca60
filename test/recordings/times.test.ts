import fc from 'fast-check';
import { createRandom, shuffled } from '../../netcode/random.js';
import { layoutDifference } from '../../spg/game/layout.js';
import { parseSeconds } from '../../spg/recordings/mapping/time-cell.js';
import { SEEDED } from '../support/files.js';
import { byPlayer, csvOf, draftAndRead, POSITION, walk } from './support.js';

const ROWS = walk();
const NOON = Date.UTC(2024, 4, 1, 12);
const iso = (ms) => new Date(NOON + ms).toISOString();
const logOf = (clocks, rows = ROWS) =>
  csvOf(rows, { ...clocks, player: ({ player }) => player, ...POSITION });

test.each([
  ['time', (ms) => ms / 1000],
  ['t', (ms) => ms],
  ['Time (ms)', (ms) => ms + 0.25],
  ['ticks_usec', (ms) => ms * 1000],
  ['timestamp', (ms) => (NOON + ms) / 1000],
  ['timestamp', (ms) => NOON + ms],
  ['timestamp', (ms) => (NOON + ms) * 1000],
  ['timestamp', (ms) => BigInt(NOON + ms) * 1_000_000n],
  ['stamp', (ms) => 638_501_616_000_000_000n + BigInt(ms) * 10_000n],
  ['logged_at', iso],
  ['time', (ms) => iso(ms).replace('T', ' ').replace('Z', '+02:00')],
  [
    'time',
    (ms) =>
      iso(ms)
        .replaceAll(/[-:]/g, '.')
        .replace('T', '-')
        .replace(/\.(\d+)Z/, ':$1'),
  ],
  ['clock', (ms) => iso(ms).slice(14, 23)],
  ['Zeit', (ms) => ms / 1000],
  ['time', (ms) => iso(ms).slice(0, 19)],
])('%s in form %# gives the rate and the ticks', async (name, time) => {
  const { layout, tracks, warnings } = await draftAndRead(logOf({ [name]: ({ tick }) => time(tick * 50) }));
  expect([layout.tickRate, Object.keys(layout.state), warnings]).toEqual([20, ['x', 'z'], []]);
  expect(tracks.map(({ ticks, x }) => [ticks, x])).toEqual(
    byPlayer(ROWS, 'x').map((x) => [[...x.keys()], x]),
  );
});

test('a timestamp is the moment that JavaScript takes it for', () => {
  const date = fc.date({ min: new Date(0), max: new Date(4e12), noInvalidDate: true });
  const check = (moment, zone) => {
    const text = moment.toISOString().replace('Z', zone);
    expect(parseSeconds(text)).toBeCloseTo(Date.parse(text) / 1000, 5);
  };
  fc.assert(fc.property(date, fc.constantFrom('Z', '+05:30', '-08:00'), check), SEEDED);
});

test("a tick is the game's time times the rate, for a latecomer too, in any order of rows", async () => {
  const rows = shuffled(
    ROWS.filter(({ player, tick }) => player === 0 || tick >= 100),
    createRandom(1),
  );
  const { layout, tracks } = await draftAndRead(
    logOf({ time: ({ tick }) => (12 + tick / 60).toFixed(2) }, rows),
  );
  expect([layout.tickRate, ...tracks.map(({ ticks }) => [ticks[0], ticks.at(-1), ticks.length])]).toEqual([
    60,
    [720, 1019, 300],
    [820, 1019, 200],
    [820, 1019, 200],
  ]);
});

test('a log with ticks and times keeps its ticks, and takes their rate from the times', async () => {
  const { layout, mapping, tracks } = await draftAndRead(
    logOf({ frame: ({ tick }) => 1000 + 4 * tick, time: ({ tick }) => Math.round(tick * 62.5) }),
  );
  expect([layout.tickRate, mapping, tracks[0].ticks.slice(0, 2)]).toEqual([
    64,
    { tick: 'frame' },
    [1000, 1004],
  ]);
});

test('a column called "t" that counts is ticks, whose rate must be given', async () => {
  const log = logOf({ t: ({ tick }) => tick });
  await expect(draftAndRead(log)).rejects.toThrow('"t" counts ticks, and no column tells how long one is');
  expect((await draftAndRead(log, { tickRate: 30 })).mapping).toEqual({ tick: 't' });
});

test('a logger that is early or late by turns loses no row and moves no position, and two of its logs agree', async () => {
  const [first, second] = await Promise.all(
    [1, 2].map((seed) => {
      const random = createRandom(seed);
      return draftAndRead(
        logOf({ time: ({ tick }) => (5 + tick / 20 + (random() - 0.5) * 0.04).toFixed(4) }),
      );
    }),
  );
  expect([first.layout.tickRate, layoutDifference(first.layout, second.layout), first.setAside]).toEqual([
    20,
    undefined,
    [],
  ]);
  expect(first.tracks.map(({ ticks, x }) => [ticks, x])).toEqual(
    byPlayer(ROWS, 'x').map((x) => [x.map((_, at) => 100 + at), x]),
  );
});

test('where the game itself steps unevenly, positions are those at each tick, and every row is kept or counted', async () => {
  const random = createRandom(1);
  let time = 0;
  const rows = Array.from({ length: 3000 }, () => (time += (0.4 + 1.2 * random()) / 30)).map((seconds) => ({
    seconds,
  }));
  const columns = {
    time: ({ seconds }) => seconds,
    x: ({ seconds }) => 6 * seconds + (seconds > 50 ? 900 : 0),
    y: () => 1.5,
  };
  const { layout, tracks, setAside } = await draftAndRead(csvOf(rows, columns));
  const [{ ticks, x }] = tracks;
  const speeds = x.slice(1).map((value, at) => ((value - x[at]) * 30) / (ticks[at + 1] - ticks[at]));
  expect([layout.tickRate, ticks.length + setAside[0].count, setAside[0].kind]).toEqual([
    30,
    3000,
    'crowded',
  ]);
  expect(setAside[0].count).toBeLessThan(150);
  // Only the ends and the teleport stand out, and the teleport stays one step.
  expect(speeds.filter((speed) => Math.abs(speed - 6) > 1e-6).length).toBeLessThan(9);
  expect(speeds.filter((speed) => speed > 100)).toHaveLength(1);
});

test('a position at its tick does not depend on any later row', async () => {
  const random = createRandom(1);
  const rows = Array.from({ length: 600 }, (_, at) => ({ at, seconds: (at + 0.6 * random()) / 30 }));
  const xsTurningAt = async (turn) => {
    const x = ({ at, seconds }) => 6 * seconds + (at < turn ? 0 : 0.1);
    return (await draftAndRead(csvOf(rows, { time: ({ seconds }) => seconds, x, y: () => 1.5 }))).tracks[0].x;
  };
  const straight = await xsTurningAt(Infinity);
  for (const turn of [100, 101, 102, 103, 104, 105]) {
    expect((await xsTurningAt(turn)).findIndex((x, at) => x !== straight[at])).toBe(turn);
  }
});

test('if frames vary in length and players move by time, the time is the clock', async () => {
  const random = createRandom(1);
  let now = 0;
  const rows = Array.from({ length: 600 }, (_, frame) => ({
    frame,
    time: (now += (0.7 + 0.6 * random()) / 60),
  }));
  const clocks = { frame: ({ frame }) => frame, time: ({ time }) => time };
  const byTime = await draftAndRead(csvOf(rows, { ...clocks, x: ({ time }) => 5 * time }));
  const byFrame = await draftAndRead(csvOf(rows, { ...clocks, x: ({ frame }) => frame / 7 }));
  expect([
    byTime.mapping.time,
    byTime.layout.tickRate,
    byFrame.mapping.tick,
    byFrame.layout.tickRate,
  ]).toEqual(['time', 60, 'frame', 60]);
});

test.each([
  ['now and then', (tick) => (tick % 20 === 7 ? tick + 1 : tick)],
  ['in every frame', (tick) => tick | 1],
])('steps that ran at once, %s, each keep their row', async (_, frameOf) => {
  const { layout, tracks, warnings } = await draftAndRead(
    logOf({ time: ({ tick }) => Math.round((frameOf(tick) * 1000) / 60) }),
  );
  expect([layout.tickRate, tracks.map(({ x }) => x), warnings]).toEqual([60, byPlayer(ROWS, 'x'), []]);
});

test('neither a countdown nor the frame of an animation is the clock', async () => {
  const clocks = {
    time: ({ tick }) => 90 - tick / 20,
    frame: ({ tick }) => tick % 8,
    timestamp: ({ tick }) => NOON + tick * 50,
  };
  expect((await draftAndRead(logOf(clocks))).mapping).toEqual({ time: 'timestamp', timeUnit: 'ms' });
});

test('the time replaces a tick that has several rows only if the players move within the tick', async () => {
  const clocks = { tick: ({ tick }) => tick >> 1, time: ({ tick }) => tick / 60 };
  const repeated = ROWS.map((row) => ({ ...ROWS[(row.tick & ~1) * 3 + row.player], tick: row.tick }));
  const moving = await draftAndRead(logOf(clocks));
  const still = await draftAndRead(logOf(clocks, repeated));
  expect([moving, still].map(({ layout, tracks }) => [layout.tickRate, tracks[0].ticks.length])).toEqual([
    [60, 300],
    [30, 150],
  ]);
});

test('rows that are exactly 16 ms apart all get a tick', async () => {
  const { layout, setAside } = await draftAndRead(logOf({ time_ms: ({ tick }) => tick * 16 }));
  expect([layout.tickRate, setAside]).toEqual([62.5, []]);
});

test('a time that restarts begins a match, however uneven', async () => {
  const random = createRandom(1);
  const rows = [...ROWS, ...walk({ seed: 2, ticks: 200 })];
  const { tracks } = await draftAndRead(
    logOf({ time: ({ tick }) => (tick / 20 + random() / 100).toFixed(4) }, rows),
  );
  expect(tracks.map(({ match, ticks }) => `${match} ${ticks.length}`)).toEqual([
    ...Array(3).fill('log 300'),
    ...Array(3).fill('log#2 200'),
  ]);
});
