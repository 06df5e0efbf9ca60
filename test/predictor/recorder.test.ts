import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { openRecording } from '../../spg/recordings/open-recording.js';
import { Recorder } from '../../spg/sidecar/client/recorder.js';
import { folderWith } from '../support/files.js';
import { LAYOUT as layout, RECORDING, ROWS } from './support.js';

async function matchesOf(folder) {
  const recording = await openRecording(folder);
  const matches = await Promise.all(recording.matches.map((match) => match.load()));
  await recording.close();
  return matches;
}

test('two recorders share a folder, and each match reads back as it was played', async () => {
  const folder = join(folderWith(), 'play');
  const recorders = [1, 2].map(() => new Recorder({ folder, layout }));
  for (const recorder of recorders) for (const row of ROWS) recorder.add(row.player, row.tick, row);
  await Promise.all(recorders.map((recorder) => recorder.close()));
  const [played] = await matchesOf(RECORDING);
  const copy = { ...played, name: expect.any(String) };
  expect(await matchesOf(folder)).toEqual([copy, copy]);
});

test('any name and any category stay text, and an id that is used again is another player', async () => {
  const folder = folderWith();
  const recorder = new Recorder({ folder, layout });
  const names = ['Bob', 'bob', '=1+1', 'a,"b"\nc', 'NA', ' ', 7];
  for (const name of names) recorder.add(name, 1, { state: { x: NaN, gear: '@low\r\ngear' } });
  recorder.remove(7);
  recorder.add(7, 2, { state: { x: 1 } });
  await recorder.close();
  const [{ players, categories }] = await matchesOf(folder);
  expect(new Set(players.map(({ player }) => player))).toEqual(
    new Set(['Bob', 'bob#2', '=1+1', 'a,"b" c', 'NA', '#2', '7', '7#2']),
  );
  expect(categories.flat()).toEqual(['@low  gear']);
  expect(readFileSync(recorder.file, 'utf8')).not.toMatch(/,"?[=@]/);
});

test("another game's folder, and what is no layout, are refused", () => {
  const folder = folderWith({ 'recording.json': { ...layout, tickRate: 20 } });
  expect(() => new Recorder({ folder, layout })).toThrow('20 ticks a second against 30 ticks a second');
  expect(() => new Recorder({ folder, layout: 'recording.json' })).toThrow('layout: give the "tickRate"');
});

test("a mapped layout gives a plain recording, but a mapped recording's folder is refused", async () => {
  const mapping = { player: 'SteamId', tick: 'Frame', columns: { x: { from: 'pos', part: 0 } } };
  const mapped = { ...layout, version: 2, mapping };
  const folder = folderWith();
  const recorder = new Recorder({ folder, layout: mapped });
  for (const row of ROWS) recorder.add(row.player, row.tick, row);
  await recorder.close();
  expect(JSON.parse(readFileSync(join(folder, 'recording.json'), 'utf8'))).toEqual({ ...layout, version: 1 });
  const [played] = await matchesOf(RECORDING);
  expect(await matchesOf(folder)).toEqual([{ ...played, name: expect.any(String) }]);
  expect(() => new Recorder({ folder: folderWith({ 'recording.json': mapped }), layout: mapped })).toThrow(
    /has a "mapping".* Record to another folder/,
  );
});

test('a column of an unknown kind is refused by name', () => {
  const state = { x: { kind: 'place' } };
  expect(() => new Recorder({ folder: folderWith(), layout: { ...layout, state } })).toThrow(
    'layout.state.x.kind: is "place"',
  );
});

test('rows that cannot be written are reported once, and nothing throws', async () => {
  const errors = [];
  const recorder = new Recorder({
    folder: folderWith(),
    layout,
    onError: ({ message }) => errors.push(message),
  });
  await recorder.close();
  rmSync(recorder.file);
  for (const row of ROWS) recorder.add(row.player, row.tick, row);
  await recorder.close();
  expect(errors).toEqual([`${recorder.file}: is closed, so rows are dropped.`]);
});
