// What a person's client and picture hold of a large arena, with the gateway's sessions and the real client.
import { createCanvas } from '@napi-rs/canvas';
import { clientBytesSection, measureClientBytes } from '../../bench/speed/client-bytes.js';
import { TOP_SPEED } from '../../games/arena/layout.js';
import { LARGEST_PICTURE } from '../../games/arena/visibility.js';
import { LINK_PRESETS } from '../../netcode/index.js';
import { Interest } from '../../spg/game/interest.js';
import { column, columnsByName, findTable } from '../../spg/game/messages/frame.js';
import { drawPicture } from '../../spg/game/picture.js';
import { sceneOf } from '../../spg/game/scene.js';
import { Renderer } from '../../spg/server/video/renderer.js';
import { layout, newMatch } from '../support/match.js';
import { range } from '../support/workflows.js';
import { readDocumentedState } from './documented-client.js';
import { join, play } from './stepped-client.js';
import { distanceBetween, positionIn, steppedServer, stepsOf } from './stepped-server.js';

const LATE = { ...LINK_PRESETS.perfect, latencyMs: 100 };
const isInside = ({ x, y, width, height }, [atX, atY]) =>
  Math.abs(atX - x) <= width / 2 && Math.abs(atY - y) <= height / 2;

/** One person among bots. `scenes` holds what the person saw at each tick, after a second to settle. */
function playAmongBots(options, ticks, conditions = LATE, each = () => {}) {
  const server = steppedServer({ x: [], y: [], hasBots: true, ...options });
  const person = join(server, { conditions });
  play(server, [person], 60);
  const scenes = range(ticks).map((at) => {
    each(person, at);
    play(server, [person], 1);
    return person.client.scene(server.nowMs);
  });
  return { server, person, scenes };
}

describe('in an arena of 40 players', () => {
  let match;
  beforeAll(() => {
    const map = { version: 1, tileSize: 700, walls: [] };
    // The person begins dead, and respawns elsewhere while they are watched.
    const place = { alive: [0], respawnIn: [150] };
    match = playAmongBots(
      { players: 40, map, hides: true, x: [400], y: [400], place },
      420,
      LATE,
      (person, at) => {
        person.stick = [Math.cos(at / 60), Math.sin(at / 60)];
      },
    );
  });

  test('a client written from the first docs is sent the actors nearby, and nothing of the others', () => {
    const { server, person } = match;
    const states = new Map();
    const sets = new Set();
    for (const packet of person.received) readDocumentedState(packet, states);
    for (const frame of server.frames.filter(({ tick }) => states.has(tick))) {
      const { tables, operations } = states.get(frame.tick);
      const area = server.game.visibility.area(frame, 0);
      const near = [...frame.actors.ids].filter((id) => isInside(area, positionIn(frame, id)));
      const [inputs, actors] = tables.map(({ rows }) => [...rows.keys()]);
      expect([actors, inputs]).toEqual([near, near.filter((id) => id < 40)]);
      expect(near.length).toBeLessThan(30);
      expect(tables[1].rows.get(0).slice(2, 4)).toEqual(positionIn(frame, 0));
      for (const { method, source, destination } of operations)
        expect(near).toContain(method === 'fire' ? source : destination);
      sets.add(near.join());
    }
    expect(sets.size).toBeGreaterThan(10);
  });

  test("the largest picture lies in the area that was sent, also through the player's death and respawn", () => {
    const { server, scenes } = match;
    const own = scenes.map(({ frame }) => positionIn(frame, 0));
    expect(Math.max(...own.slice(1).map((at, index) => distanceBetween(at, own[index])))).toBeGreaterThan(
      500,
    );
    for (const scene of scenes) {
      const { x, y } = server.game.view.camera(scene);
      const corner = (sign) => [
        x + (sign * LARGEST_PICTURE.width) / 2,
        y + (sign * LARGEST_PICTURE.height) / 2,
      ];
      expect([-1, 1].map((sign) => isInside(scene.area, corner(sign)))).toEqual([true, true]);
    }
  });

  test('every player has a name, and actors that come into view are drawn where they are', () => {
    const { server, scenes } = match;
    for (const { frame, names } of scenes) {
      expect(names).toHaveLength(40);
      const truth = server.frames[frame.tick];
      const errors = [...frame.actors.ids.subarray(1)].map((id) =>
        distanceBetween(positionIn(frame, id), positionIn(truth, id)),
      );
      expect(Math.max(...errors)).toBeLessThan(15);
    }
  });
});

test('past the budget, the client keeps all actors, knows which are stale, and draws them near the truth', () => {
  const options = { players: 24, map: { version: 1, tileSize: 500, walls: [] }, stateBytes: 1200 };
  const conditions = { ...LATE, jitterMs: 20, lossRatio: 0.05 };
  const { server, person, scenes } = playAmongBots(options, 180, conditions);
  expect(
    Math.max(...person.received.filter(([kind]) => kind === 131).map(({ length }) => length)),
  ).toBeLessThanOrEqual(1200);
  const stale = person.client.interpolator.frames.slice(-160).flatMap((frame) => {
    expect([frame.actors.ids.length, frame.inputs.ids.length]).toEqual([30, 24]);
    expect(frame.staleTicks.get('actors').has(0)).toBe(false);
    return [...frame.staleTicks.get('actors')].map(([id, ticks]) => {
      const [truth, sent] = [server.frames[frame.tick], server.frames[frame.tick - ticks]];
      expect(column(frame.actors, 'cooldown')[id]).toBe(column(sent.actors, 'cooldown')[id]);
      return [frame, sent].map((each) => distanceBetween(positionIn(each, id), positionIn(truth, id)));
    });
  });
  const medianOf = (at) => stale.map((errors) => errors[at]).sort((a, b) => a - b)[stale.length >> 1];
  expect(stale.length).toBeGreaterThan(1000);
  expect(medianOf(0)).toBeLessThan(0.6 * medianOf(1));
  // Corrections are smoothed, so a living actor seldom moves much faster on the screen than it can.
  const steps = range(30).flatMap((id) => stepsOf(scenes.map(({ frame }) => positionIn(frame, id))));
  expect(steps.filter((step) => step > 1.5 * TOP_SPEED).length / steps.length).toBeLessThan(0.015);
});

test('the scoreboard has the five leaders and the viewer, with their ranks among all players', () => {
  const score = [3, -2, 7, 0, 7, 1, 9, 0, 4, -1];
  const { game, gse } = newMatch({ players: 10, place: { score: [...score, 99] } });
  const boardOf = (player) => {
    const table = findTable(
      new Interest(gse.latest, ['x', 'y'], game.visibility).frameFor(player),
      'scoreboard',
    );
    const { rank, score: points } = columnsByName(table);
    return [...table.ids].map((id, row) => `${rank[row]}. ${id}: ${points[row]}`).sort();
  };
  const leaders = ['1. 6: 9', '2. 2: 7', '3. 4: 7', '4. 8: 4', '5. 0: 3'];
  expect([4, 7, 1].map(boardOf)).toEqual([
    leaders,
    [...leaders, '8. 7: 0'],
    ['1. 6: 9', '10. 1: -2', ...leaders.slice(1)],
  ]);
});

test.each([
  [900, 100],
  [100, 900],
])('a picture of %i by %i is blank past the largest size, and outside the area', (width, height) => {
  const { game, gse } = newMatch({ players: 1, place: { x: [2000], y: [2000] } });
  const scene = sceneOf(gse.latest, { player: 0, tick: 0, tickRate: 60 }, [], new Map());
  const zoom = Math.min(width / 860, height / 620);
  const drawnExtent = (area) => {
    const pen = createCanvas(width, height).getContext('2d');
    drawPicture(pen, { ...game.view, overlay: undefined }, { ...scene, area }, { width, height });
    const { data } = width > height ? pen.getImageData(0, 20, width, 1) : pen.getImageData(20, 0, 1, height);
    return range(900).filter((at) => data[4 * at + 2] !== 0x20).length;
  };
  const largest = width > height ? LARGEST_PICTURE.width : LARGEST_PICTURE.height;
  expect(Math.abs(drawnExtent(undefined) - zoom * largest)).toBeLessThan(3);
  expect(Math.abs(drawnExtent({ x: 2000, y: 2000, width: 700, height: 700 }) - zoom * 700)).toBeLessThan(3);
});

test("a Thin Client's video is the same wherever a hidden actor is, and whatever it does", () => {
  const pictureWith = (x, fires) => {
    const match = newMatch({ players: 2, place: { x: [500, x, 3500], y: [500, 500, 3500] } });
    const renderer = new Renderer(layout, match.game, { width: 320, height: 180 });
    renderer.addFrame(match.play([0, 0, 0], [0, 1, fires]).state.frame, [0]);
    return { pixels: renderer.draw(0), events: renderer.sceneFor(0).events.length };
  };
  const [far, further, near] = [pictureWith(2000, 0), pictureWith(3000, 1), pictureWith(1200, 1)];
  expect([far.pixels.equals(further.pixels), far.pixels.equals(near.pixels)]).toEqual([true, false]);
  expect([further.events, near.events]).toEqual([0, 1]);
});

test('the bytes to a client grow with the players only when everything is sent', () => {
  const size = { few: 50, many: 200, clients: 32, seeds: 1, warmUpTicks: 10, ticks: 10, ackTicks: 6 };
  const result = measureClientBytes(size);
  expect(result.clientBytesGrowth).toBeLessThan(1.5);
  expect(result.cases.everything.growth).toBeGreaterThan(3.5);
  expect(clientBytesSection(result)).toContain('so visibility is what limits');
});
