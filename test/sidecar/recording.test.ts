import { readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import Papa from 'papaparse';
import { openRecording } from '../../spg/recordings/open-recording.js';
import { categoryText } from '../../spg/recordings/recording.js';
import { RecordingWriter } from '../../spg/sidecar/recorder/recording-writer.js';
import { folderWith, SEEDED } from '../support/files.js';
import { startAif } from '../support/processes.js';
import { driveGame } from '../support/synthetic-games.js';
import { runToEnd } from '../support/workflows.js';
import { dial, LAYOUT, layoutFile, newHandler, requestsOf, row, startSidecar, tick } from './support.js';

async function readBack(folder) {
  const recording = await openRecording(folder);
  const matches = await Promise.all(recording.matches.map((match) => match.load()));
  await recording.close();
  return matches;
}

async function record(folder, requests) {
  const writer = await RecordingWriter.open(folder, LAYOUT);
  const { batch } = newHandler();
  for (const request of requests) {
    writer.add(batch([request]).heard);
    writer.flush();
  }
}

const filesOf = (folder) =>
  readdirSync(folder)
    .filter((name) => name.endsWith('.csv'))
    .map((name) => join(folder, name));
const xsOf = (matches) => matches.map(({ name, players }) => [name, [...players[0].columns[2]]]);

test('what is recorded reads back as the rows that were sent, and no prediction', async () => {
  const game = driveGame({ matches: 3, ticks: 120 });
  const sent = game.write(folderWith());
  const record = join(folderWith(), 'new/play');
  const { url, run } = await startSidecar({ layout: sent, record });
  const { ask } = await dial(url);
  await Promise.all(requestsOf(game).map(ask));
  expect((await run.stop()).outputs.Summary.predictions).toBeGreaterThan(100);
  expect(await readBack(record)).toEqual(await readBack(sent));
});

test('any name gives a safe file, is no formula in a spreadsheet, and reads back the same', async () => {
  const pieces = [
    '=',
    '+',
    '-',
    '@',
    "'",
    '"',
    ',',
    ';',
    '|',
    ' ',
    '../',
    '\\',
    '#',
    '1',
    'A',
    'é',
    '😀',
    'CON',
  ];
  const name = fc
    .string({ unit: fc.constantFrom(...pieces), minLength: 1 })
    .filter((text) => text === text.trim());
  const property = fc.asyncProperty(name, name, name, async (match, player, move) => {
    const folder = folderWith();
    await record(folder, [tick(match, 1, [{ player, state: { x: -1.5, move } }])]);
    expect(readdirSync(folder).sort()).toEqual([
      expect.stringMatching(/^[a-z0-9-]+\.csv$/),
      'recording.json',
    ]);
    const cells = Papa.parse(readFileSync(filesOf(folder)[0], 'utf8'), { delimiter: ',' }).data.flat();
    expect(cells.filter((cell) => /^[=+@-]/.test(cell) && Number.isNaN(Number(cell)))).toEqual([]);
    const [{ name, players, categories }] = await readBack(folder);
    expect([name, players[0].player, categories[4]]).toEqual([match, player, [categoryText(move)]]);
  });
  await fc.assert(property, { ...SEEDED, numRuns: 60 });
});

test('an id that is used again, in this run or a later one, is another match', async () => {
  const folder = folderWith();
  await record(folder, [
    tick('m', 1, [row('a', 1)]),
    tick('m', 2, [row('a', 2)]),
    tick('m', 1, [row('a', 3)]),
  ]);
  await record(folder, [tick('m', 1, [row('a', 4)]), tick('m#2', 1, [row('a', 5)])]);
  expect(xsOf(await readBack(folder))).toEqual([
    ['m', [1, 2]],
    ['m#2', [3]],
    ['m#2#2', [5]],
    ['m#3', [4]],
  ]);
});

test('names that differ only in letter case, which a recording cannot hold, are told apart', async () => {
  const folder = folderWith();
  const players = ['Bob', 'bob', 'BOB#2'].map((name, at) => row(name, at));
  await record(folder, [
    tick('m', 1, players),
    tick('M', 1, [row('a', 0)]),
    tick('m', 2, players.toReversed()),
  ]);
  const [second, first] = await readBack(folder);
  expect([second.name, first.name]).toEqual(['M#2', 'm']);
  expect(first.players.map(({ player, columns }) => [player, ...columns[2]])).toEqual([
    ['BOB#2#2', 2, 2],
    ['Bob', 0, 0],
    ['bob#2', 1, 1],
  ]);
});

test("it keeps apart from a studio's own files, and from another sidecar's", async () => {
  const folder = folderWith({
    'recording.json': LAYOUT,
    'm.csv': 'player,tick,stick,fire,x,y,move\na,1,,,9,0,\n',
  });
  const other = await RecordingWriter.open(folder, LAYOUT);
  await record(folder, [tick('m', 1, [row('a', 1)])]);
  other.add(newHandler().batch([tick('m', 1, [row('a', 2)])]).heard);
  other.flush();
  expect(xsOf(await readBack(folder))).toEqual([
    ['m', [9]],
    ['m#1', [1]],
    ['m#2', [2]],
  ]);
});

test('a match whose file is taken away goes on in a new one', async () => {
  const folder = folderWith();
  const writer = await RecordingWriter.open(folder, LAYOUT);
  const { batch } = newHandler();
  for (const at of [1, 2]) {
    for (const file of filesOf(folder)) rmSync(file);
    writer.add(batch([tick('m', at, [row('a', at)])]).heard);
    writer.flush();
  }
  expect(xsOf(await readBack(folder))).toEqual([['m#2', [2]]]);
});

test('a folder that cannot be added to is refused, and left as it was', async () => {
  const files = { 'other/recording.json': { ...LAYOUT, tickRate: 30 }, 'loose/a.csv': '', file: '' };
  const folder = folderWith(files);
  const set = { port: 0, layout: layoutFile(), record: join(folder, 'other') };
  expect((await runToEnd('spg-sidecar', { bus: 'inline', set })).result.error).toMatchObject({
    isInputError: true,
    message: expect.stringMatching(
      /recording\.json: is not the layout being served: 30 ticks a second against 60/,
    ),
  });
  await expect(RecordingWriter.open(join(folder, 'loose'), LAYOUT)).rejects.toThrow(/has CSV files and no/);
  await expect(RecordingWriter.open(join(folder, 'file'), LAYOUT)).rejects.toThrow(/this is a file/);
  expect(readdirSync(folder, { recursive: true }).sort()).toEqual(
    [...Object.keys(files), 'loose', 'other'].sort(),
  );
});

test.each([
  ['a model', { 'abc/twin.json': '{}', 'index.json': '{}' }, /has "abc" and no recording\.json/],
  ['other play', { 'play.parquet': '' }, /has "play\.parquet" and no recording\.json/],
  [
    'another game with the same columns',
    { 'recording.json': { ...LAYOUT, name: 'run' } },
    /"run" against "walk"/,
  ],
  ["a logger's own files", { 'recording.json': { ...LAYOUT, mapping: { player: 'peer' } } }, /mapping/],
])('a folder with %s is refused', async (_, files, message) => {
  await expect(RecordingWriter.open(folderWith(files), LAYOUT)).rejects.toThrow(message);
});

describe('the recording has', () => {
  const linesOf = (folder) => filesOf(folder).map((file) => readFileSync(file, 'utf8').trim().split('\n'));
  const layoutOf = (folder) => JSON.parse(readFileSync(join(folder, 'recording.json'), 'utf8'));
  async function playersOf(requests) {
    const folder = folderWith();
    await record(folder, requests);
    return (await readBack(folder)).map(({ players }) =>
      Object.fromEntries(players.map(({ player, ticks }) => [player, [...ticks]])),
    );
  }
  const walk = (ticks, more) => ticks.map((at) => tick('m', at, [row('a', at)], more));

  test('one match, with each row once, whatever comes late or twice', async () => {
    expect(await playersOf(walk([448, 449, 451, 450, 449, 1e9, 452]))).toEqual([
      { a: [448, 449, 450, 451, 452] },
    ]);
  });

  test('one match across a wrap, whose ticks go on rising', async () => {
    expect(await playersOf(walk([65534, 0, 65535, 1]))).toEqual([{ a: [65534, 65535, 65536, 65537] }]);
  });

  test('a player for each holder of a slot, and one for an account', async () => {
    const visits = (more) => [1, 2, 3].map((at) => tick('m', at, [row(7, 0)], { left: [7], ...more }));
    expect(await playersOf(visits())).toEqual([{ 7: [1], '7#2': [2], '7#3': [3] }]);
    expect(await playersOf(visits({ ids: 'accounts' }))).toEqual([{ 7: [1, 2, 3] }]);
  });

  test('large numbers as they were sent, and a column that marks corrections', async () => {
    const folder = folderWith();
    const rows = [row('a', 30_000_000.125), row('b', 0.1, { corrected: true })];
    await record(folder, [tick('m', 2 ** 40 + 1, rows)]);
    expect([layoutOf(folder).corrected, ...linesOf(folder)[0]]).toEqual([
      'corrected',
      'match,player,tick,stick,fire,x,y,move,corrected',
      'm,a,1099511627777,,,30000000.125,0,,',
      'm,b,1099511627777,,,0.1,0,,1',
    ]);
  });

  test("that column under the folder's own name, which is declared only once there is a correction", async () => {
    const correction = tick('m', 1, [row('a', 1, { corrected: true })]);
    const [named, older] = [{ ...LAYOUT, corrected: 'snap' }, LAYOUT].map((layout) =>
      folderWith({ 'recording.json': layout }),
    );
    await record(named, [correction]);
    expect(linesOf(named)[0][0]).toMatch(/,move,snap$/);
    await record(older, walk([1]));
    expect(layoutOf(older)).toEqual(LAYOUT);
    await record(older, [correction]);
    expect(layoutOf(older)).toEqual({ ...LAYOUT, corrected: 'corrected' });
  });
});

test('it is readable after the command is killed in the middle of a match', async () => {
  const folder = folderWith();
  const settings = ['port=0', `layout=${layoutFile()}`, `record=${folder}`].flatMap((each) => [
    '--set',
    each,
  ]);
  const { child, printed, ended } = startAif(['run', 'spg-sidecar', '--bus', 'inline', ...settings]);
  let log = '';
  child.stderr.on('data', (text) => (log += text));
  await printed(/listening on ws:\S+\n/);
  const { ask } = await dial(/ws:\S+/.exec(log)[0]);
  // Until the file has been made, and then added to.
  const sizes = new Set();
  for (let at = 0; sizes.size < 2; at++) {
    await ask(tick('m', at, [row('a', at)]));
    for (const file of filesOf(folder)) sizes.add(statSync(file).size);
    sizes.delete(0);
  }
  child.kill('SIGKILL');
  await ended;
  const [[, xs]] = xsOf(await readBack(folder));
  expect(xs.length).toBeGreaterThan(1);
  expect(xs).toEqual([...xs.keys()]);
});
