// Training on simulated people with no labels, among whom some cheat.
import { folderWith } from '../support/files.js';
import { train } from '../support/spg.js';
import { tappingGame } from '../support/tapping-game.js';
import { range } from '../support/workflows.js';
import { audit } from './support.js';

const CHEATS = {
  timewarp: { frameMs: 12 },
  autoclick: { holdMs: (random) => 2 + 10 * random() },
  turbo: { holdMs: (random) => 22 + 6 * random(), restMs: (random) => 22 + 6 * random() },
};

function written(honestCount, firstSeed) {
  const plays = [...range(honestCount).map((at) => [`honest ${at}`, {}]), ...Object.entries(CHEATS)];
  const seeded = plays.map(([name, options], at) => [name, { ...options, seed: firstSeed + at }]);
  return tappingGame(Object.fromEntries(seeded)).write(folderWith());
}

let training, result;
const playerOf = (name) => result.of(`by ${name}`, name);

beforeAll(async () => {
  training = await train(written(12, 1), '--samples', '32000');
  result = await audit(written(6, 100), training.model);
});

test('training names the cheats, and nobody else', () => {
  const named = [...training.stderr.matchAll(/match "by (.*?)", player "\1" \(/g)].map(([, name]) => name);
  expect(named.sort()).toEqual(Object.keys(CHEATS).sort());
});

test('the stated rate counts the flagged outlier, who may be honest', () => {
  expect(training.detector.falseFlags).toMatchObject({ people: 15, flags: 1 });
});

test('new cheats rank above every honest player', () => {
  const first = result.players.slice(0, 3).map(({ player }) => player);
  expect(first.sort()).toEqual(Object.keys(CHEATS).sort());
});

test('a turbo button is flagged, but what honest equipment could explain is not', () => {
  expect(result.players.filter(({ flagged }) => flagged).map(({ player }) => player)).toEqual(['turbo']);
  expect(playerOf('timewarp').signs.clock).toBeGreaterThan(0.7);
  expect(playerOf('autoclick').signs.tap).toBeGreaterThan(0.7);
});
