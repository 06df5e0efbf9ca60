import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { openResource } from '../../aif/index.js';
import { recordedPlayers } from '../../spg/evaluation/bots/recorded-players.js';
import { readNetworkTraces } from '../../spg/recordings/network-trace.js';
import { readTracks } from '../../spg/recordings/read-tracks.js';
import { DATA, describeWithData, folderWith, SEEDED } from '../support/files.js';
import { layout } from '../support/match.js';
import { range } from '../support/workflows.js';

const axis = { kind: 'analogue', min: -80, max: 80 };
const LAYOUT = {
  tickRate: 60,
  inputs: { jump: { kind: 'digital' }, sx: axis, sy: axis, other: axis },
  state: {},
};
const CLEAN = 'player,tick,jump,sx,sy\nann,0,0,40.5,-80\nann,1,1,,0\nbob,0,0,0,80\n';

const recording = (csv, declared = LAYOUT) =>
  openResource(folderWith({ 'recording.json': declared, 'm.csv': csv }));
const tracksOf = async (csv) => readTracks(await recording(csv), ['jump', 'sx', 'sy']);
const networkOf = async (csv) =>
  readNetworkTraces(await openResource(join(folderWith({ 'n.csv': csv }), 'n.csv')));

describe('a recording', () => {
  test('is read by player, with NaN for an empty cell', async () => {
    const tracks = (await tracksOf(CLEAN)).map(({ match, player, ticks, columns }) => [
      match,
      player,
      [...ticks],
      ...columns.map((values) => [...values]),
    ]);
    expect(tracks).toEqual([
      ['m', 'ann', [0, 1], [0, 1], [40.5, NaN], [-80, 0]],
      ['m', 'bob', [0], [0], [0], [80]],
    ]);
  });

  test.each([
    ['a BOM and CRLF', `\uFEFF${CLEAN.replaceAll('\n', '\r\n')}`],
    ['old Mac line ends', CLEAN.replaceAll('\n', '\r')],
    ['semicolons and decimal commas', CLEAN.replaceAll(',', ';').replace('.', ',')],
    ['tabs in UTF-16', Buffer.from(`\uFEFF${CLEAN.replaceAll(',', '\t')}`, 'utf16le')],
    ['a title, and empty rows', `Match "one, final\n\n${CLEAN.replace('\nbob', '\n,,,,\n\nbob')}`],
    [
      'other letter case, spaces and quotes',
      CLEAN.replace('player,tick,jump', '"Player", TICK ,Jump').replace('40.5', '" 40.5"'),
    ],
    [
      'extra columns and unsorted rows',
      'sy,note,sx,jump,tick,player\n80,"a,b",0,false,0,bob\n0,,,TRUE,1,ann\n\u221280,,4.05e1,0,0,ann',
    ],
    ['its header again', CLEAN.replace('bob', 'player,tick,jump,sx,sy\nbob')],
    ['a name in full-width letters', CLEAN.replace('ann,1', 'ａｎｎ,1')],
    ['gzip', gzipSync(CLEAN)],
  ])('with %s gives the same as a clean one', async (_, csv) =>
    expect(await tracksOf(csv)).toEqual(await tracksOf(CLEAN)),
  );

  test.each([
    [CLEAN.replace('40.5', 'left'), 'm.csv: line 2, column "sx": "left" is not a number'],
    [`title\n${CLEAN.replace('40.5', '"1,234"')}`, 'line 3, column "sx": "1,234" is not a number'],
    [CLEAN.replace('40.5', '40,5'), 'line 2: has 6 cells for 5 columns'],
    [CLEAN.replace('ann,1', 'ann,1.5'), 'line 3, column "tick": 1.5 is not a whole number'],
    [CLEAN.replace('bob', ''), 'line 4, column "player": the cell is empty'],
    [CLEAN.replace(',80\n', '\n'), 'line 4, column "sy": the row ends before this column'],
    [CLEAN.replace('tick', 'tic'), 'line 1: there is no column "tick". Did you mean "tic"?'],
    [CLEAN.replace('sy', 'sy,SX'), 'two columns are called "sx"'],
    [CLEAN.replace('bob', '"bob'), 'after line 3 opens a quote that is never closed'],
    [gzipSync(CLEAN).subarray(0, 30), 'cannot be unpacked'],
    [CLEAN.replace('ann,1', 'ANN,1'), 'line 3, column "player": "ANN" and "ann" differ only in letter case'],
    ['', 'has no header'],
    ['player,tick,jump,sx,sy\n', 'holds no rows'],
  ])('with bad input %# is refused, with the location', (csv, message) =>
    expect(tracksOf(csv)).rejects.toThrow(message),
  );

  test('keeps any names and numbers, with any separator', async () => {
    const names = fc
      .string({ unit: fc.constantFrom(...'aé,;"\t|\n<='), minLength: 1 })
      .filter((name) => name === name.trim());
    const check = async (player, values, separator) => {
      const rows = values.map((value, tick) =>
        [`"${player.replaceAll('"', '""')}"`, tick, 0, value, 0].join(separator),
      );
      const [track] = await tracksOf(
        ['player,tick,jump,sx,sy'.replaceAll(',', separator), ...rows].join('\n'),
      );
      expect([track.player, [...track.columns[1]]]).toEqual([player, values]);
    };
    const values = fc.array(
      fc.float({ noNaN: true, noDefaultInfinity: true }).map((value) => value + 0),
      { minLength: 1 },
    );
    await fc.assert(fc.asyncProperty(names, values, fc.constantFrom(',', ';', '\t'), check), {
      ...SEEDED,
      numRuns: 60,
    });
  });

  test('throws nothing but an InputError, whatever the text', async () => {
    const check = (body) =>
      tracksOf(`player,tick,jump,sx,sy\n${body}`).then(
        () => undefined,
        (error) => expect(error).toMatchObject({ name: 'InputError' }),
      );
    await fc.assert(fc.asyncProperty(fc.string({ unit: fc.constantFrom(...'a1,,,"\n\r.-') }), check), {
      ...SEEDED,
      numRuns: 60,
    });
  });
});

describe('recorded players', () => {
  test("steer with the first two analogue inputs and fire with the first digital one, at the game's rate", async () => {
    const csv = 'player,tick,jump,sx,sy\nann,10,0,40,-200\nann,11,1,,0\nann,13,0,-80,0\n';
    const source = await recordedPlayers(await recording(csv, { ...LAYOUT, tickRate: 30 }), layout, 1, 1);
    expect(range(8).map((tick) => [...source(0, tick)].join())).toEqual([
      ...Array(2).fill('0.5,-1,0'),
      ...Array(4).fill('0.5,0,1'),
      ...Array(2).fill('-1,0,0'),
    ]);
  });

  test("come from a logger's own files too", async () => {
    const mapping = {
      player: 'peer',
      time: 'ms',
      timeUnit: 'ms',
      columns: { sx: { from: 'stick', part: 0 }, sy: { from: 'stick', part: 1 } },
    };
    const lines = [0, 1, 2].map((at) =>
      JSON.stringify({ ms: at * 50, peer: 7, jump: at === 1, stick: [at * 40, -80] }),
    );
    const files = {
      'recording.json': { ...LAYOUT, tickRate: 20, mapping },
      'monday/log.jsonl': lines.join('\n'),
    };
    const source = await recordedPlayers(await openResource(folderWith(files)), layout, 1, 1);
    expect([0, 3, 6].map((tick) => [...source(0, tick)].join())).toEqual(['0,-1,0', '0.5,-1,1', '1,-1,0']);
  });

  test('get clips by the seed, and no clip is used twice before all have been used', async () => {
    const rows = range(6).flatMap((person) =>
      range(30).map((second) => `p${person},${second},0,${person * 10},0`),
    );
    const people = await recording(['player,tick,jump,sx,sy', ...rows].join('\n'), {
      ...LAYOUT,
      tickRate: 1,
    });
    const assigned = async (seed) => {
      const source = await recordedPlayers(people, layout, 3, seed);
      return [0, 1800].flatMap((tick) => range(3).map((player) => source(player, tick)[0] * 8));
    };
    expect((await assigned(1)).sort()).toEqual(range(6));
    expect(await assigned(2)).not.toEqual(await assigned(1));
  });

  test.each([
    [{ 'train/recording.json': LAYOUT }, /is not a recording. Did you mean ".*\/train"\?/],
    [{ 'recording.json': { ...LAYOUT, inputs: {} } }, 'declares no input'],
    [
      { 'recording.json': { ...LAYOUT, inputs: { a: { kind: 'analog' } } } },
      'inputs.a.kind: "analog" is not allowed. Did you mean "analogue"?',
    ],
    [{ 'recording.json': { ...LAYOUT, inputs: { a: { ...axis, min: 80 } } } }, '"min" must be below "max"'],
  ])('need a valid recording %#', async (files, message) => {
    await expect(recordedPlayers(await openResource(folderWith(files)), layout, 1, 1)).rejects.toThrow(
      message,
    );
  });
});

test('a network trace is read by name and time, with an empty round trip as a loss', async () => {
  const traces = await networkOf('Trace;Send ms;RTT_ms\nb;0;10\na;100;\na;0;47,5\n');
  expect(traces.map(({ sendMs, rttMs }) => [[...sendMs], [...rttMs]])).toEqual([
    [
      [0, 100],
      [47.5, NaN],
    ],
    [[0], [10]],
  ]);
  await expect(networkOf('trace,send_ms,rtt_ms\na,0,1\nTotal,0,1')).rejects.toThrow(
    'line 3, column "trace": a row of totals',
  );
  await expect(networkOf('trace,send_ms,rtt_ms\na,0,-1\n')).rejects.toThrow(
    'line 2, column "rtt_ms": a round trip cannot be -1',
  );
});

describeWithData('real data', () => {
  test('the Starlink traces have their published loss', async () => {
    const traces = await readNetworkTraces(await openResource(join(DATA, 'network/starlink.csv.gz')));
    expect(traces.map(({ rttMs }) => rttMs.filter(Number.isNaN).length / rttMs.length)).toEqual([
      expect.closeTo(0.15, 2),
      expect.closeTo(0.002, 3),
    ]);
  });

  test('a recording with one axis, skipped ticks and another rate drives players', async () => {
    const source = await recordedPlayers(await openResource(join(DATA, 'kart/train')), layout, 2, 1);
    const inputs = range(3000).map((tick) => [...source(1, tick)]);
    const distinctValues = (axis) => new Set(inputs.map((values) => values[axis])).size;
    expect(distinctValues(0)).toBeGreaterThan(1);
    expect(distinctValues(1)).toBe(1);
  });
});
