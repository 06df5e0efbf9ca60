import fc from 'fast-check';
import { TickCounter } from '../../spg/sidecar/tick-counter.js';
import { SEEDED } from '../support/files.js';
import { range } from '../support/workflows.js';
import { row, tick } from './support.js';

/** Requests at these ticks. Those with another `x` have other rows. */
const at = (ticks, { x = 0, player = 'a', ...more } = {}) =>
  ticks.map((each) => tick('m', each, [row(player, x + each)], more));

/** Gives each round's ticks, as it counts them and in the order in which they took effect. It goes through a snapshot at each. */
function roundsOf(...lists) {
  let counter = new TickCounter(300);
  const rounds = [[]];
  for (const request of lists.flat()) {
    const placement = counter.place(request);
    if (placement.order === 'restart') [counter] = [counter.nextRound(), rounds.push([])];
    rounds.at(-1).push(...counter.accept(request, placement).map((step) => step.tick));
    counter = new TickCounter(300, counter.snapshot());
  }
  return rounds;
}

const LONG = range(452);

describe('one round goes on through', () => {
  test.each([
    ['a request that is one tick late', [...range(450), 451, 450, 452]],
    ['a repeat', [...LONG, 450, 451, 452]],
    ['a backlog of seven seconds that is sent again', [...LONG, ...range(420, 32), 452]],
    [
      'a second of requests that come seven seconds late',
      [...range(20), ...range(400, 80), ...range(60, 20), 480],
    ],
    ['a mix-up of its first ticks', [1, 0, 3, 2, 1, 4]],
    ['a long skip', [1, 2, 5000, 5001, 9000, 20_000]],
  ])('%s', (_, ticks) => expect(roundsOf(at(ticks))).toEqual([ticks]));

  test('a rollback, which sends its last ticks again with other values', () => {
    expect(roundsOf(at(LONG), at(range(10, 443), { x: 0.5 }))).toEqual([[...LONG, ...range(10, 443)]]);
  });

  test.each([1e9, 2000, -1e9, 7])('one wild tick of %d', (wild) => {
    const before = range(20, 1500);
    expect(roundsOf(at([...before, wild, wild, 1520]))).toEqual([[...before, 1520]]);
  });

  test('any late tick, if the server names its rounds', () => {
    const rounds = roundsOf(at(LONG, { round: 1 }), at([0, 1, 2, 452], { round: 1, x: 9 }));
    expect(rounds).toEqual([[...LONG, 0, 1, 2, 452]]);
  });

  test('any reordering and repeating within a second, across any wrap', () => {
    const counters = fc.constantFrom(
      [0, 2 ** 16],
      [-(2 ** 15), 2 ** 16],
      [0, 2 ** 31],
      [0, 2 ** 32],
      [-(2 ** 31), 2 ** 32],
    );
    const delays = fc.array(fc.array(fc.nat(60), { maxLength: 2 }), { minLength: 100, maxLength: 100 });
    const property = fc.property(counters, delays, ([lowest, modulus], each) => {
      const start = lowest + modulus - 50;
      const arrivals = each.flatMap((copies, sent) => copies.map((delay) => [sent + delay, start + sent]));
      const ticks = [
        ...range(100, start - 100),
        ...arrivals.sort((a, b) => a[0] - b[0]).map(([, count]) => count),
      ];
      const wrapped = ticks.map((count) => (count < lowest + modulus ? count : count - modulus));
      expect(roundsOf(at(wrapped))).toEqual([ticks]);
    });
    fc.assert(property, { ...SEEDED, numRuns: 30 });
  });
});

describe('a new round has all its ticks', () => {
  test.each([
    ['after a long one', LONG, range(5), {}],
    ['after one of 20 ticks', range(20), range(30), { x: 100 }],
    ['after one of 20 ticks with other players', range(20), range(30), { player: 'b' }],
    ['after one of 20 ticks that opened alike', range(20), range(30), {}],
    ['when its first ticks were lost', range(20), range(30, 3), { x: 100 }],
    ['when it starts in the middle', range(900), range(5, 400), { x: 100 }],
    ['when it starts below zero', range(400, -123), range(5, -123), {}],
    ['when the server names it, even at a later tick', range(20), range(5, 20), { round: 2 }],
    ['when it skips to where the last one ended', range(20), [0, 1, ...range(20, 25)], { x: 100 }],
  ])('%s', (_, first, second, more) => {
    expect(roundsOf(at(first), at(second, more)).slice(1)).toEqual([second]);
  });

  test('after a wrap', () => {
    const rounds = roundsOf(at([65535, ...range(400)]), at(range(3)));
    expect(rounds).toEqual([range(401, 65535), range(3)]);
  });

  test.each([
    [range(20), {}, {}],
    [LONG, {}, {}],
    [LONG, { round: 'first' }, { round: 'second' }],
  ])('and no straggler of the last (%#)', (first, old, now) => {
    const stragglers = at(range(5, first.length - 2), old);
    const [begun, rest] = [
      [0, 1],
      [2, 3],
    ].map((ticks) => at(ticks, { x: 100, ...now }));
    expect(roundsOf(at(first, old), begun, stragglers, rest)).toEqual([first, range(4)]);
  });
});
