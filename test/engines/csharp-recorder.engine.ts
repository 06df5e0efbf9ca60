import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { openRecording } from '../../spg/recordings/open-recording.js';
import { LAYOUT } from '../sidecar/support.js';
import { folderWith, SEEDED } from '../support/files.js';
import { aif } from '../support/processes.js';
import { driveGame } from '../support/synthetic-games.js';
import { exact, RUNTIMES, startCsharp } from './csharp-support.js';

const NOTHING_LOST = { errors: [], droppedRows: 0 };
const [X, Y, MOVE] = [2, 3, 4];

/** The matches as aif reads them, which must be without a warning. */
async function readBack(folder) {
  const warnings = [];
  const recording = await openRecording(folder, { onWarning: (text) => warnings.push(text) });
  const matches = await Promise.all(recording.matches.map((match) => match.load()));
  await recording.close();
  expect(warnings).toEqual([]);
  return matches;
}

describe.each(RUNTIMES)('under %s', (runtime) => {
  async function recording(layout = LAYOUT, folder = join(folderWith(), 'new/play')) {
    const call = startCsharp(runtime);
    await call('recorder.open', { folder, layout: JSON.stringify(layout) });
    const add = (...rows) => call('recorder.add', { rows });
    return { call, folder, add, close: () => call('recorder.close') };
  }

  test('doubles and floats read back exactly, in a culture with a decimal comma', async () => {
    const pair = fc.tuple(
      fc.double({ min: -1e38, max: 1e38, noNaN: true }),
      fc.float({ min: -(2 ** 126), max: 2 ** 126, noNaN: true }),
    );
    const usual = fc.tuple(fc.integer(), fc.integer()).map(([a, b]) => [a / 7919, Math.fround(b / 7919)]);
    const pairs = fc.sample(fc.oneof(pair, usual), { ...SEEDED, numRuns: 5000 });
    const { call, add, close, folder } = await recording();
    expect(await call('culture')).toBe('1,5');
    await add(
      ...pairs.map(([x, y], tick) => ({ player: 'a', tick, cells: { x: exact(x), y: { float: y } } })),
    );
    expect(await close()).toEqual(NOTHING_LOST);
    const [{ columns }] = (await readBack(folder))[0].players;
    expect([...columns[X]]).toEqual(pairs.map(([x]) => x + 0));
    expect([...columns[Y]].map(Math.fround)).toEqual(pairs.map(([, y]) => y + 0));
  });

  test('it writes plain CSV, with quotes where they are needed and no formula', async () => {
    const { add, close, folder } = await recording({ ...LAYOUT, corrected: 'fixed' });
    await add(
      {
        player: { ulong: '76561198000000001' },
        tick: -1,
        cells: { fire: true, x: { float: 0.1 }, y: -2.5, move: 'a,"b"' },
      },
      { player: '=1+1', tick: 0, corrected: true, cells: { x: { float: 1e300 }, y: 0, move: -3 } },
    );
    await close();
    const name = readdirSync(folder).find((each) => each.endsWith('.csv'));
    expect(readFileSync(join(folder, name), 'utf8').split('\n')).toEqual([
      'player,tick,stick,fire,x,y,move,fixed',
      '76561198000000001,-1,,1,0.1,-2.5,"a,""b""",0',
      '" =1+1",0,,,,0,-3,1',
      '',
    ]);
    const [{ players, categories }] = await readBack(folder);
    expect(players.map(({ player, corrected }) => [player, corrected?.[0]])).toEqual([
      ['76561198000000001', undefined],
      ['=1+1', 1],
    ]);
    expect(categories[MOVE]).toContain('a,"b"');
  });

  test('no name or category that a player can type spoils the recording, or merges two players', async () => {
    const awkward = [
      'Ann',
      'ann',
      'ANN ',
      'ann#2',
      'Ａnn',
      '',
      ' ',
      'null',
      'NaN',
      'player',
      '#1',
      '//',
      '(1',
      'a\nb',
      '\ud800',
      '\ufdfa'.repeat(150),
      'x'.repeat(300),
      'x'.repeat(301),
      'ΟΣ',
      'ος',
    ];
    const typed = fc.oneof(fc.string(), fc.string({ unit: 'binary', maxLength: 4 }));
    const names = [...new Set([...awkward, ...fc.sample(typed, SEEDED)])];
    const { add, close, folder } = await recording();
    await add(...names.map((player, x) => ({ player, tick: 1, cells: { x, y: 0, move: player } })));
    expect(await close()).toEqual(NOTHING_LOST);
    const [{ players }] = await readBack(folder);
    expect(players.map(({ columns }) => columns[X][0]).sort((a, b) => a - b)).toEqual([...names.keys()]);
  });

  test('Dispose writes every row, with a file for each match and a name for each holder of a slot', async () => {
    const { call, add, close, folder } = await recording();
    const rows = (tick, count) => ({ player: 1, tick, count, cells: { x: 1, y: 2 } });
    for (const tick of [0, 10]) {
      await add(rows(tick, 10));
      await call('recorder.leave', { player: 1 });
    }
    await add(rows(20, 5));
    await call('recorder.newMatch');
    await add(rows(0, 100_000));
    expect(await close()).toEqual(NOTHING_LOST);
    const counts = (await readBack(folder)).map(({ players }) =>
      players.map(({ player, ticks }) => `${player}: ${ticks.length}`),
    );
    expect(counts.sort()).toEqual([['1: 10', '1#2: 10', '1#3: 5'], ['1: 100000']]);
    await expect(add(rows(0, 1))).rejects.toThrow(/ObjectDisposed/);
  });

  test('it adds to a folder of the same layout, and refuses another', async () => {
    const folder = folderWith();
    for (const layout of [{ ...LAYOUT, version: 2, mapping: { time: 'clock' } }, LAYOUT]) {
      const { add, close } = await recording(layout, folder);
      await add({ player: 'a', tick: 0, cells: { x: 1, y: 2 } });
      await close();
    }
    expect(await readBack(folder)).toHaveLength(2);
    await expect(recording({ ...LAYOUT, tickRate: 30 }, folder)).rejects.toThrow(
      /recording.json has .* Record to another folder/,
    );
    const mapped = { ...LAYOUT, version: 2, mapping: { time: 'clock' } };
    await expect(recording(mapped, folderWith({ 'recording.json': mapped }))).rejects.toThrow(
      /has a "mapping".* Record to another folder/,
    );
    await expect(recording({ ...LAYOUT, inputs: { tick: { kind: 'digital' } } })).rejects.toThrow(
      /"tick" is reserved/,
    );
    await expect(recording({ ...LAYOUT, state: { x: { kind: 'place' } } })).rejects.toThrow(
      /state.x: "kind" must be position/,
    );
  });

  test('a disk that fails is reported, and does not end the game', async () => {
    const { add, close, folder } = await recording();
    rmSync(folder, { recursive: true });
    await add({ player: 'a', tick: 0, cells: { x: 1, y: 2 } });
    expect((await close()).errors).toEqual([expect.stringContaining(`${folder}: recording has stopped.`)]);
  });
});

test('aif train takes a recording as it is', async () => {
  const { layout, columns, rows } = driveGame({ matches: 1, ticks: 900, players: 4 });
  const call = startCsharp('Mono');
  const folder = folderWith();
  await call('recorder.open', { folder, layout: JSON.stringify(layout) });
  const named = (cells) => Object.fromEntries(columns.map((name, at) => [name, cells[at]]));
  await call('recorder.add', { rows: rows.map((row) => ({ ...row, cells: named(row.cells) })) });
  expect(await call('recorder.close')).toEqual(NOTHING_LOST);
  const trained = await aif([
    'train',
    folder,
    '--model',
    join(folderWith(), 'model'),
    '--samples',
    '200',
    '--no-detector',
  ]);
  expect(trained).toMatchObject({ status: 0, stdout: expect.stringMatching(/Saved version/) });
});
