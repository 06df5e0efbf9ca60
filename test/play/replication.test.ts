// What the gateway sends one client of each frame, in made worlds whose rows come and go.
import { isDeepStrictEqual } from 'node:util';
import fc from 'fast-check';
import { createRandom, noise } from '../../netcode/index.js';
import { EVERYONE, packOperations, toColumns } from '../../spg/game/messages/frame.js';
import { OutgoingFrame, StateReplicator } from '../../spg/server/gateway/state-replicator.js';
import { NO_TICK } from '../../spg/server/packets/client-packets.js';
import { decodeState } from '../../spg/server/packets/delta.js';
import { decodeServerPacket } from '../../spg/server/packets/server-packets.js';
import { SEEDED } from '../support/files.js';
import { range } from '../support/workflows.js';
import { asDocumented, readDocumentedState } from './documented-client.js';

const PLAYER = 0;
const SIDE = 1000;
const HALF_AREA = 300;

function tableOf(name, ids, columns) {
  const named = Object.entries(columns).map(([key, valueOf]) => [key, Float32Array.from(ids, valueOf)]);
  return { name, ids: Uint32Array.from(ids), columns: toColumns(Object.fromEntries(named)) };
}

/** A quarter of the actors have no input. Shots last eight ticks, and their ids are far apart. */
function frameAt(tick, { seed, actors, speed }) {
  const along = (axis) => (id) =>
    (SIDE * noise(seed, id, axis, 0) + speed * tick * noise(seed, id, axis, 1)) % SIDE;
  const position = { x: along(0), y: along(1) };
  const rowsOf = (ids, columns) => ({
    ...tableOf('', ids, columns),
    origins: Uint8Array.from(ids, (id) => (id + (tick >> 3)) % 6),
    ages: Uint16Array.from(ids, (id) => (id * tick) % 3),
  });
  const anyActor = (at, end) => Math.floor(actors * noise(seed, tick, at, end));
  const operations = (method, destinationOf) =>
    packOperations(
      method,
      range(anyActor(-1, 0) >> 2).map((at) => ({
        source: anyActor(at, 0),
        destination: destinationOf(at),
        params: { at },
      })),
    );
  const shots = range(actors >> 1).map((at) => 1000 * ((tick + at) >> 3) + 7 * at);
  return {
    tick,
    revision: tick >> 2,
    inputs: rowsOf(range(Math.ceil(0.75 * actors)), { stick: (id) => noise(seed, id, tick, 2) }),
    actors: rowsOf(range(actors), { ...position, isCloaked: (id) => Number((id + (tick >> 4)) % 5 === 0) }),
    objects: [
      tableOf('shot', shots, position),
      tableOf('flag', [3, 4], position),
      ...(tick % 16 < 8 ? [tableOf('weather', [0], { wind: () => tick })] : []),
    ],
    operations: [
      ...operations('fire', () => EVERYONE),
      ...['trade', 'hit', 'taunt', 'win'].flatMap((method) => operations(method, (at) => anyActor(at, 1))),
    ],
  };
}

const VISIBILITY = {
  area({ actors }, player) {
    const [x, y] = actors.columns.map(({ values }) => values[player]);
    return { x, y, width: 2 * HALF_AREA, height: 2 * HALF_AREA };
  },
  hides: (frame) => (_, table, row) => table === 'actors' && frame.actors.columns[2].values[row] === 1,
  publicTables: ['flag'],
  operations: { hit: 'destination', taunt: 'source', win: 'everyone' },
  summary: (frame) => (player) => [tableOf('board', [player], { tick: () => frame.tick })],
};

/** What `VISIBILITY` lets the player see, worked out afresh. */
function allowedOf(frame) {
  const { tables, operations } = asDocumented(frame);
  const [inputs, actors, shots, ...others] = tables;
  const [, , ownX, ownY] = actors.rows.get(PLAYER);
  const isNear = (x, y) => Math.abs(x - ownX) <= HALF_AREA && Math.abs(y - ownY) <= HALF_AREA;
  const sees = (id) => {
    const [, , x, y, isCloaked] = actors.rows.get(id) ?? [];
    return id === PLAYER || id === EVERYONE || (isNear(x, y) && !isCloaked);
  };
  const only = (table, keeps) => ({ ...table, rows: new Map([...table.rows].filter(keeps)) });
  return {
    tables: [
      ...[inputs, actors].map((table) => only(table, ([id]) => sees(id))),
      only(shots, ([, [x, y]]) => isNear(x, y)),
      ...others,
      { name: 'board', columns: ['tick'], rows: new Map([[PLAYER, [frame.tick]]]) },
    ],
    operations: operations.filter(
      ({ method, source, destination }) =>
        (['hit', 'win'].includes(method) || sees(source)) &&
        (['taunt', 'win'].includes(method) || sees(destination)),
    ),
  };
}

/** Sends `ticks` frames over a link that loses and reorders both states and acknowledgements. */
function replicate(world, { ticks, visibility, stateBytes, loss = 0, maxDelay = 0, ackLoss = loss }) {
  const options = { axes: ['x', 'y'], visibility, stateBytes };
  const replicator = new StateReplicator(PLAYER, options);
  const random = createRandom(world.seed);
  const arrivals = range(ticks + 1).map(() => []);
  const carry = (tick, lossRatio, arrive) =>
    random() < lossRatio || arrivals[tick + 1 + Math.floor(random() * maxDelay)]?.push(arrive);
  const [documented, frames, received] = [new Map(), new Map(), []];
  let ackTick = NO_TICK;
  for (let tick = 0; tick < ticks; tick++) {
    const frame = frameAt(tick, world);
    const packet = replicator.packetFor(new OutgoingFrame(frame, options), ackTick);
    carry(tick, loss, (now) => {
      const { baseTick, delta } = decodeServerPacket(packet);
      const decoded = decodeState(delta, tick, frames.get(baseTick));
      frames.set(tick, decoded.frame);
      received.push({ frame, packet, decoded, state: readDocumentedState(packet, documented) });
      const newest = Math.max(...frames.keys());
      carry(now, ackLoss, () => (ackTick = newest));
    });
    for (const arrive of arrivals[tick + 1]) arrive(tick + 1);
  }
  return received;
}

const isSubset = (items, all) => items.every((item) => all.some((other) => isDeepStrictEqual(item, other)));
const idsOf = ({ rows }) => [...rows.keys()];

test('over any link, a state is within its budget, and holds true rows that the player may see and no others', () => {
  const seen = { whole: 0, partial: 0, deltas: 0 };
  const worlds = fc.record({ seed: fc.nat(), actors: fc.integer({ min: 1, max: 90 }), speed: fc.nat(40) });
  const links = fc.record({
    visibility: fc.constantFrom(VISIBILITY, VISIBILITY, undefined),
    stateBytes: fc.constantFrom(600, 601, 750, 1200, 3500),
    loss: fc.constantFrom(0, 0.1, 0.6),
    ackLoss: fc.constantFrom(0, 0.5, 0.97),
    maxDelay: fc.nat(12),
  });
  const property = fc.property(worlds, links, (world, link) => {
    for (const { frame, packet, decoded, state } of replicate(world, { ...link, ticks: 80 })) {
      const allowed = link.visibility ? allowedOf(frame) : asDocumented(frame);
      const { tables, operations } = state;
      const check = (what, isTrue) => isTrue || expect(`${what}, at tick ${frame.tick}`).toBe('true');
      check('it fits', packet.length <= link.stateBytes);
      check('the decoders agree', isDeepStrictEqual(asDocumented(decoded.frame), { tables, operations }));
      seen[decoded.inView ? 'partial' : 'whole']++;
      if (state.baseTick !== NO_TICK) seen.deltas++;
      if (!decoded.inView) {
        check('it is all that is allowed', isDeepStrictEqual({ tables, operations }, allowed));
        continue;
      }
      const [inputs, actors] = tables;
      check('it has the own actor', actors.rows.has(PLAYER));
      const withInput = idsOf(actors).filter((id) => id < frame.inputs.ids.length);
      check('actors come with their input', isDeepStrictEqual(idsOf(inputs), withInput));
      check('its operations are allowed', isSubset(operations, allowed.operations));
      allowed.tables.forEach(({ rows }, at) => {
        const isTrue = ([id, cells]) => isDeepStrictEqual(cells, rows.get(id));
        check('its rows are allowed and true', [...tables[at].rows].every(isTrue));
        check('its ids in view are allowed', at === 0 || decoded.inView[at - 1].every((id) => rows.has(id)));
      });
    }
  });
  fc.assert(property, { ...SEEDED, numRuns: 40 });
  expect(Math.min(...Object.values(seen))).toBeGreaterThan(200);
});

describe.each([
  ['acknowledges', 0],
  ['never acknowledges', 1],
])('past the budget, a client that %s', (_, ackLoss) => {
  const world = { seed: 1, actors: 400, speed: 0.01 };
  let received;
  beforeAll(() => (received = replicate(world, { ticks: 200, stateBytes: 1200, ackLoss })));

  test('is sent every actor in turn, and near ones most often', () => {
    const { rows } = asDocumented(received[0].frame).tables[1];
    const distanceOf = (id) => Math.hypot(...[2, 3].map((at) => rows.get(id)[at] - rows.get(PLAYER)[at]));
    const counts = range(world.actors)
      .sort((a, b) => distanceOf(a) - distanceOf(b))
      .map((id) => received.filter(({ state }) => state.tables[1].rows.has(id)).length);
    expect(counts[0]).toBe(200);
    expect(Math.min(...counts)).toBeGreaterThan(0);
    expect(Math.min(...counts.slice(0, 5))).toBeGreaterThan(10 * Math.max(...counts.slice(-100)));
  });

  test('is told that the others are still in view, and of all that it does or suffers', () => {
    const ownOf = ({ operations }) =>
      operations.filter(({ source, destination }) => source === PLAYER || destination === PLAYER);
    const calm = received.filter(({ frame }) => ownOf(asDocumented(frame)).length <= 5);
    expect(calm.flatMap(({ state }) => ownOf(state)).length).toBeGreaterThan(20);
    for (const { frame, state } of calm) expect(ownOf(state)).toEqual(ownOf(asDocumented(frame)));
    for (const { decoded } of received) expect(decoded.inView[0].join()).toBe(range(world.actors).join());
  });
});

test('a state has no base if its acknowledgement is 64 ticks old or of a state never sent, and no tick goes twice', () => {
  const options = { axes: [], stateBytes: 3500 };
  const replicator = new StateReplicator(PLAYER, options);
  const baseOf = ([tick, ackTick]) => {
    const frame = frameAt(tick, { seed: 1, actors: 4, speed: 1 });
    const packet = replicator.packetFor(new OutgoingFrame(frame, options), ackTick);
    return packet && decodeServerPacket(packet).baseTick;
  };
  const sends = [
    [10, 9],
    [73, 10],
    [73, 10],
    [74, 10],
    [75, 80],
    [76, 74],
  ];
  expect(sends.map(baseOf)).toEqual([NO_TICK, 10, undefined, NO_TICK, NO_TICK, 74]);
});
