import fc from 'fast-check';
import { arena } from '../../games/arena/index.js';
import pong from '../../games/pong/index.js';
import { noise } from '../../netcode/random.js';
import { frameFor, initialFrame, runEngine } from '../../spg/game/game.js';
import { ENGINES } from '../../spg/game/layout.js';
import {
  applyChanges,
  column,
  emptyRows,
  EVERYONE,
  packOperations,
  sequentialIds,
  unpackOperations,
} from '../../spg/game/messages/frame.js';
import { FrameHistory } from '../../spg/game/messages/history.js';
import { applyRevision, revisionOf } from '../../spg/game/messages/revision.js';
import { createGsMigration } from '../../spg/recordings/traces/migrate-gs.js';
import { GameStateEngine } from '../../spg/server/gse/game-state-engine.js';
import { patchOperations } from '../../spg/server/rollback/operation-changes.js';
import { rerunEngine } from '../../spg/server/rollback/rerun-engine.js';
import { syncTest } from '../../spg/sync/lockstep/sync-test.js';
import { SEEDED } from '../support/files.js';
import { finish } from '../support/match.js';
import { range } from '../support/workflows.js';

/** Operations that are out of each other's reach may be in any order. */
function comparable({ inputs, actors, objects, operations, ...numbers }) {
  const plain = ({ columns, ...arrays }) => [
    Object.values(arrays).join('|'),
    ...columns.map(({ name, values }) => `${name} ${new Int32Array(values.slice().buffer).join()}`),
  ];
  const events = operations.flatMap(({ methodName }) =>
    unpackOperations({ operations }, methodName).map((each) => methodName + JSON.stringify(each)),
  );
  return [numbers, [inputs, actors, ...objects].map(plain), events.sort()];
}

/** Bots play a match in which some input comes late. `rows` counts the actors that each engine was given in rollbacks. */
function play(definition, { players, seed, map, lateShare, lagging = [], ticks = 40, isPartial, prepare }) {
  const { layout } = definition;
  const game = definition.create({ players, seed, map });
  const count = { rows: 0, isOn: false };
  for (const [name, engine] of Object.entries(game.engines))
    game.engines[name] = (frame) => ((count.rows += count.isOn ? frame.actors.ids.length : 0), engine(frame));
  const first = initialFrame(layout, game, players);
  prepare?.(first);
  const options = { layout, correction: 'input', rollbackTicks: 8, longestStep: game.longestStep };
  const gse = new GameStateEngine({ ...options, ownGame: () => (isPartial ? game : undefined) }, first);
  gse.setPeople(lagging.map((lagTicks, player) => ({ player, lagTicks, wantsTwin: true })));
  const history = new FrameHistory(Infinity);
  const arrivals = range(ticks + 8).map(() => []);
  for (let tick = 0; tick < ticks; tick++) {
    const bot = game.bots(gse.latest);
    for (const player of range(players)) {
      const delay =
        noise(seed, player, tick, 1) < lateShare ? 1 + Math.floor(7 * noise(seed, player, tick, 2)) : 0;
      // Late input is random, so that it differs from its stand-in, and often fires.
      const random = (at) => noise(seed, player, tick, 3 + at);
      const values = delay
        ? [2 * random(0) - 1, 2 * random(1) - 1, Math.round(random(2))]
        : bot(player, tick);
      arrivals[tick + delay].push([player, tick, values]);
    }
    for (const arrival of arrivals[tick]) gse.receiveInput(...arrival);
    count.isOn = true;
    if (gse.isStale) finish(gse.rollBack(), game);
    count.isOn = false;
    history.add(finish(gse.advance(), game).state);
  }
  const kept = range(9, ticks - 9).map((tick) => gse.frameAt(tick));
  return { frames: [...history.frames.values()], kept, rows: count.rows };
}

/** With little health, hits kill, and so give points to shooters who are far away. */
const weaken = ({ actors }) => column(actors, 'health').fill(20);

describe('a partial rollback', () => {
  test('gives the same frames as a whole one, and so do its revisions', () => {
    const matches = fc.record({
      players: fc.integer({ min: 40, max: 200 }),
      seed: fc.nat(),
      map: fc.constantFrom(
        undefined,
        { version: 1, tileSize: 150, walls: [] },
        { version: 1, tileSize: 300, walls: [{ x: 50, y: 50, width: 60, height: 90 }] },
      ),
      lateShare: fc.constantFrom(0.003, 0.01, 0.05),
      lagging: fc.array(fc.integer({ min: 1, max: 30 }), { maxLength: 20 }),
      prepare: fc.constantFrom(undefined, weaken),
    });
    const rows = { partial: 0, whole: 0 };
    const check = (match) => {
      const whole = play(arena, match);
      const partial = play(arena, { ...match, isPartial: true });
      expect(partial.frames.map(comparable)).toEqual(whole.frames.map(comparable));
      expect(partial.frames.slice(-9).map(comparable)).toEqual(partial.kept.map(comparable));
      rows.partial += partial.rows;
      rows.whole += whole.rows;
    };
    fc.assert(fc.property(matches, check), { ...SEEDED, numRuns: 12 });
    expect(rows.partial).toBeLessThan(rows.whole * 0.6);
  });

  test('works in proportion to the late players, and not to all of them', () => {
    const rowsOf = (players) =>
      play(arena, { players, seed: 3, lateShare: 0.5 / players, isPartial: true }).rows;
    expect(rowsOf(800)).toBeLessThan(rowsOf(200) * 1.5);
  });

  test('is not made in a game that declares no reach', () => {
    const match = { players: 8, seed: 1, lateShare: 0.05 };
    expect(play(pong, { ...match, isPartial: true }).rows).toBe(play(pong, match).rows);
  });
});

describe('a late press of one player in a row of forty is rolled back as in the whole world', () => {
  const LATE = 9;
  const AXES = ['x', 'y', 'z'];
  const tableOf = (name, id, values) => ({
    name,
    ids: Uint32Array.of(id),
    columns: Object.entries(values).map(([key, value]) => ({ name: key, values: Float32Array.of(value) })),
  });
  const pressed = ({ inputs }, least = 1) =>
    [...inputs.ids].filter((_, row) => column(inputs, 'press')[row] >= least);
  const events = (method, ids, ends = (id) => [id, id]) =>
    packOperations(
      method,
      ids.map(ends).map(([source, destination]) => ({ source, destination, params: {} })),
    );
  const step = ({ actors, inputs }) => ({
    columns: { x: column(actors, 'x').map((x, row) => x + 5 * column(inputs, 'press')[row]) },
  });
  /** Each actor scores if it is at the table's only row, along the given axes. */
  const scoreAt =
    (axes) =>
    ({ actors, objects: [goal] }) => {
      const isThere = (row) => axes.every((axis) => column(goal, axis)[0] === column(actors, axis)[row]);
      return { columns: { score: column(actors, 'score').map((_, row) => isThere(row)) } };
    };

  test.each(
    Object.entries({
      'when it is the third that a gate needs': {
        presses: { 1: 1, 2: 1 },
        engines: {
          rules: (frame) => ({ objects: [tableOf('gate', 0, { isOpen: pressed(frame).length >= 3 })] }),
        },
      },
      "when it makes the tick's first operation of a method that comes before another": {
        presses: { [LATE]: 1 },
        engines: {
          behaviour: (frame) => ({
            operations: [...events('shield', pressed(frame, 2)), ...events('burn', pressed(frame))],
          }),
          rules: ({ actors, operations: [first] }) => ({
            columns: {
              score: Float32Array.from(actors.ids, (id) => id === LATE && first?.methodName === 'shield'),
            },
          }),
        },
      },
      'when the engine reads fewer axes than a table has': {
        objects: [tableOf('coin', 0, { x: 5, y: 0, z: 100 * LATE })],
        reads: { rules: ['x', 'z', 'score', 'coin'] },
        engines: { physics: step, rules: scoreAt(['x', 'z']) },
      },
      'when a table has fewer axes than the actors': {
        objects: [tableOf('line', 0, { x: 5 })],
        engines: { physics: step, rules: scoreAt(['x']) },
      },
      'when its operation ends at an object': {
        objects: [tableOf('ball', 100, { x: 0, y: 0, z: -500, kicks: 0 })],
        engines: {
          behaviour: (frame) => ({ operations: events('kick', pressed(frame), (id) => [id, 100]) }),
          physics: ({ objects: [ball], operations }) => ({
            objects: [
              ball.ids.length > 0
                ? tableOf('ball', 100, { x: 0, y: 0, z: -500, kicks: operations.length })
                : ball,
            ],
          }),
        },
      },
      'when any press makes one operation for everyone': {
        presses: { 1: 1 },
        engines: {
          rules: (frame) => ({
            operations: events('begin', pressed(frame).slice(0, 1), () => [EVERYONE, EVERYONE]),
          }),
        },
      },
    }),
  )('%s', (_, { presses = {}, objects = [], engines, reads }) => {
    const nothing = () => ({});
    const reach = { behaviour: 2, physics: 2, rules: 2 };
    const game = {
      reach,
      reads,
      engines: { behaviour: nothing, physics: nothing, rules: nothing, ...engines },
    };
    const frameWith = (values) => {
      const [inputs, actors] = [['press'], [...AXES, 'score']].map((names) =>
        emptyRows(sequentialIds(40), names),
      );
      for (const axis of ['y', 'z']) column(actors, axis).set(range(40).map((id) => 100 * id));
      Object.assign(column(inputs, 'press'), values);
      return { tick: 5, revision: 0, inputs, actors, objects, operations: [] };
    };
    let early = frameWith(presses);
    let whole = frameWith({ ...presses, [LATE]: (presses[LATE] ?? 0) + 1 });
    let partial = whole;
    for (const engine of ENGINES) {
      const frame = frameFor(game, engine, early);
      const changes = runEngine(game, engine, frame);
      early = applyChanges(early, changes);
      whole = applyChanges(whole, runEngine(game, engine, whole));
      const again = rerunEngine({ game, axes: AXES }, engine, frameFor(game, engine, partial), {
        frame,
        changes,
      });
      partial = applyChanges(partial, again);
    }
    expect(comparable(partial)).toEqual(comparable(whole));
  });
});

describe('the sync test', () => {
  const declaring = (parts) => ({ ...arena, create: (options) => ({ ...arena.create(options), ...parts }) });

  test('finds a reach that is too short', () => {
    const { fault } = syncTest(declaring({ reach: { behaviour: 10, physics: 200, rules: 0 } }), {
      ticks: 400,
    });
    expect(fault).toMatchObject({ kind: 'reach', engine: 'behaviour' });
  });

  test('accepts an endless reach, and names the engine that fails without a column', () => {
    const endless = declaring({ reach: { behaviour: Infinity, physics: Infinity, rules: Infinity } });
    expect(syncTest(endless, { ticks: 40 }).fault).toBeUndefined();
    const { fault } = syncTest(declaring({ reads: { physics: ['x'] } }), { ticks: 40 });
    expect(fault).toMatchObject({
      kind: 'reads',
      engine: 'physics',
      found: expect.stringContaining('an error'),
    });
  });

  test('finds a column that an engine reads and does not list', () => {
    const create = (options) => {
      const game = arena.create(options);
      const rules = (frame) =>
        frame.actors.columns.some(({ name }) => name === 'vx') ? game.engines.rules(frame) : {};
      return { ...game, engines: { ...game.engines, rules } };
    };
    expect(syncTest({ ...arena, create }, { ticks: 20 }).fault).toMatchObject({
      kind: 'reads',
      engine: 'rules',
    });
  });
});

test('a revision turns any frame into any other of its tick, and carries only what differs', () => {
  const value = fc.constantFrom(0, -0, 1, 2.5, NaN);
  const columnsOf = (names, length) =>
    fc.tuple(
      ...names.map((name) =>
        fc
          .array(value, { minLength: length, maxLength: length })
          .map((values) => ({ name, values: Float32Array.from(values) })),
      ),
    );
  const flags = (Type) =>
    fc.array(fc.nat(1), { minLength: 3, maxLength: 3 }).map((values) => Type.from(values));
  const rows = fc.record({
    ids: fc.constant(Uint32Array.of(0, 2, 7)),
    origins: flags(Uint8Array),
    ages: flags(Uint16Array),
    columns: columnsOf(['a', 'b'], 3),
  });
  const table = (name) =>
    fc
      .tuple(fc.subarray(range(8)), fc.constantFrom(['x'], ['x', 'y']))
      .chain(([ids, names]) =>
        columnsOf(names, ids.length).map((columns) => ({ name, ids: Uint32Array.from(ids), columns })),
      );
  const objects = fc.shuffledSubarray(['shot', 'ball']).chain((names) => fc.tuple(...names.map(table)));
  const frame = fc.record({
    tick: fc.constant(4),
    revision: fc.nat(),
    inputs: rows,
    actors: rows,
    objects,
    operations: fc.constant([]),
  });
  const check = (before, after) => {
    const untouched = comparable(before);
    expect(comparable(applyRevision(before, revisionOf(before, after)))).toEqual(
      comparable({ tick: 4, revision: after.revision, ...after }),
    );
    expect(comparable(before)).toEqual(untouched);
    const same = revisionOf(after, structuredClone(after));
    expect(
      [same.inputs, same.actors, ...same.objects.map(({ changed }) => changed)].flatMap(({ ids }) => [
        ...ids,
      ]),
    ).toEqual([]);
  };
  fc.assert(fc.property(frame, frame, check), SEEDED);
});

test("the whole revised frames of the first release's traces become revisions that give those frames", () => {
  const first = initialFrame(arena.layout, arena.create({ players: 3, seed: 1 }), 3);
  const frameAt = (tick, revision) => {
    const frame = structuredClone({ ...first, tick, revision });
    column(frame.actors, 'x')[1] = tick + 10 * revision;
    return frame;
  };
  const migrate = createGsMigration();
  const history = new FrameHistory();
  [[], [], [frameAt(1, 1)], [frameAt(1, 2), frameAt(2, 2)]].forEach((revised, tick) => {
    const state = migrate({ frame: frameAt(tick, revised.length), revised, confirmedTick: tick - 3 });
    expect(state.revisions.map(({ actors }) => [...actors.ids])).toEqual(revised.map(() => [1]));
    history.add(state);
  });
  expect([...history.frames.values()].map(comparable)).toEqual(
    [frameAt(0, 0), frameAt(1, 2), frameAt(2, 2), frameAt(3, 2)].map(comparable),
  );
});

test('a history drops the frames that a missed GS may have revised', () => {
  const first = initialFrame(arena.layout, arena.create({ players: 1, seed: 1 }), 1);
  const history = new FrameHistory(100);
  for (const tick of [0, 1, 2, 3, 6])
    history.add({ frame: { ...first, tick }, revisions: [], confirmedTick: tick - 2 });
  expect([...history.frames.keys()]).toEqual([0, 1, 6]);
});

test("a part's new operation keeps its order among those of the part", () => {
  const hits = (...sources) =>
    packOperations(
      'hit',
      sources.map((source) => ({ source, destination: 9, params: {} })),
    );
  const patched = (...lists) =>
    patchOperations(...lists.map((list) => hits(...list)))?.flatMap(({ sourceIDs }) => [...sourceIDs]);
  expect(patched([1, 2, 4, 6, 7], [2, 4, 6], [2, 3, 6])).toEqual([1, 2, 3, 6, 7]);
  expect(patched([], [], [5])).toEqual([5]);
  expect(patched([1], [2], [])).toBeUndefined();
  expect(patched([1, 2], [1, 2], [2, 1])).toBeUndefined();
});
