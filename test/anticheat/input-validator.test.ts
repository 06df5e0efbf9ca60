import fc from 'fast-check';
import { InputValidator } from '../../spg/anticheat/rules/input-validator.js';
import { RULES } from '../../spg/anticheat/rules/rules.js';
import { DIGITAL_4_1 } from '../../spg/game/controllers/standard.js';
import { controllerDataRecords } from '../../spg/game/messages/records.js';
import { ACCELEROMETER, block, table } from '../support/controller-data.js';
import { SEEDED } from '../support/files.js';
import { range } from '../support/workflows.js';

const check = (data, validator = new InputValidator(table, 4), serverTick = 7) =>
  validator.check({ blocks: [data] }, serverTick);
/** One player's paddle at some ticks. */
const paddle = (ticks, { player = 0, client = player, axis = (tick) => Math.sin(tick) } = {}) =>
  block(
    2,
    ticks.map(() => player),
    { 2: ticks.map(axis) },
    { ticks, clients: ticks.map(() => client) },
  );

test.each([
  [block(9, [0], {}), 'there is no controller 9'],
  [block(2, [0], { 9: [1] }), 'Paddle has no input 9'],
  [block(2, [0], { 1: [0.5] }), 'player 0, tick 7: Fire cannot be 0.5'],
  [block(2, [0], { 2: [1.5] }), 'player 0, tick 7: Axis cannot be 1.5'],
  [block(2, [0], { 2: [NaN] }), 'player 0, tick 7: Axis cannot be NaN'],
  [block(3, [0], { [ACCELEROMETER]: [1, 2] }), 'Accelerometer needs 3 values a row'],
])('impossible Controller Data %# is refused and counted', (data, reason) => {
  const checked = check(data);
  expect(checked).toMatchObject({
    reason,
    refusedRows: 1,
    offences: [{ player: 0, rule: 'value', rows: 1 }],
  });
  expect(controllerDataRecords(checked.accepted)).toEqual([]);
});

test('the rows beside a bad row are accepted', () => {
  const data = block(3, [0, 1, 2], { 1: [0.5, 0, -1], [ACCELEROMETER]: [1, 2, 3, 4, 999, 6, 7, 8, 9] });
  expect(check(data).accepted.blocks).toEqual([
    block(3, [0, 2], { 1: [0.5, -1], [ACCELEROMETER]: [1, 2, 3, 7, 8, 9] }),
  ]);
});

test('a stick that overshoots by its rounding is clamped, and that is no evidence', () => {
  expect(check(block(2, [0, 1], { 2: [-128 / 127, 0.5] }))).toMatchObject({
    accepted: { blocks: [block(2, [0, 1], { 2: [-1, 0.5] })] },
    offences: [{ player: 0, rule: 'rounding', rows: 1 }],
  });
  expect(RULES.rounding).toBeUndefined();
});

test('left and right together are both released, and the rest of the row is accepted', () => {
  const { left, right, fire } = DIGITAL_4_1;
  expect(check(block(1, [0, 1], { [left]: [1, 1], [right]: [1, 0], [fire]: [1, 1] }))).toMatchObject({
    accepted: { blocks: [block(1, [0, 1], { [left]: [0, 1], [right]: [0, 0], [fire]: [1, 1] })] },
    refusedRows: 0,
    offences: [{ player: 0, rule: 'combination', rows: 1 }],
  });
});

test.each([
  ['speed', [127, 128], undefined],
  ['forgery', [0, -1], undefined],
  ['forgery', [7, 7], (_, row) => row],
])('%s, at ticks %j, gets the second row refused', (rule, ticks, axis) => {
  const { accepted, offences } = check(paddle(ticks, { axis }));
  expect([[...accepted.blocks[0].ticks], offences]).toEqual([[ticks[0]], [{ player: 0, rule, rows: 1 }]]);
});

test('an old packet that is played again is refused', () => {
  const validator = new InputValidator(table, 4);
  check(paddle([2000]), validator, 2000);
  expect(check(paddle([7, 1999]), validator, 2001).offences).toEqual([{ player: 0, rule: 'stale', rows: 1 }]);
  expect(check(paddle(Array(9000).fill(7)), validator, 2001).offences.at(-1).rule).toBe('flood');
});

test('a tick may be repeated with an input at rest left out', () => {
  const validator = new InputValidator(table, 4);
  check(block(2, [0], { 1: [0], 2: [0.5] }), validator);
  expect(check(block(2, [0], { 2: [0.5] }), validator).offences).toEqual([]);
});

test("a flood is cut to what the token bucket allows, and the player's new input still passes", () => {
  const validator = new InputValidator(table, 4);
  const passed = range(100).map((tick) => check(paddle(Array(1000).fill(tick)), validator, tick));
  expect(passed.at(-1).offences).toEqual([{ player: 0, rule: 'flood', rows: 1000 - 129 }]);
  expect(passed.map(({ accepted }) => accepted.blocks[0].ticks[0])).toEqual(range(100));
});

describe('each input is passed on once', () => {
  const passedTicks = (...args) => [...check(...args).accepted.blocks[0].ticks];

  test('when it first comes, in whatever order, and a repeat is not refused', () => {
    const validator = new InputValidator(table, 4);
    expect(passedTicks(paddle([5, 6, 6]), validator)).toEqual([5, 6]);
    expect(check(paddle([4, 5, 6, 7]), validator)).toMatchObject({
      accepted: { blocks: [paddle([4, 7])] },
      refusedRows: 0,
      offences: [],
    });
  });

  test('though it was refused before, as too early or as impossible', () => {
    const validator = new InputValidator(table, 4);
    check(paddle([128]), validator, 7);
    check(paddle([8], { axis: () => 9 }), validator, 7);
    expect(passedTicks(paddle([8, 128]), validator, 8)).toEqual([8, 128]);
  });

  test('for each controller, since the game may not bind the first', () => {
    const validator = new InputValidator(table, 4);
    check(block(1, [0], {}), validator);
    expect(passedTicks(paddle([7]), validator)).toEqual([7]);
  });

  test('for each client that takes the player over', () => {
    const validator = new InputValidator(table, 4);
    check(paddle([7]), validator);
    validator.forget(0);
    expect(passedTicks(paddle([7], { axis: () => 1 }), validator)).toEqual([7]);
  });

  test('while the rules count every copy', () => {
    const validator = new InputValidator(table, 4);
    const { left, right } = DIGITAL_4_1;
    const blocks = [block(1, [0], { [left]: [1], [right]: [1] }), block(2, [1], { 2: [-128 / 127] })];
    const [first, second] = range(2).map(() => validator.check({ blocks }, 7));
    expect(controllerDataRecords(second.accepted)).toEqual([]);
    expect([second.offences.length, second.offences]).toEqual([2, first.offences]);
  });
});

describe('input for another player', () => {
  test("counts against the sender, and does not affect the player's own input", () => {
    const validator = new InputValidator(table, 4);
    for (const player of [0, 1]) check(paddle([7], { player }), validator);
    for (const player of [0, 4])
      expect(check(paddle([8], { player, client: 1, axis: () => 1 }), validator)).toMatchObject({
        refusedRows: 1,
        offences: [{ player: 1, rule: 'impersonation', rows: 1 }],
      });
    expect(check(paddle([8]), validator)).toMatchObject({ refusedRows: 0, offences: [] });
  });

  test("that comes first is no forgery of the player's own", () => {
    const validator = new InputValidator(table, 4);
    check(paddle([7], { client: 1, axis: () => 1 }), validator);
    expect(check(paddle([7]), validator)).toMatchObject({ refusedRows: 0, offences: [] });
  });

  test('who has not joined yet also counts against the sender, if it breaks a rule', () => {
    const validator = new InputValidator(table, 4);
    check(paddle([7], { player: 1 }), validator);
    const { left, right } = DIGITAL_4_1;
    const framing = [
      paddle([7], { player: 2, client: 1, axis: () => 9 }),
      paddle([500], { player: 2, client: 1 }),
      block(1, [2], { [left]: [1], [right]: [1] }, { clients: [1] }),
    ];
    expect(framing.flatMap((data) => check(data, validator).offences)).toEqual(
      ['value', 'speed', 'combination'].map((rule) => ({ player: 1, rule, rows: 1 })),
    );
  });

  test.each([0, 50])(
    'is taken from a new client once client %i is silent, but not from a player',
    (first) => {
      const validator = new InputValidator(table, 4);
      check(paddle([0], { player: 1 }), validator, 0);
      const refused = ([client, tick]) => check(paddle([tick], { client }), validator, tick).refusedRows;
      const turns = [
        [first, 0],
        [51, 299],
        [1, 300],
        [51, 300],
        [52, 301],
      ];
      expect(turns.map(refused)).toEqual([0, 1, 1, 0, 1]);
    },
  );
});

test('a kicked player is refused, and is blamed no further', () => {
  const validator = new InputValidator(table, 4);
  validator.kick(1);
  expect(check(block(2, [0, 1, 1], { 2: [0, 0, 9] }), validator)).toMatchObject({
    accepted: { blocks: [block(2, [0], { 2: [0] })] },
    refusedRows: 2,
    offences: [],
  });
});

test('no loss, delay, outage or doubling makes an honest client break a rule that is evidence', () => {
  const phase = fc.record({
    ticks: fc.integer({ min: 1, max: 400 }),
    fate: fc.constantFrom('sent', 'lost', 'doubled', 'held', 'late'),
    delay: fc.nat(1500),
  });
  const link = [fc.array(phase, { maxLength: 6 }), fc.constantFrom(1, 4, 60), fc.nat(30)];
  const property = fc.property(...link, (phases, redundancy, lead) => {
    const packets = [];
    let now = 0;
    for (const { ticks, fate, delay } of phases) {
      const end = now + ticks;
      for (; now < end; now++) {
        const arrival = { held: end, late: now + delay }[fate] ?? now;
        const sent = range(redundancy, now + lead - redundancy + 1).filter((tick) => tick >= 0);
        for (let copy = 0; copy < ({ lost: 0, doubled: 2 }[fate] ?? 1); copy++)
          packets.push({ arrival, sent });
      }
    }
    const validator = new InputValidator(table, 4);
    const broken = packets
      .sort((a, b) => a.arrival - b.arrival)
      .flatMap(({ arrival, sent }) => check(paddle(sent), validator, arrival).offences);
    expect(broken.filter(({ rule }) => rule !== 'stale')).toEqual([]);
  });
  fc.assert(property, { ...SEEDED, numRuns: 30 });
});

test('whatever comes, each row is either refused or legal', () => {
  const value = fc.constantFrom(0, 1, -1, 0.5, 2, NaN, Infinity);
  const row = fc.tuple(fc.nat(5), fc.nat(5), fc.integer({ min: -2, max: 200 }), value, value);
  const property = fc.property(fc.array(row, { maxLength: 12 }), (rows) => {
    const [players, clients, ticks, fire, axis] = range(5).map((at) => rows.map((each) => each[at]));
    const validator = new InputValidator(table, 4);
    validator.passRepeatsInReach(7);
    const data = block(2, players, { 1: fire, 2: axis }, { clients, ticks });
    const { accepted, refusedRows } = check(data, validator);
    const [acceptedRows] = accepted.blocks;
    expect(acceptedRows.ticks.length + refusedRows).toBe(rows.length);
    acceptedRows.ticks.forEach((tick, at) => {
      expect([0, 1]).toContain(acceptedRows.inputs[0].values[at]);
      expect(Math.abs(acceptedRows.inputs[1].values[at])).toBeLessThanOrEqual(1);
      expect(tick).toBeGreaterThanOrEqual(0);
      expect(tick).toBeLessThanOrEqual(127);
      expect(acceptedRows.playerIDs[at]).toBeLessThan(4);
    });
  });
  fc.assert(property, SEEDED);
});
