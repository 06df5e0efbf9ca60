// Honest play as real games give it, and cheats within it. The model's own training data holds a logger's glitches.
import { join } from 'node:path';
import { describeBudget } from '../../spg/audit/wording.js';
import { folderWith } from '../support/files.js';
import { madeGame } from '../support/made-games.js';
import { aif } from '../support/processes.js';
import { ROVER, roverGame } from '../support/rover-game.js';
import { audit } from './support.js';

const FAR = 30_000_000;
const { layout } = roverGame({ ticks: 1 });
const withCells = (cells, changes) =>
  Object.entries(changes).reduce((all, [name, value]) => all.with(ROVER[name], value), cells);

/** Fresh play under a match's name, with `change` giving the cells that differ in a row. */
function play(match, options = {}, change = () => ({})) {
  return roverGame({ seed: 2, ...options }).rows.map((row) => {
    const named = Object.fromEntries(Object.entries(ROVER).map(([name, at]) => [name, row.cells[at]]));
    const { corrected, ...changes } = change(named, row.tick);
    return { ...row, match, cells: [...withCells(row.cells, changes), corrected] };
  });
}

function written(rows) {
  const { csv } = madeGame({ ...layout, state: { ...layout.state, snapped: {} } }, rows);
  return folderWith({ 'recording.json': { ...layout, corrected: 'snapped' }, 'play.csv': csv() });
}

const NO_INPUT = { wheel: undefined, pedal: undefined };
const teleported = ({ x }, tick) => ({ x: x + 4 * (Math.floor(tick / 150) % 2) });
const GLITCHES = {
  'm1 p0 300': { x: -9999, z: -9999 },
  'm2 p1 700': { x: 0, z: 0 },
  'm3 p0 500': { speed: 99999 },
};

let model, training, result;
const playersOf = (match) => result.players.filter((player) => player.match === match);
const scoresOf = (match) => ['p0', 'p1'].map((player) => result.of(match, player).score);

beforeAll(async () => {
  const game = roverGame({ matches: 8 });
  const rows = game.rows.map((row) => ({
    ...row,
    cells: withCells(row.cells, GLITCHES[`${row.match} ${row.player} ${row.tick}`] ?? {}),
  }));
  model = join(folderWith(), 'model');
  training = await aif(['train', game.write(folderWith(), rows), '--model', model, '--samples', '60000']);
  const matches = [
    play('honest'),
    play('12 decimals', { decimals: 12 }),
    play('2 decimals', { decimals: 2 }),
    play('32-bit floats far out', { decimals: 12 }, ({ x, z }) => ({
      x: Math.fround(x + 1e5),
      z: Math.fround(z + 1e5),
    })),
    play('far', {}, ({ x, z }) => ({ x: x + FAR, z: z - FAR })),
    play('a large clock', {}, ({ clock }) => ({ clock: clock + 1.8e12 })),
    play('a glitch', {}, (_, tick) => (tick === 400 ? { x: -9999, z: -9999 } : {})),
    play('no input', {}, () => NO_INPUT),
    play('corrected teleports', {}, (row, tick) => ({
      ...teleported(row, tick),
      corrected: Number(tick % 150 === 0),
    })),
    play('boat', { pace: 3 }, () => ({ vehicle: 'boat' })),
    play('sometimes flying', {}, (row, tick) =>
      tick % 150 < 2 ? { ...teleported(row, tick), gait: 'fly' } : teleported(row, tick),
    ),
    play('teleports', {}, teleported),
    play('teleports far out', {}, (row, tick) => ({ x: teleported(row, tick).x + FAR })),
    play('teleports with no input', {}, (row, tick) => ({ ...teleported(row, tick), ...NO_INPUT })),
    play('fast with 2 decimals', { pace: 1.1, decimals: 2 }),
    play('fast with 12 decimals', { pace: 1.1, decimals: 12 }),
    play('fast with no input', { pace: 5 }, () => NO_INPUT),
    play('fast with positions alone', { pace: 5 }, () => ({
      ...NO_INPUT,
      gait: undefined,
      speed: undefined,
    })),
  ];
  result = await audit(written(matches.flat()), model);
});

test.each([
  'honest',
  '12 decimals',
  '2 decimals',
  '32-bit floats far out',
  'far',
  'a large clock',
  'a glitch',
  'no input',
  'corrected teleports',
  'sometimes flying',
])('honest play is judged, and far from a flag: %s', (match) => {
  expect(Math.max(...scoresOf(match))).toBeLessThan(0.6);
  expect(Math.min(...playersOf(match).map(({ seconds }) => seconds))).toBeGreaterThan(58);
});

test.each([
  ['teleports', 'jumped further in one step'],
  ['teleports far out', 'jumped further in one step'],
  ['teleports with no input', 'jumped further in one step'],
  ['fast with 2 decimals', 'moved faster than honest players'],
  ['fast with 12 decimals', 'moved faster than honest players'],
  ['fast with no input', 'moved faster than honest players'],
  ['fast with positions alone', 'moved faster than honest players'],
])('a cheat is flagged: %s', (match, reason) => {
  const flagged = { flagged: true, reasons: expect.arrayContaining([expect.stringMatching(reason)]) };
  expect(playersOf(match)).toMatchObject([flagged, flagged]);
});

test('no reason gives a share of over 100%', () => {
  const shares = result.players.flatMap(({ reasons }) => reasons.join().match(/\d+(?=%)/g) ?? []).map(Number);
  expect(Math.max(...shares)).toBeGreaterThan(90);
  expect(Math.max(...shares)).toBeLessThanOrEqual(100);
});

test('training reports the rows that it set aside, and learns the column as if they were not there', () => {
  expect(training.stderr).toMatch('set aside "x", "z" in 2 rows');
  expect(training.stderr).toMatch(/set aside "speed" in 1 row.* 99999, in match "m3", player "p0", tick 500/);
  expect(training.stdout).not.toMatch(/Left to classic methods.*speed/);
});

test('play under a value that training never saw is no evidence, and is counted and named', () => {
  const unseen = [{ column: 'vehicle', value: 'boat', rows: 1200 }];
  expect(result.of('boat', 'p0')).toMatchObject({ score: 0, flagged: false, seconds: 0, unseen });
  expect(result.unseen).toEqual([
    { column: 'vehicle', value: 'boat', rows: 2400 },
    { column: 'gait', value: 'fly', rows: 32 },
  ]);
  expect(result.judged).toBe(result.players.length - 2);
  expect(result.notes.join()).toMatch('"boat" in vehicle (2,400 rows)');
});

test.each([
  [['boat'], 'Nobody could be judged, of 2 players.'],
  [['boat', 'buggy'], '0 of 2 players flagged, and 2 more could not be judged.'],
])('the headline of an audit of %j counts only those who were judged', async (vehicles, headline) => {
  const rows = vehicles.flatMap((vehicle) => play(vehicle, { ticks: 200 }, () => ({ vehicle })));
  const { stdout } = await aif(['audit', written(rows), '--model', model]);
  expect(stdout).toMatch(`\n${headline}\n`);
  expect(stdout).not.toMatch('20 player-hours');
});

test('the false-alarm budget is stated only where the honest play can bear it out', () => {
  expect(training.stdout).toMatch(
    '16 player-minutes of honest play, which cannot show that false flags are rarer than one in 5.3',
  );
  expect(training.stdout).not.toMatch('20 player-hours');
  expect(describeBudget(20, 2.6)).toMatch('rarer than one in 52 player-seconds');
  expect(describeBudget(20, 3600)).toBe('Its limits are set for one false flag in 20 player-hours.');
});
