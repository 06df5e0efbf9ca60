import { draftLayout } from '../../spg/recordings/draft/draft-layout.js';
import { byPlayer, csvOf, draftAndRead, POSITION, walk, xByTrack } from './support.js';

const ROWS = walk();
const X = byPlayer(ROWS, 'x');
const player = (row) => row.player;
const countingDownFrom =
  (start) =>
  ({ tick }) =>
    (start - tick / 20).toFixed(2);
const countingUpFrom =
  (start) =>
  ({ tick }) =>
    (start + tick / 20).toFixed(2);
const vx = ({ yaw }) => (6 * Math.sin(yaw)).toFixed(3);
const minutes = ({ tick }) => `11:${(59 - tick / 20).toFixed(2)}`;

describe('a time that falls down the file', () => {
  test.each([
    ['named as what is left', ROWS, { time_remaining: countingDownFrom(287.3) }, true, 0],
    [
      'named so, and sorted newest first',
      ROWS.toReversed(),
      { SecondsLeft: countingDownFrom(287.3) },
      true,
      0,
    ],
    ['a game clock', ROWS, { game_clock: countingDownFrom(611.2) }, true, 1],
    ['a clock in minutes and seconds', ROWS, { clock: minutes }, true, 1],
    ['from a round start', ROWS, { time: countingDownFrom(300) }, true, 1],
    ['under any name', ROWS, { Restzeit: countingDownFrom(300) }, true, 1],
    ['with a velocity that leads down the file', ROWS, { time: countingDownFrom(287.3), vx }, true, 0],
    [
      'with a velocity that leads up the file',
      ROWS.toReversed(),
      { game_clock: countingUpFrom(0), vx },
      undefined,
      0,
    ],
    ['back to 0', ROWS.toReversed(), { time: countingUpFrom(0) }, undefined, 1],
    [
      'in milliseconds since boot',
      ROWS.toReversed(),
      { time: ({ tick }) => 100_010 + tick * 50 },
      undefined,
      1,
    ],
    ['as a date', ROWS.toReversed(), { clock: countingUpFrom(1_714_586_400) }, undefined, 0],
  ])('is read in the order of play: %s', async (_, rows, columns, countsDown, questions) => {
    const { folder, mapping, layout, tracks } = await draftAndRead(
      csvOf(rows, { ...columns, player, ...POSITION }),
    );
    expect([mapping.countsDown, layout.tickRate]).toEqual([countsDown, 20]);
    expect(xByTrack(tracks)).toEqual(X);
    const { checks } = await draftLayout(folder, { force: true });
    expect(checks.filter((check) => check.includes('countsDown'))).toHaveLength(questions);
  });

  test('starts again with each quarter', async () => {
    const rows = [1, 2].flatMap((quarter) => walk({ seed: quarter }).map((row) => ({ ...row, quarter })));
    const quarter = (row) => row.quarter;
    const { tracks } = await draftAndRead(
      csvOf(rows, { quarter, time: countingDownFrom(17), player, ...POSITION }),
    );
    expect([tracks[0].match, tracks[0].ticks[0], tracks[3].match]).toEqual(['log/1', -340, 'log/2']);
    expect(xByTrack(tracks.slice(0, 3))).toEqual(X);
  });

  test('gives the rate of the ticks beside it', async () => {
    const tick = (row) => row.tick;
    const { layout, mapping } = await draftAndRead(
      csvOf(ROWS, { tick, game_clock: countingDownFrom(720), player, ...POSITION }),
    );
    expect([layout.tickRate, mapping]).toEqual([20, {}]);
  });
});

describe('the unit of a time', () => {
  const timeInUnit =
    (unitSeconds, start = 0) =>
    ({ tick }) =>
      (start + tick / 20 / unitSeconds).toFixed(10);

  test.each([
    ['time', 'd', timeInUnit(86_400, 45_413.75)],
    ['time', 's', countingUpFrom(45_413.75)],
    ['time_min', 'min', timeInUnit(60)],
    ['Time (h)', 'h', timeInUnit(3600)],
    ['tick', 's', countingUpFrom(1_714_586_472.12)],
    ['tick', 'ms', ({ tick }) => 1_714_586_472_123 + tick * 50],
    ['Ticks', '100ns', ({ tick }) => 638_501_832_720_000_000n + BigInt(tick) * 500_000n],
  ])('of "%s" is %s', async (time, timeUnit, cell) => {
    const { mapping, layout, tracks } = await draftAndRead(
      csvOf(ROWS, { [time]: cell, player, ...POSITION }),
    );
    expect([mapping, layout.tickRate]).toEqual([{ time, timeUnit }, 20]);
    const { ticks } = tracks[0];
    expect([ticks.length, ticks.at(-1) - ticks[0]]).toEqual([300, 299]);
  });

  test('is read from a row of units', async () => {
    const text = csvOf(ROWS, { time: timeInUnit(60), player, ...POSITION }).replace('\n', '\nmin,,m,m\n');
    const { mapping, layout } = await draftAndRead(text);
    expect([mapping.timeUnit, layout.tickRate]).toEqual(['min', 20]);
  });

  test.each([undefined, 20])('is asked for where the rate would be absurd (given %s)', async (tickRate) => {
    await expect(
      draftAndRead(csvOf(ROWS, { time: timeInUnit(3600), player, ...POSITION }), { tickRate }),
    ).rejects.toThrow(
      /"time", read in s, makes 7\d{4}(\.\d)? rows a second, so it is most likely in another unit/,
    );
  });
});
