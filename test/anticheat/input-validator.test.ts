import fc from 'fast-check';
import { InputValidator } from '../../spg/anticheat/rules/input-validator.js';
import { RULES } from '../../spg/anticheat/rules/rules.js';
import { DIGITAL_4_1 } from '../../spg/game/controllers/standard.js';
import { controllerDataRecords } from '../../spg/game/messages/records.js';
import { ACCELEROMETER, block, table } from '../support/controller-data.js';
import { SEEDED } from '../support/files.js';
import { range } from '../support/workflows.js';

const check = (data, gate = new InputValidator(table, 4), serverTick = 7) =>
  gate.check({ blocks: [data] }, serverTick);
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

test('a bad row costs no other', () => {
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

test('left with right is let go, and the rest of the row stands', () => {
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
])('%s, at ticks %j, costs the second row', (rule, ticks, axis) => {
  const { accepted, offences } = check(paddle(ticks, { axis }));
  expect([[...accepted.blocks[0].ticks], offences]).toEqual([[ticks[0]], [{ player: 0, rule, rows: 1 }]]);
});

test('an old packet that is played again is refused', () => {
  const gate = new InputValidator(table, 4);
  check(paddle([2000]), gate, 2000);
  expect(check(paddle([7, 1999]), gate, 2001).offences).toEqual([{ player: 0, rule: 'stale', rows: 1 }]);
  expect(check(paddle(Array(9000).fill(7)), gate, 2001).offences.at(-1).rule).toBe('flood');
});

test('a tick may be repeated with an input at rest left out', () => {
  const gate = new InputValidator(table, 4);
  check(block(2, [0], { 1: [0], 2: [0.5] }), gate);
  expect(check(block(2, [0], { 2: [0.5] }), gate).offences).toEqual([]);
});

test("a flood is cut to the allowance, and the player's new input still passes", () => {
  const gate = new InputValidator(table, 4);
  const passed = range(100).map((tick) => check(paddle(Array(1000).fill(tick)), gate, tick));
  expect(passed.at(-1).offences).toEqual([{ player: 0, rule: 'flood', rows: 1000 - 129 }]);
  expect(passed.map(({ accepted }) => accepted.blocks[0].ticks[0])).toEqual(range(100));
});

describe('input for another player', () => {
  test('is laid to the sender, and does not spoil the real one', () => {
    const gate = new InputValidator(table, 4);
    for (const player of [0, 1]) check(paddle([7], { player }), gate);
    for (const player of [0, 4])
      expect(check(paddle([8], { player, client: 1, axis: () => 1 }), gate)).toMatchObject({
        refusedRows: 1,
        offences: [{ player: 1, rule: 'impersonation', rows: 1 }],
      });
    expect(check(paddle([8]), gate)).toMatchObject({ refusedRows: 0, offences: [] });
  });

  test("that comes first is no forgery of the player's own", () => {
    const gate = new InputValidator(table, 4);
    check(paddle([7], { client: 1, axis: () => 1 }), gate);
    expect(check(paddle([7]), gate)).toMatchObject({ refusedRows: 0, offences: [] });
  });

  test('who has not joined yet is laid to the sender too, when it breaks a rule', () => {
    const gate = new InputValidator(table, 4);
    check(paddle([7], { player: 1 }), gate);
    const { left, right } = DIGITAL_4_1;
    const framing = [
      paddle([7], { player: 2, client: 1, axis: () => 9 }),
      paddle([500], { player: 2, client: 1 }),
      block(1, [2], { [left]: [1], [right]: [1] }, { clients: [1] }),
    ];
    expect(framing.flatMap((data) => check(data, gate).offences)).toEqual(
      ['value', 'speed', 'combination'].map((rule) => ({ player: 1, rule, rows: 1 })),
    );
  });

  test.each([0, 50])(
    'is taken from a new client once client %i is silent, but not from a player',
    (first) => {
      const gate = new InputValidator(table, 4);
      check(paddle([0], { player: 1 }), gate, 0);
      const refused = ([client, tick]) => check(paddle([tick], { client }), gate, tick).refusedRows;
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
  const gate = new InputValidator(table, 4);
  gate.kick(1);
  expect(check(block(2, [0, 1, 1], { 2: [0, 0, 9] }), gate)).toMatchObject({
    accepted: { blocks: [block(2, [0], { 2: [0] })] },
    refusedRows: 2,
    offences: [],
  });
});

test('no loss, delay, outage or doubling makes an honest client break a rule that is evidence', () => {
  const spell = fc.record({
    ticks: fc.integer({ min: 1, max: 400 }),
    fate: fc.constantFrom('sent', 'lost', 'doubled', 'held', 'late'),
    delay: fc.nat(1500),
  });
  const link = [fc.array(spell, { maxLength: 6 }), fc.constantFrom(1, 4, 60), fc.nat(30)];
  const property = fc.property(...link, (spells, redundancy, lead) => {
    const packets = [];
    let now = 0;
    for (const { ticks, fate, delay } of spells) {
      const end = now + ticks;
      for (; now < end; now++) {
        const arrival = { held: end, late: now + delay }[fate] ?? now;
        const sent = range(redundancy, now + lead - redundancy + 1).filter((tick) => tick >= 0);
        for (let copy = 0; copy < ({ lost: 0, doubled: 2 }[fate] ?? 1); copy++)
          packets.push({ arrival, sent });
      }
    }
    const gate = new InputValidator(table, 4);
    const broken = packets
      .sort((a, b) => a.arrival - b.arrival)
      .flatMap(({ arrival, sent }) => check(paddle(sent), gate, arrival).offences);
    expect(broken.filter(({ rule }) => rule !== 'stale')).toEqual([]);
  });
  fc.assert(property, { ...SEEDED, numRuns: 30 });
});

test('whatever comes, each row is either refused or legal', () => {
  const value = fc.constantFrom(0, 1, -1, 0.5, 2, NaN, Infinity);
  const row = fc.tuple(fc.nat(5), fc.nat(5), fc.integer({ min: -2, max: 200 }), value, value);
  const property = fc.property(fc.array(row, { maxLength: 12 }), (rows) => {
    const [players, clients, ticks, fire, axis] = range(5).map((at) => rows.map((each) => each[at]));
    const { accepted, refusedRows } = check(block(2, players, { 1: fire, 2: axis }, { clients, ticks }));
    const [kept] = accepted.blocks;
    expect(kept.ticks.length + refusedRows).toBe(rows.length);
    kept.ticks.forEach((tick, at) => {
      expect([0, 1]).toContain(kept.inputs[0].values[at]);
      expect(Math.abs(kept.inputs[1].values[at]) <= 1 && tick >= 0 && tick <= 127).toBe(true);
      expect(kept.playerIDs[at]).toBeLessThan(4);
    });
  });
  fc.assert(property, SEEDED);
});
