// Honest play as real games give it, and cheats within it. The model's own training data holds a logger's glitches.
import { join } from 'node:path';
import { folderWith } from '../support/files.js';
import { aif } from '../support/processes.js';
import { ROVER, roverGame } from '../support/rover-game.js';
import { train } from '../support/spg.js';
import { syntheticGame } from '../support/synthetic-games.js';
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
  const { csv } = syntheticGame({ ...layout, state: { ...layout.state, snapped: {} } }, rows);
  return folderWith({ 'recording.json': { ...layout, corrected: 'snapped' }, 'play.csv': csv() });
}

const NO_INPUT = { wheel: undefined, pedal: undefined };
const NO_POSITION = { x: undefined, z: undefined };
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
  training = await aif(['train', game.write(folderWith(), rows), '--model', model, '--samples', '24000']);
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
    play(
      'many glitches',
      {},
      (_, tick) => [{ x: -9999 }, { x: 0, z: 0 }][tick % 200 < 4 ? Math.floor(tick / 200) % 2 : -1] ?? {},
    ),
    play('a position in every third row', {}, (_, tick) => (tick % 3 ? NO_POSITION : {})),
    play('fast with a position in every third row', { pace: 1.25 }, (_, tick) =>
      tick % 3 ? NO_POSITION : {},
    ),
    play('every second row').filter(({ tick }) => tick % 2 === 0),
    play('fast in every fourth row', { pace: 1.25 }).filter(({ tick }) => tick % 4 === 0),
    play('blinks', {}, ({ x }, tick) => (tick % 150 === 70 ? { x: x + 4 } : {})),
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
  'many glitches',
  'a position in every third row',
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
  ['blinks', 'jumped further in one step'],
  ['fast with a position in every third row', 'moved faster than honest players'],
  ['fast in every fourth row', 'moved faster than honest players'],
  ['fast with 2 decimals', 'moved faster than honest players'],
  ['fast with 12 decimals', 'moved faster than honest players'],
  ['fast with no input', 'moved faster than honest players'],
  ['fast with positions alone', 'moved faster than honest players'],
])('a cheat is flagged: %s', (match, reason) => {
  const flagged = { flagged: true, reasons: expect.arrayContaining([expect.stringMatching(reason)]) };
  expect(playersOf(match)).toMatchObject([flagged, flagged]);
});

test('honest play at half the rate is not flagged', () =>
  expect(Math.max(...scoresOf('every second row'))).toBeLessThan(0.6));

test('the audit counts the rows that it set aside', () => {
  expect(['a glitch', 'many glitches'].map((match) => result.of(match, 'p0').placeholders)).toEqual([1, 24]);
  expect(result.notes.join()).toMatch('Set aside 50 rows');
});

test('where honest players respawn with no mark, teleports of any length are still flagged', async () => {
  // Each player respawns once, and some twice.
  const respawning = (options) =>
    roverGame(options).rows.map((row) => {
      const times = Number(row.tick > 500) + Number(row.tick > 900 && row.match === 'm1');
      return { ...row, cells: withCells(row.cells, { x: row.cells[ROVER.x] + 50 * times }) };
    });
  const { model: own } = await train(written(respawning({ matches: 8 })), '--samples', '20000');
  const cheats = [4, 50, 5000].map((length) =>
    play(`by ${length}`, { players: 1 }, ({ x }, tick) => ({ x: x + length * (Math.floor(tick / 100) % 2) })),
  );
  const { players } = await audit(written([...respawning({ matches: 2, seed: 3 }), ...cheats.flat()]), own);
  const flagged = players.filter((player) => player.flagged).map(({ match }) => match);
  expect(flagged.sort()).toEqual(['by 4', 'by 50', 'by 5000']);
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
  expect(stdout).toMatch('20 player-hours is not confirmed');
});

test('training and the audit state the rate of false flags that the honest play supports', () => {
  expect(training.stdout).toMatch(
    '0 false flags in 16 player-minutes from 16 players: with 95% confidence, at most one in 5.3 player-minutes.',
  );
  expect(training.stdout).toMatch('20 player-hours is not confirmed');
  expect(result.model.falseFlags).toMatchObject({
    people: 16,
    flags: 0,
    maxPerHour: expect.closeTo(11.2, 1),
  });
});
