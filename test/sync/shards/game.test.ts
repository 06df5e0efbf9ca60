import fc from 'fast-check';
import { arena } from '../../../games/arena/index.js';
import { Bindings } from '../../../spg/game/controllers/bindings.js';
import { column } from '../../../spg/game/messages/frame.js';
import { isActor } from '../../../spg/sync/shards/game/entities.js';
import { GameWorld } from '../../../spg/sync/shards/game/game-world.js';
import { OwnershipCheck } from '../../../spg/sync/shards/game/ownership-check.js';
import { regionRecordsOf } from '../../../spg/sync/shards/region-ownership.js';
import { SEEDED } from '../../support/files.js';
import { newMatch } from '../../support/match.js';
import { range } from '../../support/workflows.js';
import { cluster, expectEqualReplicas, expectExactlyOnce, SYNCS } from './support.js';
import { inputsAt } from '../../support/controller-data.js';

const MAP = { version: 1, tileSize: 1000, walls: [] };
const COLUMNS = Object.keys(arena.layout.state);
const bindings = new Bindings(arena);
const STILL = [0, 0, 0];
const RIGHT = [1, 0, 0];
const FIRE = [0, 0, 1];

/**
 * Puts players 0 and 1 at these x on one line. Two more players and the CPU's actor stand far off, so that
 * the border of two servers is at x = 1000, and four have another at y = 1000. `seen` records the actors in
 * each tick of physics.
 */
async function setUpBorder([first, second], { ticks, servers = 2, health = 100, ...options }) {
  const matchOptions = { players: 4, seed: 1, map: MAP };
  const real = arena.create(matchOptions);
  const seen = [];
  const game = {
    ...real,
    initialState() {
      const state = real.initialState();
      state.columns.x.set([first, second, 200, 1800, 1800]);
      state.columns.y.set([700, 700, 200, 200, 1800]);
      state.columns.health[1] = health;
      return state;
    },
    engines: {
      ...real.engines,
      physics: (frame) => {
        seen.push({ tick: frame.tick, own: [...frame.inputs.ids], all: [...frame.actors.ids] });
        return real.engines.physics(frame);
      },
    },
  };
  const world = new GameWorld(
    { ...arena, game, options: matchOptions },
    { ticks, snapshotTicks: 2, regions: servers, tileSide: 4 },
  );
  const run = await cluster(world, options);
  const press = (tick, ...inputs) =>
    world.inputs.receive({ blocks: [bindings.write(inputsAt(tick, inputs))] }, tick);
  const actor = (id) => {
    const found = run.scorer.state.reports
      .flatMap(regionRecordsOf)
      .flatMap(({ region, state }) =>
        state.own
          .filter((entity) => isActor(entity) && entity.id === id)
          .map(({ values }) => ({ region, values })),
      );
    expect(found).toHaveLength(1);
    return {
      region: found[0].region,
      ...Object.fromEntries(COLUMNS.map((name, at) => [name, found[0].values[at]])),
    };
  };
  return { ...run, press, actor, seen };
}

describe.each(SYNCS)('with %s', (sync) => {
  test('a player who crosses is handed over once, moves as on one server, and never leaves sight', async () => {
    const run = await setUpBorder([900, 800], { ticks: 60, sync });
    const alone = newMatch({ map: MAP, place: { x: [900, 1800], y: [700, 1800] } });
    run.runTo(59, (tick) => {
      run.press(tick, RIGHT, STILL);
      alone.play(RIGHT);
    });
    const summary = run.settle();
    expectEqualReplicas(summary, sync);
    expect(summary.handovers).toEqual({ sent: 1, received: 1, duplicated: 0, lost: 0 });
    expect(run.actor(0)).toMatchObject({ region: 1, x: column(alone.gse.latest.actors, 'x')[0] });
    // Players 1 and 3 stay on either side. The first snapshot takes a few ticks to arrive.
    for (const watcher of [1, 3]) {
      const frames = run.seen.filter(({ tick, own }) => tick >= 4 && own.includes(watcher));
      expect(frames.map(({ all }) => all.includes(0))).toEqual(Array(56).fill(true));
    }
  });
});

test.each([
  [
    'flies over the border',
    [850, 1150],
    { objects: { sent: 1, received: 1 }, effects: { sent: 1, received: 1 } },
  ],
  [
    'hits a ghost that leans over it',
    [855, 1002],
    { objects: { sent: 0, received: 0 }, effects: { sent: 2, received: 2 } },
  ],
  [
    'comes from out of sight',
    [620, 1100],
    { objects: { sent: 1, received: 1 }, effects: { sent: 1, received: 1 } },
  ],
])('a shot that %s kills once, and its shooter gets the point', async (_, xs, transfers) => {
  const run = await setUpBorder(xs, { ticks: 90, health: 10, sync: 'border', loss: 0.2 });
  run.runTo(89, (tick) => run.press(tick, tick === 20 ? FIRE : STILL, STILL));
  expect(run.settle()).toMatchObject({ isSettled: true, ...transfers });
  expect([run.actor(0), run.actor(1)]).toMatchObject([
    { region: 0, score: 1, health: 100 },
    { region: 1, score: 0, alive: 0 },
  ]);
});

test('a point follows a shooter who has crossed meanwhile', async () => {
  const run = await setUpBorder([930, 1100], {
    ticks: 150,
    health: 10,
    cutOffs: [{ server: 0, fromTick: 18, toTick: 80 }],
  });
  run.runTo(149, (tick) =>
    run.press(tick, tick === 8 ? FIRE : tick > 20 && tick < 50 ? RIGHT : STILL, STILL),
  );
  expectExactlyOnce(run.settle());
  expect(run.actor(0)).toMatchObject({ region: 1, score: 1 });
});

test('handover is exactly once under any mix of loss, delay, cut-offs, moves and restarts', async () => {
  const server = fc.nat(3);
  const tick = fc.nat(119);
  const faults = fc.record({
    sync: fc.constantFrom(...SYNCS),
    network: fc.constantFrom('perfect', 'good'),
    loss: fc.constantFrom(0.05, 0.3),
    seed: fc.nat(),
    moves: fc.array(fc.record({ region: server, server, tick }), { maxLength: 1 }),
    cutOffs: fc.array(fc.record({ server, fromTick: tick, toTick: fc.nat(150) }), { maxLength: 1 }),
    restarts: fc.array(fc.record({ server, tick }), { maxLength: 12, size: 'max' }),
  });
  const property = fc.asyncProperty(faults, async ({ restarts, ...options }) => {
    const run = await setUpBorder([990, 1060], { ticks: 120, servers: 4, ...options });
    run.runTo(119, (now) => {
      const way = Math.floor(now / 20) % 2 === 0 ? 1 : -1;
      run.press(now, [way, 0, 1], [-way, 0, 1]);
      for (const each of restarts) if (each.tick === now) run.restart(each.server);
    });
    const summary = run.settle();
    expectEqualReplicas(summary, options.sync);
    expectExactlyOnce(summary);
  });
  await fc.assert(property, { ...SEEDED, numRuns: 8 });
});

test('the ownership check finds an actor with two owners, and one with none', () => {
  const none = { sent: 0, received: 0 };
  const regionWith = (tick, ...ids) => ({
    tick,
    own: ids.map((id) => ({ table: '', id, values: [] })),
    handovers: none,
    objects: none,
    effects: none,
    ghostTicks: 0,
  });
  const check = new OwnershipCheck(range(4));
  check.add('a', regionWith(5, 0, 1));
  check.add('b', regionWith(6, 0, 2, 2));
  check.add('b', regionWith(5, 1));
  expect([...check.duplicated].sort()).toEqual([1, 2]);
  expect(check.summary([regionWith(7, 0, 1, 2)]).handovers).toMatchObject({ duplicated: 2, lost: 1 });
});
