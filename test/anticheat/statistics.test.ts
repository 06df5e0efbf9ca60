import fc from 'fast-check';
import { createRandom } from '../../netcode/random.js';
import { areaUnderCurve } from '../../spg/anticheat/auc.js';
import { forestVote, TreeBuilder } from '../../spg/anticheat/classifier/random-forest.js';
import { accumulate, zScore } from '../../spg/anticheat/ewma.js';
import { MatchMonitor } from '../../spg/anticheat/monitor/match-monitor.js';
import { decide } from '../../spg/anticheat/monitor/policy.js';
import { fitBaselines } from '../../spg/anticheat/training/baselines.js';
import { thresholdFor } from '../../spg/anticheat/training/threshold.js';
import { SEEDED } from '../support/files.js';
import { range } from '../support/workflows.js';

const normal = (random) => Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random());

/** The deviation after each second's value. NaN is a second with no evidence. */
function chart(values, norm) {
  const sums = new Float64Array(2);
  return values.map((value) => {
    accumulate(sums, Number.isNaN(value) ? [0, 0] : [value, 1], 1);
    return zScore(sums, 0, norm);
  });
}

describe('evidence', () => {
  const norm = { mean: 0, spread: 0.1, noise: 0.2, reach: 1 };

  test('of one second is under two deviations, and of any length under what players differ by', () => {
    const charted = chart(Array(3000).fill(1), norm);
    expect(charted[0]).toBeLessThan(2);
    expect(charted.at(-1)).toBeGreaterThan(9);
    expect(charted.at(-1)).toBeLessThan(10);
  });

  test('fades with honest play, and with none', () => {
    for (const later of [0, NaN]) {
      const charted = chart([...Array(30).fill(1), ...Array(600).fill(later)], norm);
      expect([charted[29] > 8, charted.at(-1) < 0.1]).toEqual([true, true]);
    }
  });
});

describe('the budget', () => {
  test('finds the level of an exponential tail far beyond its samples', () => {
    const peaks = range(1000, 1).map((rank) => -Math.log(rank / 1001));
    expect(thresholdFor(peaks, 0.01)).toBeCloseTo(Math.log(1000 / 0.01), 0);
    expect(thresholdFor(peaks, 500)).toBeCloseTo(Math.log(2), 2);
  });

  test('holds on new honest players, and a shift is still found', () => {
    const random = createRandom(3);
    const play = (shift = 0) => {
      const own = shift + 0.1 * normal(random);
      return range(300).map(() => own + 0.3 * normal(random));
    };
    const accounts = range(60).map((at) => ({
      isHeldOut: at < 10,
      readings: play().map((value) => Float64Array.of(value, 1)),
      seconds: Array(300).fill(1),
    }));
    const sign = { name: 'made', family: 'made', reach: 1, minSpread: 0.01, reasons: { high: String } };
    // Five hours, at one false flag in twenty.
    const { made } = fitBaselines([sign], accounts, 5 / 20);
    const flagged = (count, shift) =>
      range(count).filter(() => Math.max(...chart(play(shift), made)) >= made.limits.high).length;
    expect(flagged(1200, 0)).toBeLessThanOrEqual(100 / 20);
    expect(flagged(50, 0.8)).toBe(50);
  });
});

describe('the rules', () => {
  const flags = (rule, ticks) => {
    const watch = new MatchMonitor(60, undefined);
    return ticks.map((tick) => watch.addViolation('p', tick, rule, 500).isFlagged);
  };

  test('flag in the third second of offences, and not for glitches minutes apart', () => {
    expect(flags('value', [58, 59, 60, 61, 120])).toEqual([false, false, false, false, true]);
    expect(
      flags(
        'value',
        range(20).map((at) => at * 7200),
      ),
    ).not.toContain(true);
  });

  test('never count what lag alone can cause', () => {
    expect(
      flags(
        'stale',
        range(20).map((at) => at * 60),
      ),
    ).not.toContain(true);
  });

  test('a flag is lifted in time, but a kick is not', () => {
    const watch = new MatchMonitor(60, undefined);
    const raised = [0, 60, 120].map((tick) => watch.addViolation('p', tick, 'constructor', 2)).at(-1);
    expect(decide(raised, 'kick')).toMatchObject({
      action: 'kick',
      toTick: 120,
      reasons: ['broke the rule "constructor" (6 rows)'],
    });
    expect(decide(watch.assess('p', 1200), 'report')).toBeUndefined();
    const lifted = watch.assess('p', 3600);
    expect([decide(lifted, 'correct').action, decide(lifted, 'kick')]).toEqual(['clear', undefined]);
  });
});

describe('the AUC', () => {
  test('is the share of pairs in the right order, with ties as half', () => {
    const player = fc.record({
      score: fc.nat(5),
      isLabelled: fc.boolean(),
      group: fc.constantFrom('a', 'b'),
    });
    const property = fc.property(fc.array(player, { maxLength: 20 }), (players) => {
      const scores = (kind) =>
        players.filter(({ isLabelled }) => isLabelled === kind).map(({ score }) => score);
      const pairs = scores(true).flatMap((a) => scores(false).map((b) => (Math.sign(a - b) + 1) / 2));
      expect(areaUnderCurve(players, 0)?.value).toEqual(
        pairs.length > 0 ? expect.closeTo(pairs.reduce((a, b) => a + b) / pairs.length, 9) : undefined,
      );
    });
    fc.assert(property, SEEDED);
  });

  test('of 1 is not certain, and less so from fewer players', () => {
    const lowest = (count) =>
      areaUnderCurve(
        range(count).map((at) => ({ score: at % 2, isLabelled: at % 2 === 1, group: `${at}` })),
        20,
      ).interval[0];
    // For one pair it is Wilson's interval for one success in one trial.
    expect(lowest(2)).toBeCloseTo(1 / (1 + 1.96 ** 2), 6);
    expect([lowest(20) < lowest(200), lowest(200) < 1]).toEqual([true, true]);
  });

  test("has an interval that copies of one person's play do not narrow", () => {
    const random = createRandom(1);
    const people = range(40).map((at) => ({
      score: (at % 2) + normal(random),
      isLabelled: at % 2 === 1,
      group: `${at}`,
    }));
    const once = areaUnderCurve(people);
    expect(once.interval[1] - once.interval[0]).toBeGreaterThan(0.2);
    expect(areaUnderCurve([...people, ...people, ...people])).toEqual(once);
  });
});

test('the forest learns what no one feature tells, and that a missing value is a sign', () => {
  const random = createRandom(2);
  const samples = range(1200).map(() => Float32Array.of(random(), random(), random() < 0.1 ? NaN : random()));
  const isLabelled = ([a, b, c]) => Number.isNaN(c) || a > 0.5 !== b > 0.5;
  const [seen, fresh] = [samples.slice(0, 1000), samples.slice(1000)];
  const grower = new TreeBuilder(seen, seen.map(isLabelled));
  const trees = range(20).map(() =>
    grower.build(
      Float64Array.from(seen, () => Math.floor(3 * random())),
      random,
    ),
  );
  const stored = JSON.parse(JSON.stringify(trees));
  expect(
    fresh.filter((sample) => forestVote(stored, sample) > 0.5 !== isLabelled(sample)).length,
  ).toBeLessThan(10);
});
