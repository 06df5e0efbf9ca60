// What becomes of a flag, and of values that training never saw, with the detector of the first release.
import { deserialize, serialize } from 'node:v8';
import { openResource } from '../../aif/index.js';
import { packagePath } from '../../aif/platform/paths.js';
import { openDetector } from '../../spg/anticheat/open-detector.js';
import { SidecarClient } from '../../spg/sidecar/client/index.js';
import { Replica } from '../../spg/sidecar/handler/replica.js';
import { openTwinModel } from '../../spg/twin/model-files/model.js';
import { hopGame } from '../support/synthetic-games.js';
import { closedAfterTest, newHandler, requestsOf, startSidecar, textOf, tick } from './support.js';

const MODEL = packagePath('test/fixtures/released/v1/detector');
const game = hopGame({ matches: 1, ticks: 900, players: 1, seed: 2 });
const { layout } = game;
const HONEST = requestsOf(game).map(({ players }) => players[0]);
const END = { version: 1, type: 'end', match: 'm' };

/** Player 7's ticks up to `to`. A cheat presses jump at every other one. */
function play(from, to, { isCheat = false, shift = 0, row = {}, state = {}, ...more } = {}) {
  return HONEST.slice(from, to).map((each, at) => {
    const inputs = isCheat ? { ...each.inputs, jump: (from + at) % 2 } : each.inputs;
    return tick(
      'm',
      from + at + shift,
      [{ player: 7, inputs, state: { ...each.state, ...state }, ...row }],
      more,
    );
  });
}

let detector, model, flagTick;
const auditingHandler = (options) =>
  newHandler({ layout, model, auditSettings: { detector, policy: 'kick', budget: 32 }, ...options });
const verdictsOf = ({ replies }) => replies.flatMap(({ verdicts = [] }) => verdicts);
const CHEATING = 452;

/** Player 7 is flagged, and the match is at tick 451. */
function flagged(options, more) {
  const created = auditingHandler(options);
  expect(created.batch(play(0, CHEATING, { isCheat: true, ...more })).replies.at(-1).flagged).toEqual([7]);
  return created;
}

beforeAll(async () => {
  const folder = await openResource(MODEL);
  detector = await openDetector(folder, { layout });
  model = await openTwinModel(folder, { layout });
  [{ toTick: flagTick }] = verdictsOf(auditingHandler().batch(play(0, CHEATING, { isCheat: true })));
});
afterAll(() => detector.twin.close());

const cleared = (ended) => ({ player: 7, flagged: false, action: 'clear', ended });

test('a flag survives late requests and an outlying tick', () => {
  const requests = [450, 100, 1e9].map((at) => tick('m', at, [{ ...HONEST[0], player: 7 }]));
  const { replies } = flagged().batch([...requests, ...play(CHEATING, CHEATING + 1)]);
  expect(replies.map(({ flagged, isNew, verdicts }) => [flagged, isNew, verdicts])).toEqual(
    Array(4).fill([[7], undefined, undefined]),
  );
});

test("a flag survives a repeat of tick 0, and another player's late rows", () => {
  const missed = play(70, 75, { row: { player: 8 } });
  const { batch } = auditingHandler();
  const cheating = play(0, CHEATING + 1, { isCheat: true });
  const before = batch([...cheating.slice(0, 150), ...missed, ...cheating.slice(150, -1)]);
  const after = batch([cheating[0], cheating.at(-1)]);
  expect(before.replies.filter(({ isNew, ignored }) => isNew || ignored)).toMatchObject([{ tick: 0 }]);
  expect(after.replies.map(({ flagged, isNew, isHeld }) => [flagged, isNew, isHeld])).toEqual([
    [[7], undefined, true],
    [[7], undefined, undefined],
  ]);
});

test("across a wrap it is raised as ever, at the server's own ticks", () => {
  const requests = play(0, CHEATING, { isCheat: true, shift: 2 ** 16 - 20 });
  const wrapped = requests.map((each) => ({ ...each, tick: each.tick % 2 ** 16 }));
  expect(verdictsOf(auditingHandler().batch(wrapped))).toMatchObject([
    { player: 7, flagged: true, toTick: flagTick - 20 },
  ]);
});

describe('the server is told what became of a flag', () => {
  test('when its player leaves, and the next holder of the slot is not flagged', () => {
    const after = flagged().batch([tick('m', CHEATING, [], { left: ['7'] }), ...play(CHEATING, 900)]);
    expect(verdictsOf(after)).toMatchObject([cleared('left')]);
    expect(after.replies.flatMap(({ flagged = [] }) => flagged)).toEqual([]);
    expect(after.verdicts).toMatchObject([
      {
        match: 'm',
        player: '7',
        reasons: expect.arrayContaining([expect.stringMatching(/left while flagged/)]),
      },
    ]);
  });

  test('at a new round', () => {
    const reply = flagged().ask(play(0, 1, { state: { x: 99 } })[0]);
    expect([reply.isNew, reply.flagged, reply.verdicts]).toMatchObject([true, undefined, [cleared('round')]]);
  });

  test('at the end', () => {
    expect(flagged().ask(END).verdicts).toMatchObject([
      { player: 7, flagged: true, action: 'report', ended: 'end' },
    ]);
  });

  test('at its next request after the match fell idle, even if another replica takes that', () => {
    const work = (replica, texts, nowMs, arrivals = []) => {
      const requests = { batch: '', texts, waitedMs: texts.map(() => 0) };
      return replica.begin({ step: 'report', follows: '', wanted: [], arrivals, requests }, nowMs);
    };
    const { rest } = work(new Replica(flagged().handler), [], 60_000);
    expect(rest.verdicts).toMatchObject([{ player: '7', action: 'clear' }]);
    const arrivals = [{ state: rest.copies[0].state, since: [] }];
    const { open } = work(new Replica(auditingHandler().handler), [textOf(tick('m', 9))], 70_000, arrivals);
    expect(open.jobs[0].reply.verdicts).toMatchObject([cleared('idle')]);
  });

  test.each([
    [
      'another detector',
      () => ({ detector: Object.create(detector, { version: { value: 'new' } }), policy: 'kick' }),
    ],
    ['no detector', () => undefined],
  ])('after a swap to %s', (_, auditSettings) => {
    const { handler, batch } = auditingHandler({ auditSettings: auditSettings() });
    handler.restore(deserialize(serialize(flagged().handler.snapshot())));
    const after = batch(play(CHEATING, CHEATING + 2));
    expect([verdictsOf(after), after.replies[0].flagged]).toMatchObject([[cleared('swap')], undefined]);
  });
});

test.each([
  ['left', () => tick('m', flagTick, [], { left: [7] })],
  ['round', () => tick('m', 0, [], { round: 2 })],
])(
  'evidence that is pending is judged before it ends (%s), and asks for no action against the id',
  (ended, last) => {
    const { batch, ask } = auditingHandler();
    expect(verdictsOf(batch(play(0, flagTick, { isCheat: true })))).toEqual([]);
    expect(ask(last()).verdicts).toMatchObject([
      { player: 7, flagged: true, action: 'report', ended },
      cleared(ended),
    ]);
  },
);

describe('an account', () => {
  const HOUR = 60 * 3600;
  const waitAnHour = [HOUR, HOUR + 1].map((at) => tick('m', at));
  const lenient = () => ({ auditSettings: { detector, policy: 'report' } });

  test.each([
    ['an hour after leaving', [tick('m', CHEATING, [], { left: [7] }), ...waitAnHour], HOUR + 2],
    ['after an hour of silence', waitAnHour, HOUR + 2],
    ['in a new round', [], 0],
  ])('is still flagged %s', (_, meanwhile, shift) => {
    const after = flagged(lenient(), { ids: 'accounts' }).batch([...meanwhile, ...play(0, 130, { shift })]);
    expect([verdictsOf(after), after.replies.at(-1).flagged]).toEqual([[], [7]]);
  });

  test('cannot shed evidence by reconnecting before each flag', () => {
    const stay = Math.floor(flagTick / 2);
    const visits = [0, 1, 2, 3].flatMap((visit) => [
      ...play(visit * stay, (visit + 1) * stay, { isCheat: true, shift: visit * 100 }),
      tick('m', (visit + 1) * stay + visit * 100, [], { left: [7] }),
    ]);
    expect(verdictsOf(auditingHandler({ ids: 'accounts' }).batch(visits))).toMatchObject([
      { player: 7, action: 'kick' },
    ]);
  });
});

test('a correction stays marked through a snapshot', () => {
  const first = auditingHandler();
  const second = auditingHandler();
  first.batch([...play(0, 2), ...play(2, 3, { row: { corrected: true } })]);
  second.handler.restore(deserialize(serialize(first.handler.snapshot())));
  expect([...second.handler.snapshot().matches[0][1].rows.corrected]).toEqual([0, 0, 1]);
});

describe('a value that training never saw', () => {
  const boat = { column: 'build', value: 'Boat' };
  const sailing = [...play(0, 5), ...play(5, 25, { state: { build: 'Boat' } })];

  test('is named once in a reply and in the log, and counted at the end', () => {
    const { replies, warnings } = auditingHandler().batch([...sailing, END]);
    expect(replies.flatMap(({ unseen = [] }) => unseen)).toEqual([
      { ...boat, rows: 1 },
      { ...boat, rows: 20 },
    ]);
    expect(warnings).toEqual([
      expect.stringMatching(/has "boat" in build/),
      expect.stringMatching(/"boat" in build \(20 rows\)/),
    ]);
  });

  test('is not one if there is no model', () => {
    expect(newHandler({ layout }).batch([...sailing, END]).warnings).toEqual([]);
  });

  test('reaches the client, and the log of a run', async () => {
    const { url, logs } = await startSidecar({ model: MODEL });
    const unseen = [];
    const client = new SidecarClient({ url, positions: ['x', 'y'], onUnseen: (each) => unseen.push(each) });
    closedAfterTest(() => client.close());
    const match = client.match('m');
    for (const { tick, players } of sailing) match.step(tick, players);
    await client.answered();
    expect(unseen).toEqual([{ match: 'm', ...boat, rows: 1 }]);
    expect(logs.map(({ msg }) => msg)).toContainEqual(expect.stringMatching(/"boat" in build/));
  });
});
