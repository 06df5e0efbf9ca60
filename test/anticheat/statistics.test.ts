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

/** The z-score after each second's value. NaN is a second with no evidence. */
function zScores(values, baseline) {
  const sums = new Float64Array(2);
  return values.map((value) => {
    accumulate(sums, Number.isNaN(value) ? [0, 0] : [value, 1], 1);
    return zScore(sums, 0, baseline);
  });
}

describe('evidence', () => {
  const baseline = { mean: 0, spread: 0.1, noise: 0.2, reach: 1 };

  test('gives a z-score under 2 after one second, and never more than the spread between players allows', () => {
    const scores = zScores(Array(3000).fill(1), baseline);
    expect(scores[0]).toBeLessThan(2);
    expect(scores.at(-1)).toBeGreaterThan(9);
    expect(scores.at(-1)).toBeLessThan(10);
  });

  test('decays with honest play, and with no play', () => {
    for (const later of [0, NaN]) {
      const scores = zScores([...Array(30).fill(1), ...Array(600).fill(later)], baseline);
      expect(scores[29]).toBeGreaterThan(8);
      expect(scores.at(-1)).toBeLessThan(0.1);
    }
  });
});

describe('the false-alarm budget', () => {
  test('gives a threshold far beyond the samples of an exponential tail', () => {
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
    const players = range(60).map((at) => ({
      isHeldOut: at < 10,
      sums: play().map((value) => Float64Array.of(value, 1)),
      seconds: Array(300).fill(1),
    }));
    const signal = {
      name: 'synthetic',
      family: 'synthetic',
      reach: 1,
      minSpread: 0.01,
      reasons: { high: String },
    };
    // Five hours, at one false flag in twenty.
    const { synthetic: baseline } = fitBaselines([signal], players, 5 / 20);
    const flagged = (count, shift) =>
      range(count).filter(() => Math.max(...zScores(play(shift), baseline)) >= baseline.limits.high).length;
    expect(flagged(1200, 0)).toBeLessThanOrEqual(100 / 20);
    expect(flagged(50, 0.8)).toBe(50);
  });
});

describe('the rules', () => {
  const flags = (rule, ticks) => {
    const monitor = new MatchMonitor(60, undefined);
    return ticks.map((tick) => monitor.addViolation('p', tick, rule, 500).isFlagged);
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
    const monitor = new MatchMonitor(60, undefined);
    const raised = [0, 60, 120].map((tick) => monitor.addViolation('p', tick, 'constructor', 2)).at(-1);
    expect(decide(raised, 'kick')).toMatchObject({
      action: 'kick',
      toTick: 120,
      reasons: ['broke the rule "constructor" (6 rows)'],
    });
    expect(decide(monitor.assess('p', 1200), 'report')).toBeUndefined();
    const lifted = monitor.assess('p', 3600);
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
    expect(lowest(20)).toBeLessThan(lowest(200));
    expect(lowest(200)).toBeLessThan(1);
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

test('the forest learns an interaction of two features, and learns from a missing value', () => {
  const random = createRandom(2);
  const samples = range(1200).map(() => Float32Array.of(random(), random(), random() < 0.1 ? NaN : random()));
  const isLabelled = ([a, b, c]) => Number.isNaN(c) || a > 0.5 !== b > 0.5;
  const [seen, fresh] = [samples.slice(0, 1000), samples.slice(1000)];
  const builder = new TreeBuilder(seen, seen.map(isLabelled));
  const trees = range(20).map(() =>
    builder.build(
      Float64Array.from(seen, () => Math.floor(3 * random())),
      random,
    ),
  );
  const stored = JSON.parse(JSON.stringify(trees));
  expect(
    fresh.filter((sample) => forestVote(stored, sample) > 0.5 !== isLabelled(sample)).length,
  ).toBeLessThan(10);
});
