import RAPIER from '@dimforge/rapier2d-deterministic-compat';
import { jest } from '@jest/globals';
import { packagePath } from '../../aif/platform/paths.js';
import { rapierPhysics } from '../../examples/rapier-pe/physics.js';
import { actorsOf, RADIUS, readShots, World } from '../../games/arena/public.js';
import { unpackOperations } from '../../spg/index.js';
import { disturb, MATCH } from '../support/disturb.js';
import { ALONE, newMatch } from '../support/match.js';
import { playMatch, runMatch } from '../support/spg.js';
import { describeWithBroker, range } from '../support/workflows.js';

const FOLDER = packagePath('examples/rapier-pe');
const WALLED = { version: 1, tileSize: 2000, walls: [{ x: 1000, y: 0, width: 16, height: 2000 }] };
const OPEN = { ...WALLED, walls: [] };
/** How far a contact may give way. */
const SLACK = 0.5;

let memory;
beforeAll(async () => {
  const instantiate = jest.spyOn(WebAssembly, 'instantiate');
  await RAPIER.init();
  memory = (await instantiate.mock.results[0].value).instance.exports.memory;
});

function rapierMatch({ players = 1, map = OPEN, place }) {
  const match = newMatch({ players, map, place });
  match.game.engines.physics = rapierPhysics(new World({ players, seed: 1, map }));
  return match;
}

test('free motion is that of the built-in PE', () => {
  const ours = rapierMatch({ place: ALONE });
  const builtIn = newMatch({ place: ALONE });
  for (const tick of range(90)) for (const match of [ours, builtIn]) match.play([tick < 60 ? 1 : -1, 0.5, 0]);
  expect(ours.value('y')).toBeGreaterThan(2150);
  for (const name of ['x', 'y', 'vx', 'vy']) expect(ours.value(name)).toBeCloseTo(builtIn.value(name), 1);
});

test('a player stops at a wall, and slides along it', () => {
  const { play, value } = rapierMatch({ map: WALLED, place: { x: [950, 3500], y: [500, 3500] } });
  range(60).forEach(() => play([1, 0.5, 0]));
  expect(Math.abs(value('x') - (1000 - RADIUS))).toBeLessThan(SLACK);
  expect([value('vx'), value('vy')]).toEqual([expect.closeTo(0, 1), expect.closeTo(2, 1)]);
});

test('actors that overlap are pushed apart, and one that is rammed is carried along', () => {
  const { play, value } = rapierMatch({ players: 2, place: { x: [2000, 2010, 800], y: [2000, 2000, 800] } });
  const gap = () => value('x', 1) - value('x', 0);
  range(30).forEach(() => play([0, 0, 0], [0, 0, 0]));
  expect(gap()).toBeGreaterThan(2 * RADIUS - SLACK);
  range(30).forEach(() => play([1, 0, 0], [0, 0, 0]));
  expect(Math.abs(gap() - 2 * RADIUS)).toBeLessThan(SLACK);
  expect(value('vx', 1)).toBeCloseTo(2, 1);
});

test.each([
  ['hits a player in the open', OPEN, [[0, 1]]],
  ['is stopped by a wall', WALLED, []],
])('a shot %s', (_, map, expected) => {
  const { play, gse } = rapierMatch({
    players: 2,
    map,
    place: { x: [900, 1100, 3000], y: [1500, 1500, 3000] },
  });
  const frames = range(20).map((tick) => play([0, 0, tick === 0 ? 1 : 0], [0, 0, 0]).state.frame);
  const hits = frames.flatMap((frame) => unpackOperations(frame, 'hit'));
  expect(hits.map(({ source, destination }) => [source, destination])).toEqual(expected);
  expect([readShots(frames[3]).length, readShots(gse.latest).length]).toEqual([1, 0]);
});

test('a frame gets the same answer whenever it is asked, and WebAssembly keeps no memory', () => {
  const { play, game, gse } = rapierMatch({ players: 8, map: WALLED });
  const playBots = () => play(...range(8).map((id) => game.bots(gse.latest)(id, gse.latest.tick + 1)));
  const { frame } = range(100).map(playBots).at(-1).state;
  const answer = game.engines.physics(frame);
  const bytes = memory.buffer.byteLength;
  range(500).forEach(playBots);
  expect([game.engines.physics(frame), memory.buffer.byteLength]).toEqual([answer, bytes]);
});

describeWithBroker('inside spg-online', () => {
  test('no one enters a wall, shots hit, and killing it leaves the state hash', async () => {
    const { summary, states, restarted } = await disturb([[150, 'PE']], { swap: { PE: FOLDER } });
    const world = new World({ players: 8, seed: 1 });
    for (const { frame } of states) {
      const { x, y } = actorsOf(frame);
      expect([...x].filter((_, row) => world.pushOut({ x: x[row], y: y[row] }, RADIUS - SLACK))).toEqual([]);
    }
    expect(states.flatMap(({ frame }) => unpackOperations(frame, 'hit')).length).toBeGreaterThan(5);
    expect(restarted).toEqual(['PE']);
    expect(summary.rollbacks.count).toBeGreaterThan(0);
    expect(summary.stateHash).toBe((await runMatch(MATCH, '--swap', `PE=${FOLDER}`)).summary.stateHash);
    expect(summary.stateHash).not.toBe((await playMatch(MATCH)).summary.stateHash);
  });
});
