import fc from 'fast-check';
import { newScheduleState, TurnSchedule } from '../../spg/anticheat/monitor/turn-schedule.js';

const range = (count, first = 0) => Array.from({ length: count }, (_, at) => first + at);
const scheduleOf = (budget, seed = 1) => new TurnSchedule(budget, newScheduleState(seed));
const play = (schedule, players, turns, suspicionOf = (_player, _turn) => 0) =>
  range(turns).map((turn) => schedule.nextTurn(players, (player) => suspicionOf(player, turn)));
const withRole = (turn, role) => [...turn.keys()].filter((player) => turn.get(player) === role);
const turnsOf = (turns, player) => turns.filter((turn) => turn.has(player)).length;

test('every turn spends the whole budget, and nobody waits past the bound, whoever the suspects are', () => {
  const sizes = [fc.integer({ min: 1, max: 24 }), fc.integer({ min: 1, max: 60 }), fc.nat(60), fc.nat()];
  const property = fc.property(fc.tuple(...sizes), ([budget, count, suspects, seed]) => {
    const schedule = scheduleOf(budget, seed);
    const bound = schedule.maxTurnsBetween(count);
    const turns = play(schedule, range(count), 3 * bound, (player, turn) =>
      Number((player + (turn >> 2)) % count < suspects),
    );
    expect(new Set(turns.map(({ size }) => size))).toEqual(new Set([Math.min(budget, count)]));
    const lastTurns = range(count).fill(-1);
    turns.forEach((turn, at) => {
      for (const player of turn.keys()) lastTurns[player] = at;
      if (at - Math.min(...lastTurns) >= bound) throw new Error(`someone has waited ${bound} turns`);
    });
  });
  fc.assert(property, { seed: 1 });
});

test('a few suspects are judged in every turn, and take no more places than they need', () => {
  const turns = play(scheduleOf(64), range(1000), 20, (player) => (player < 28 ? 0.5 : 0));
  expect(range(28).map((player) => turnsOf(turns, player))).toEqual(range(28).fill(20));
  const [calm] = play(scheduleOf(64), range(1000), 1);
  expect([withRole(calm, 'panel').length, withRole(calm, 'regular').length]).toEqual([8, 56]);
});

test('accomplices with higher scores do not keep a suspect out', () => {
  const suspicionOf = (player) => (player === 0 ? 0.5 : Number(player <= 112));
  const turns = play(scheduleOf(64), range(1000), 200, suspicionOf);
  const asSuspect = turns.filter((turn) => turn.get(0) === 'suspect').length;
  // Each of the 112 accomplices gets a quarter of the turns, and half of their suspicion earns about half of that.
  expect(asSuspect).toBeGreaterThan(200 / 12);
});

test('the order differs with the seed and from round to round', () => {
  const [first, second] = [1, 2].map((seed) => play(scheduleOf(3, seed), range(30), 200));
  expect(first).not.toEqual(second);
  const ownTurns = range(200).filter((at) => first[at].has(0));
  expect(new Set(ownTurns.slice(1).map((at, before) => at - ownTurns[before])).size).toBeGreaterThan(5);
});

test('the panel changes one member at a time, and is no likelier to hold a suspect', () => {
  const turns = play(scheduleOf(32), range(200), 2000, (player) => Number(player < 20));
  const panels = turns.map((turn) => withRole(turn, 'panel'));
  const newcomers = panels.slice(1).map((panel, at) => panel.filter((each) => !panels[at].includes(each)));
  expect(Math.max(...newcomers.map(({ length }) => length))).toBe(1);
  const members = newcomers.flat();
  expect(members.filter((player) => player < 20).length / members.length).toBeCloseTo(0.1, 1);
});

test('players who come and go neither starve those who stay nor are remembered', () => {
  const schedule = scheduleOf(8);
  const turns = range(100).map((turn) =>
    schedule.nextTurn([...range(20), ...range(20, 100 + 20 * turn)], () => 0),
  );
  expect(Math.min(...range(20).map((player) => turnsOf(turns, player)))).toBeGreaterThan(10);
  expect(turns.flatMap((turn) => [...turn.keys()]).some((player) => player >= 200)).toBe(true);
  expect(schedule.state.places.size).toBe(40);
});

test('a schedule goes on from a copy of its state', () => {
  const schedule = scheduleOf(8);
  const suspicionOf = (player) => Number(player < 9);
  play(schedule, range(50), 5, suspicionOf);
  const restored = new TurnSchedule(8, structuredClone(schedule.state));
  expect(play(restored, range(50), 20, suspicionOf)).toEqual(play(schedule, range(50), 20, suspicionOf));
});
