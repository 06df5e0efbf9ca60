import fc from 'fast-check';
import { TickCounter } from '../../spg/sidecar/ticks/tick-counter.js';
import { SEEDED } from '../support/files.js';
import { range } from '../support/workflows.js';
import { row, tick } from './support.js';

/** Requests at these ticks. Those with another `x` have other rows. */
const at = (ticks, { x = 0, player = 'a', ...more } = {}) =>
  ticks.map((each) => tick('m', each, [row(player, x + each)], more));

/**
 * Returns each round's unwrapped ticks, in the order in which they took effect. The counter goes through a
 * snapshot after every request.
 */
function roundsOf(...lists) {
  let counter = new TickCounter(300);
  const rounds = [[]];
  for (const request of lists.flat()) {
    const placement = counter.place(request);
    if (placement.order === 'restart') {
      counter = counter.nextRound();
      rounds.push([]);
    }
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

  test.each([1e9, 2000, -1e9, 7])('one outlying tick of %d', (outlier) => {
    const before = range(20, 1500);
    expect(roundsOf(at([...before, outlier, outlier, 1520]))).toEqual([[...before, 1520]]);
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

describe('requests that contradict nothing begin no round:', () => {
  const both = (ticks) => ticks.map((each) => tick('m', each, [row('a', each), row('h', -each)]));
  const lateRows = (ticks) => ticks.map((each) => tick('m', each, [row('h', -each)]));

  test.each([
    [150, 70],
    [90, 40],
    [20, 5],
    [10, 2],
    [451, 300],
    [451, 20],
    [20, 0],
    [451, 0],
  ])("at tick %d, a player's five missing rows from tick %d", (now, from) => {
    const missed = range(5, from);
    const before = range(now).flatMap((each) => (missed.includes(each) ? at([each]) : both([each])));
    expect(roundsOf(before, lateRows(missed), both(range(5, now)))).toHaveLength(1);
  });

  test('the first rows of a player who had no row before', () => {
    expect(roundsOf(at(range(90)), lateRows(range(50, 10)), at([90]))).toHaveLength(1);
  });

  test.each([2, 40, 200])('a player who is always %d ticks behind', (lag) => {
    const requests = range(300).flatMap((each) => [
      ...at([each]),
      ...lateRows(each < lag ? [] : [each - lag]),
    ]);
    expect(roundsOf(requests)).toEqual([requests.map((each) => each.tick)]);
  });

  test.each([200, 20])('a backlog of 100 from tick %d', (from) => {
    const ticks = [...range(from), ...range(352 - from, from + 100), ...range(100, from), 452];
    expect(roundsOf(both(ticks))).toEqual([ticks]);
  });

  describe.each([20, 451, 3000])('at tick %d', (now) => {
    test.each([0, 1])('a repeat of tick %d', (again) => {
      expect(roundsOf(both([...range(now), again, again, now, now + 1]))).toHaveLength(1);
    });

    test.each([0, 1])('a late tick %d', (late) => {
      const before = range(now).filter((each) => each !== late);
      expect(roundsOf(both([...before, late, now, now + 1]))).toHaveLength(1);
    });
  });

  test('rows that have an earlier tick of their own', () => {
    const requests = range(5, 1).map((each) => tick('m', each, [row('a', each - 1, { tick: each - 1 })]));
    expect(roundsOf(at(range(20)), requests, at([20]))).toHaveLength(1);
  });

  test("any players' rows, in bursts that are up to five seconds late", () => {
    const burst = fc.record({ from: fc.nat(150), count: fc.nat(100), delay: fc.nat(190) });
    const property = fc.property(fc.tuple(burst, burst), (bursts) => {
      const arrivals = range(450).flatMap((sent) =>
        [{ from: 0, count: 0 }, ...bursts].map(({ from, count, delay }, player) => {
          const isDelayed = sent > from && sent <= from + count;
          return [isDelayed ? from + count + delay : sent, tick('m', sent, [row(player, sent + player)])];
        }),
      );
      expect(roundsOf(arrivals.sort((a, b) => a[0] - b[0]).map(([, request]) => request))).toHaveLength(1);
    });
    fc.assert(property, { ...SEEDED, numRuns: 10 });
  });
});

describe('a new round begins', () => {
  const crowd = (ticks, players, xOf) =>
    ticks.map((each) =>
      tick(
        'm',
        each,
        players.map((player) => row(player, xOf(player, each))),
      ),
    );
  const before = (count) => crowd(range(count), range(8), (_, each) => each);

  describe.each([452, 3000])('at once at tick 0, after %d ticks,', (count) => {
    test.each([
      ['if one player of many differs', range(8), (player) => (player === 5 ? 9 : 0)],
      ['with fewer players', [3], () => 9],
      ['with wholly different players', ['x', 'y'], () => 0],
    ])('%s', (_, players, xOf) => expect(roundsOf(before(count), crowd([0], players, xOf))[1]).toEqual([0]));
  });

  test.each([452, 3000])('at the request that follows a repeat of tick 0, after %d ticks', (count) => {
    expect(roundsOf(at(range(count)), at([0, 1]))).toEqual([range(count), [0, 1]]);
  });

  test('in the middle, with some of the same players', () => {
    const rounds = roundsOf(
      before(900),
      crowd(range(24, 400), [1, 2, 3, 'x'], () => 9),
    );
    expect(rounds.slice(1)).toEqual([range(24, 400)]);
  });

  test('without an outlying tick that came just before it', () => {
    expect(roundsOf(at([...LONG, -1e9]), at([0], { x: 9 }))).toEqual([LONG, [0]]);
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
    const [opening, rest] = [
      [0, 1],
      [2, 3],
    ].map((ticks) => at(ticks, { x: 100, ...now }));
    expect(roundsOf(at(first, old), opening, stragglers, rest)).toEqual([first, range(4)]);
  });
});
