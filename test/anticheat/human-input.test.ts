import { createRandom } from '../../netcode/random.js';
import { EvidenceFilter } from '../../spg/anticheat/evidence-filter.js';
import { humanInputSources } from '../../spg/anticheat/signals/human-input.js';
import { MatchTracks } from '../../spg/twin/history/match-tracks.js';
import { RowFormat } from '../../spg/twin/history/row-format.js';
import { TAPPING_LAYOUT, tappingRows } from '../support/tapping-game.js';

const NO_CATEGORIES = [[], [], []];

function filterFor({ tickRate = 1000, spacing = 17 } = {}) {
  const profile = { spacing, teleportSpeed: null, vocabularies: NO_CATEGORIES };
  const cadence = { longestStep: Math.floor(1.5 * spacing), needsInput: true, resolutions: [0, 0.1, 0.1] };
  return new EvidenceFilter(new RowFormat({ ...TAPPING_LAYOUT, tickRate }, profile), cadence);
}

/** The weighted mean of each signal that the rows show. */
function measure(rows, filter = filterFor()) {
  const [ticks, ...columns] = rows[0].map((_, at) => Float64Array.from(rows, (row) => row[at]));
  const players = [{ player: 'p', ticks, columns }];
  const { tracks } = new MatchTracks(filter.format).addAll({ name: 'm', players, categories: NO_CATEGORIES });
  const totals = {};
  for (const source of humanInputSources(filter))
    for (const block of filter.blocksOf({ track: tracks[0], match: tracks, from: 0, to: rows.length }))
      source.measure(block, (signal, value, weight) => {
        const total = (totals[source.signals[signal].name] ??= { sum: 0, weight: 0 });
        total.sum += value * weight;
        total.weight += weight;
      });
  return Object.fromEntries(Object.entries(totals).map(([name, { sum, weight }]) => [name, sum / weight]));
}

const honest = measure(tappingRows());

describe('the clock', () => {
  test.each([0.96, 0.8])('measures a game that is slowed to %f', (pace) => {
    const { clock } = measure(tappingRows({ frameMs: (pace * 1000) / 60 }));
    expect(Math.exp(clock - honest.clock)).toBeCloseTo(pace, 1.7);
  });

  test('is not moved by the rows of many presses', () => {
    const { clock } = measure(tappingRows({ holdMs: () => 41, restMs: () => 47 }));
    expect(clock).toBeCloseTo(honest.clock, 2);
  });

  test("is not moved by frames that do not divide the rows' period", () => {
    const onFrames = new Map(tappingRows().map(([tick, ...cells]) => [10 * Math.ceil(tick / 10), cells]));
    const { clock } = measure([...onFrames].map(([tick, cells]) => [tick, ...cells]));
    expect(clock).toBeCloseTo(honest.clock, 2);
  });

  test('is no signal where rows follow the tick', () => {
    const rows = tappingRows().map(([, ...cells], at) => [at, ...cells]);
    expect(measure(rows, filterFor({ tickRate: 60, spacing: 2 }))).not.toHaveProperty('clock');
  });
});

describe('the holds of a button', () => {
  test("are neither short nor alike in a person's play", () => {
    expect(honest.tap).toBe(0);
    expect(honest.hold).toBeLessThan(0.1);
  });

  test('show an autoclicker that presses at uneven times', () => {
    expect(measure(tappingRows({ holdMs: (random) => 2 + 15 * random() })).tap).toBeGreaterThan(0.95);
    expect(measure(tappingRows({ holdMs: () => 80 }))).toMatchObject({ tap: 0, hold: 1 });
  });
});

test.each([
  ['lost rows', (random) => () => random() > 0.2],
  ['outages', () => (row) => row[0] % 1700 > 600],
  ['every second row', () => (_, at) => at % 2 === 0],
])('%s make no input look less human', (_, keeps) => {
  const rows = tappingRows().filter(keeps(createRandom(2)));
  const { clock = honest.clock, tap = 0, hold = 0 } = measure(rows);
  expect(clock).toBeGreaterThan(honest.clock - 0.005);
  expect(tap).toBe(0);
  expect(hold).toBeLessThan(0.15);
});
