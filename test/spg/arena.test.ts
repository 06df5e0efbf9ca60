import { arena } from '../../games/arena/index.js';
import { RADIUS, RESPAWN_TICKS, TOP_SPEED } from '../../games/arena/layout.js';
import pillars from '../../games/arena/maps/pillars.json' with { type: 'json' };
import { ROUND_TICKS, World } from '../../games/arena/world.js';
import { runEngine } from '../../spg/game/game.js';
import { column, findTable, unpackOperations } from '../../spg/game/messages/frame.js';
import { ALONE, newMatch } from '../support/match.js';
import { range } from '../support/workflows.js';

function botMatch(players, seed, ticks) {
  const match = newMatch({ players, seed, map: pillars });
  return range(ticks).map((tick) => {
    const bots = match.game.bots(match.gse.latest);
    return match.play(...range(players).map((player) => bots(player, tick))).state.frame;
  });
}

test('velocity moves a fifth of the way to the stick times the top speed, each tick', () => {
  const { play, value } = newMatch({ place: ALONE });
  let vx = 0;
  let x = 2000;
  for (const stick of [1, 1, 0.5, -1, 0, 0]) {
    play([stick, 0, 0]);
    vx += (stick * TOP_SPEED - vx) / 5;
    x += vx;
    expect([value('vx'), value('x'), value('y')]).toEqual([
      expect.closeTo(vx, 5),
      expect.closeTo(x, 2),
      2000,
    ]);
  }
});

test('a wall stops a player, who slides along it', () => {
  const map = { version: 1, tileSize: 2000, walls: [{ x: 100, y: 0, width: 20, height: 2000 }] };
  const { play, value } = newMatch({ map, place: ALONE });
  range(60).forEach(() => play([1, 0.5, 0]));
  expect([value('x'), value('vx'), value('vy')]).toEqual([
    2100 - RADIUS,
    0,
    expect.closeTo(TOP_SPEED / 2, 3),
  ]);
  expect(() => arena.create({ players: 1, seed: 1, map: { ...map, tileSize: 200 } })).toThrow(
    'walls[0]: reaches past',
  );
});

test('two players on one spot push each other apart', () => {
  const { play, value } = newMatch({ players: 2, place: { x: [2000, 2000, 800], y: [2000, 2000, 800] } });
  play([0, 0, 0], [0, 0, 0]);
  expect([value('x', 0), value('x', 1)]).toEqual([2000 - RADIUS, 2000 + RADIUS]);
});

test('shots hurt, rumble, eliminate and score, and the victim respawns', () => {
  const { play, value } = newMatch({ players: 2, place: { x: [2000, 2200, 800], y: [2000, 2000, 800] } });
  const rumbles = [];
  while (value('alive', 1) === 1 && rumbles.length < 20)
    rumbles.push(...unpackOperations(play([0, 0, 1], [0, 0, 0]).state.frame, 'rumble'));
  expect(rumbles.map(({ destination, params }) => [destination, params.strength])).toEqual([
    ...Array(5).fill([1, 0.5]),
    [1, 1],
  ]);
  expect([value('score', 0), value('health', 0)]).toEqual([1, 100]);
  range(RESPAWN_TICKS - 1).forEach(() => play([0, 0, 0], [1, 0, 1]));
  expect([value('alive', 1), value('x', 1)]).toEqual([0, 2200]);
  play([0, 0, 0], [0, 0, 0]);
  expect([value('alive', 1), value('health', 1)]).toEqual([1, 100]);
});

test('the play area shrinks until it hurts a player in a corner', () => {
  const { play, value } = newMatch({ place: { x: [60, 2000], y: [60, 2000] } });
  const radii = range(500).map(() => column(findTable(play([0, 0, 0]).state.frame, 'zone'), 'radius')[0]);
  expect(radii).toEqual(radii.toSorted((a, b) => b - a));
  expect([value('score'), value('alive')]).toEqual([-1, 0]);
  const world = new World({ players: 1, seed: 1 });
  expect(world.zoneRadius(ROUND_TICKS)).toBe(world.zoneRadius(0));
});

test('a CPU actor hunts a player down', () => {
  const { play } = newMatch({ place: { x: [2000, 2300], y: [2000, 2000] } });
  const eliminations = range(600).flatMap(() => unpackOperations(play([0, 0, 0]).state.frame, 'eliminate'));
  expect(eliminations).toMatchObject([{ source: 1, destination: 0 }]);
});

test('a match repeats from its seed, and its engines change nothing that they are given', () => {
  const frames = botMatch(8, 5, 300);
  expect(botMatch(8, 5, 300).at(-1)).toEqual(frames.at(-1));
  expect(botMatch(8, 6, 300).at(-1).actors).not.toEqual(frames.at(-1).actors);
  expect(frames.flatMap((frame) => unpackOperations(frame, 'hit')).length).toBeGreaterThan(10);
  const busy = frames.find((frame) => unpackOperations(frame, 'hit').length > 0);
  const before = JSON.stringify(busy);
  for (const engine of ['behaviour', 'physics', 'rules'])
    runEngine(arena.create({ players: 8, seed: 5 }), engine, busy);
  expect(JSON.stringify(busy)).toBe(before);
});

test.each([1, 64, 1000])('%i players stay on a map that grows with them, and out of its walls', (players) => {
  const world = new World({ players, seed: 1 });
  const { actors } = botMatch(players, 1, 30).at(-1);
  expect((world.size / 600) ** 2 / Math.max(8, players)).toBeCloseTo(0.5, 0.7);
  const stuck = range(world.actors).filter((row) =>
    world.pushOut({ x: column(actors, 'x')[row], y: column(actors, 'y')[row] }, RADIUS - 0.01),
  );
  expect([actors.ids.length, stuck]).toEqual([players + Math.ceil(players / 4), []]);
});
