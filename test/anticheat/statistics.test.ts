import fc from 'fast-check';
import { createRandom } from '../../netcode/random.js';
import { areaUnderCurve } from '../../spg/anticheat/auc.js';
import { budgetOf, describeBudget } from '../../spg/anticheat/budget.js';
import { forestVote, TreeBuilder } from '../../spg/anticheat/classifier/random-forest.js';
import { accumulate, valueAtZ, zScore } from '../../spg/anticheat/ewma.js';
import { MatchMonitor } from '../../spg/anticheat/monitor/match-monitor.js';
import { decide } from '../../spg/anticheat/monitor/policy.js';
import { poissonUpperBound } from '../../spg/anticheat/poisson.js';
import { crossValidate, findFarOutliers, fitBaselines } from '../../spg/anticheat/training/baselines.js';
import { smallSampleMargin, thresholdFor } from '../../spg/anticheat/training/threshold.js';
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

const SIGNAL = { name: 'made', family: 'made', reach: 1, minSpread: 0.02, reasons: { high: String } };

/** A player whose blocks scatter around their own mean. */
function seriesAround(own, random, { blocks = 60, noise = 0.1, person } = {}) {
  const values = range(blocks).map(() => own + noise * normal(random));
  const sums = values.map((value) => Float64Array.of(value, 1));
  return { person, isHeldOut: false, values, sums, seconds: Array(blocks).fill(1) };
}
const isFlagged = ({ values }, baseline) => Math.max(...zScores(values, baseline)) >= baseline.limits.high;

describe('limits from little play', () => {
  test("widen as Student's prediction interval does", () => {
    // The 99.9th percentile is 3.090 for the normal curve, and 3.930 for t with 12 degrees of freedom.
    expect(smallSampleMargin(3, 3.09)).toBeCloseTo((3.93 / 3.09) * Math.sqrt(4 / 3), 1);
    expect(smallSampleMargin(10_000, 4)).toBeCloseTo(1, 2);
  });

  test('are on average no bolder than those from much play, and seldom flag new honest players', () => {
    const random = createRandom(4);
    const people = (count) => range(count).map(() => seriesAround(0.04 * normal(random), random));
    const fresh = people(50);
    const fits = (count) => range(30).map(() => fitBaselines([SIGNAL], people(count), count / 1200).made);
    const [few, some, many] = [2, 8, 60].map(fits);
    const flaggedValue = (all) =>
      all.reduce((total, each) => total + valueAtZ(each, 60, each.limits.high), 0);
    expect(flaggedValue(few)).toBeGreaterThan(flaggedValue(many));
    expect(flaggedValue(some)).toBeGreaterThan(flaggedValue(many));
    const flags = few.flatMap((baseline) => fresh.filter((player) => isFlagged(player, baseline)));
    expect(flags.length).toBeLessThan(0.005 * few.length * fresh.length);
  });

  test('count people, and not their matches', () => {
    const limit = (people) => {
      const random = createRandom(5);
      const players = range(40).map((at) => seriesAround(0, random, { person: at % people }));
      return fitBaselines([SIGNAL], players, 0.03).made.limits.high;
    };
    expect(limit(2)).toBeGreaterThan(1.5 * limit(40));
  });
});

describe('unmarked cheats in training', () => {
  const random = createRandom(6);
  const around = (means) => means.map((own) => seriesAround(own, random));
  const honest = around(range(28).map(() => 0.02 * normal(random)));
  const cheats = around(range(12).map((at) => 0.7 + 0.02 * at));
  const fit = (players, options = { mayHoldCheats: true }, signal = SIGNAL) =>
    fitBaselines([signal], players, 0.03, options);

  test('do not set the limit, and are named, the worst first', () => {
    const players = [...cheats, ...honest];
    expect(fit(players)).toEqual(fit(honest));
    const named = findFarOutliers([SIGNAL], players, fit(players)).map(({ series }) =>
      players.indexOf(series),
    );
    expect(named.toSorted((a, b) => a - b)).toEqual(range(12));
    expect(named[0]).toBeGreaterThan(8);
  });

  test.each([
    ['the play is declared honest', [...cheats, ...honest], {}],
    ['there are too few people to tell', [cheats[0], ...honest.slice(0, 5)], undefined],
    ['they are the end of a long tail', [...honest, ...around([0.1, 0.15, 0.25, 0.4, 0.7])], undefined],
  ])('nobody is left out if %s', (_, players, options) => {
    const { made } = fit(players, options);
    expect(made).toEqual(fit(players, {}).made);
    expect(players.filter((player) => isFlagged(player, made))).toEqual([]);
  });

  test('do not blunt an advisory signal, even with no gap between them and the rest', () => {
    const players = [...honest, ...around(range(12).map((at) => 0.15 + 0.05 * at))];
    const { made } = fit(players, undefined, { ...SIGNAL, isAdvisory: true });
    expect(isFlagged(seriesAround(0.2, random), made)).toBe(true);
  });
});

describe('the measured rate of false flags', () => {
  const random = createRandom(7);
  const usual = range(20).map((person) => seriesAround(0, random, { person }));
  const unusual = (person) => seriesAround(0.25, random, { person });

  test('counts a person whom only their own play would have cleared', () => {
    const own = [unusual(20), unusual(20)];
    const players = [...usual, ...own];
    expect(isFlagged(own[0], fitBaselines([SIGNAL], players, 0.02).made)).toBe(false);
    const { judged, flagged } = crossValidate([SIGNAL], players, 0.02);
    expect([judged.length, flagged]).toEqual([22, own]);
    expect(crossValidate([SIGNAL], [...usual, unusual(20), unusual(21)], 0.02).flagged).toEqual([]);
  });

  test('cannot be taken from one person', () => {
    expect(crossValidate([SIGNAL], [unusual(0), unusual(0)], 0.02).judged).toEqual([]);
  });

  test.each([
    [0, 2.996],
    [1, 4.744],
    [10, 16.962],
    [1000, 1053.603],
  ])('has the exact Poisson bound for %i flags', (flags, bound) => {
    expect(poissonUpperBound(flags, 0.95)).toBeCloseTo(bound, 2);
  });

  const stated = (twin, labels = null) => describeBudget(budgetOf({ falseAlarmHours: 20, twin, labels }));
  const counted = (flags) => ({ minutes: 3600, check: { people: 500, hours: 60, flags } });

  test('confirms the aim only if its bound does', () => {
    expect(stated(counted(0))).toMatch(/at most one in 20 player-hours\. That meets the aim/);
    expect(stated(counted(1))).toMatch(
      /1 false flag in 60 player-hours .* one in 12 player-hours.*not confirmed/,
    );
    expect(stated(counted(0), { honest: 29 })).toMatch(/29 honest players.* under 9\.8% .*not confirmed/);
  });

  test('is not claimed for a detector that stored no count', () => {
    expect(stated({ minutes: 2.6 })).toMatch(
      'cannot show that false flags are rarer than one in 52 player-seconds',
    );
    expect(stated({ minutes: 36_000 })).toMatch('not confirmed');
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
