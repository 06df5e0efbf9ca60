// The signals that compare play with tables of the game's physics, which need no network.
import { playShooter } from '../../bench/shooter/recording.js';
import { createRandom } from '../../netcode/random.js';
import { Detector } from '../../spg/anticheat/detector.js';
import { EvidenceFilter } from '../../spg/anticheat/evidence-filter.js';
import { valueAtZ, zScore } from '../../spg/anticheat/ewma.js';
import { harmByName } from '../../spg/anticheat/health.js';
import { signalsOfSnapshotV1 } from '../../spg/anticheat/migrations/monitor-snapshot-v1.js';
import { DamageTaken } from '../../spg/anticheat/signals/damage-taken.js';
import { PhysicalConstants } from '../../spg/anticheat/signals/physical-constants.js';
import { measureCadence } from '../../spg/anticheat/training/cadence.js';
import { learnTables } from '../../spg/anticheat/training/learn-tables.js';
import { MatchTracks } from '../../spg/twin/history/match-tracks.js';
import { RowFormat } from '../../spg/twin/history/row-format.js';
import { range } from '../support/workflows.js';

function blocksOf(filter, matches) {
  return matches.flatMap((match) => {
    const { tracks } = new MatchTracks(filter.format).addAll(match);
    return tracks.flatMap((track) => [
      ...filter.blocksOf({ track, match: tracks, from: 0, to: track.length }),
    ]);
  });
}

function learn({ layout, matches }) {
  const format = new RowFormat(layout);
  const { tracks } = new MatchTracks(format).addAll(matches[0]);
  const points = tracks.flatMap((track) => range(track.length).map((row) => ({ track, match: tracks, row })));
  const filter = new EvidenceFilter(format, measureCadence(format, points));
  const play = [{ blocks: blocksOf(filter, matches), fold: 0 }];
  return { filter, ...learnTables(filter, { forTables: play, forConstants: play }, 1).all };
}

/** The weighted mean of each signal that has any evidence. */
function meansOf(source, blocks) {
  const sums = source.signals.map(() => ({ total: 0, weight: 0 }));
  for (const block of blocks)
    source.measure(block, (signal, value, weight) => {
      if (!Number.isFinite(value)) return;
      sums[signal].total += value * weight;
      sums[signal].weight += weight;
    });
  const named = sums.map(({ total, weight }, at) => [source.signals[at].name, total / weight]);
  return Object.fromEntries(named.filter(([, mean]) => Number.isFinite(mean)));
}

const changed = (matches, change) =>
  matches.map((match) => ({
    ...match,
    players: match.players.map((rows, seat) => ({
      ...rows,
      columns: rows.columns.map((values, column) => values.map((value) => change(value, column, seat))),
    })),
  }));

describe('a runner at 20 ticks a second, with a top speed of 0.25', () => {
  const layout = { tickRate: 20, inputs: {}, state: { x: { kind: 'position' }, y: { kind: 'position' } } };
  const runner = (seed) => {
    const random = createRandom(seed);
    let [x, y, heading, turn, speed, goal] = [0, 0, 0, 0, 0, 0.25];
    const path = range(2000).map(() => {
      if (random() < 0.05) turn = 0.1 * (random() - 0.5);
      if (random() < 0.03) goal = random() < 0.4 ? 0.25 : 0.25 * random();
      [heading, speed] = [heading + turn, speed + 0.4 * (goal - speed)];
      return ([x, y] = [x + speed * Math.cos(heading), y + speed * Math.sin(heading)]);
    });
    const columns = [0, 1].map((axis) => Float64Array.from(path, (point) => point[axis]));
    return { player: `p${seed}`, ticks: Float64Array.from(range(2000)), columns };
  };
  const matches = [{ name: 'm', categories: [[], []], players: range(8).map(runner) }];
  const { filter, tables, constants } = learn({ layout, matches });
  const source = new PhysicalConstants(filter, tables, constants);
  const meansWith = (change) => meansOf(source, blocksOf(filter, changed(matches, change)));
  const honest = meansWith((value) => value);

  test('is over 3% above it when 5% faster, though they mostly run slower', () => {
    expect(Math.abs(honest['speed along x and y'])).toBeLessThan(0.5);
    expect(meansWith((value) => 1.05 * value)['speed along x and y']).toBeGreaterThan(3);
  });

  test.each([0.005, 0.008, 0.01])('moves no signal when positions are rounded to %f', (step) => {
    const rounded = meansWith((value) => step * Math.round(value / step));
    for (const [name, mean] of Object.entries(rounded))
      expect(Math.abs(mean - honest[name])).toBeLessThan(0.4);
  });
});

describe('in the shooter', () => {
  const play = playShooter({ matches: 2, players: 4, seconds: 90 });
  const { filter, tables, constants, hazards, view } = learn(play);
  const columnOf = (name) => filter.format.columns.find((spec) => spec.name === name).at;
  const meansWith = (source, change) => meansOf(source, blocksOf(filter, changed(play.matches, change)));

  test('gravity is found, and no signal mixes it with running', () => {
    const source = new PhysicalConstants(filter, tables, constants);
    expect(source.signals.map(({ name }) => name)).toEqual(['speed along x and z', 'gravity along y']);
    const gravityWith = (factor) =>
      meansWith(source, (value, column) => (column === columnOf('y') ? factor * value : value))[
        'gravity along y'
      ];
    expect([0.5, 1, 1.1].map((factor) => Math.round(gravityWith(factor) / 5))).toEqual([-1, 0, 1]);
  });

  test('damage comes as expected, and a match in which nobody is harmed is no evidence', () => {
    const source = new DamageTaken(filter, hazards, view);
    expect(meansWith(source, (value) => value).damage).toBeCloseTo(1, 1);
    expect(meansWith(source, (value, column) => (column === columnOf('health') ? 100 : value))).toEqual({});
  });
});

test.each([
  ['Health', -1],
  ['player_hp', -1],
  ['percent', 1],
  ['damage_dealt', 0],
  ['max_health', 0],
  ['lifetime', 0],
  ['capture_percent', 0],
  ['score', 0],
])('the name %s says that harm has the sign %i', (name, sign) => expect(harmByName(name)).toBe(sign));

test('no event at all is far from a rate, where a normal z-score could not pass mean over spread', () => {
  const rate = { mean: 1, spread: 0.25, noise: 0.7, reach: 1, isRate: true };
  const zOf = (value, weight) => zScore(Float64Array.of(value * weight, weight), 0, rate);
  expect(zOf(0, 40)).toBeLessThan(-5);
  expect(zOf(0, 3)).toBeGreaterThan(-2.5);
  expect(zOf(1, 40)).toBeCloseTo(0);
  for (const z of [-4, 3]) expect(zOf(valueAtZ(rate, 40, z), 40)).toBeCloseTo(z, 3);
});

test("the first release's saved sums go to the signals of the same names", () => {
  const saved = signalsOfSnapshotV1({ inputs: { jump: {} } });
  const detector = {
    signalNames: ['motion', 'a new one', 'rate of jump', 'loop'],
    emptySums: () => new Float64Array(8),
  };
  const sums = Detector.prototype.reorderSums.call(detector, Float64Array.from(range(22)), saved);
  expect([...sums]).toEqual([0, 1, 0, 0, 20, 21, 14, 15]);
});
