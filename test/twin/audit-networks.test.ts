import { createRandom } from '../../netcode/random.js';
import { EvidenceFilter } from '../../spg/anticheat/evidence-filter.js';
import { changeSignals, measureChanges } from '../../spg/anticheat/signals/column-changes.js';
import { withGivenColumns } from '../../spg/twin/audit/given-columns.js';
import { MatchTracks } from '../../spg/twin/history/match-tracks.js';
import { RowFormat } from '../../spg/twin/history/row-format.js';
import { writeScenes } from '../../spg/twin/scenes.js';
import { StepSampler } from '../../spg/twin/training/audit/step-sampler.js';

const layout = {
  tickRate: 20,
  inputs: { stick: { kind: 'analogue', min: -100, max: 100 } },
  state: {
    x: { kind: 'position' },
    move: { kind: 'category', engine: 'behaviour' },
    health: { kind: 'number', engine: 'rules' },
  },
};
const format = new RowFormat(layout, {
  spacing: 1,
  teleportSpeed: 50,
  vocabularies: [[], [], ['run', 'hurt'], []],
});
const HEALTH = format.columns[3];

function play(rows, ticks = [...rows.keys()]) {
  const match = new MatchTracks(format);
  rows.forEach((cells, row) => match.add('p', ticks[row], cells));
  return { track: match.tracks[0], match: match.tracks };
}

test.each([
  ['in their tracks', (scenes) => scenes],
  ['in a message', (scenes) => ({ ...scenes })],
])(
  'with windows %s, an AIM is given the next row of the engines before it, and nothing of its own',
  (_, send) => {
    const rows = play([
      [1, 0, 'run', 9],
      [2, 1, 'run', 9],
      [3, 2, 'hurt', 8],
      [undefined, 3, 'run', 7],
    ]);
    const points = [1, 2].map((row) => ({ ...rows, row }));
    const scenes = send(writeScenes(format, points, { isAudit: true, windowRows: 2, gaps: [1, 1] }));
    const shown = (owners) =>
      withGivenColumns(format, scenes, owners).own.columns.map(({ values, categories }) =>
        [...values].map((value) => categories[value] ?? value),
      );
    const [stick, x, move, health] = shown([]);
    expect([stick, move]).toEqual([
      [2, 1, 3, 2],
      ['run', 'run', 'hurt', 'run'],
    ]);
    // The second scene's next input is empty, so its last one holds.
    expect(shown(['gse-ai'])).toEqual([[3, 2, 3, 3], x, move, health]);
    expect(shown(['gse-ai', 'be-ai'])).toEqual([[3, 2, 3, 3], x, ['hurt', 'run', 'run', 'hurt'], health]);
  },
);

test('rare changes are drawn often, their weights undo that, and no step spans a silence', () => {
  const rows = Array.from({ length: 2001 }, (_, row) => [0, row, 'run', -Math.floor(row / 200)]);
  const ticks = rows.map((_, row) => (row > 50 ? row + 90 : row));
  const sampler = new StepSampler(format, [{ ...play(rows, ticks), from: 0, to: rows.length }], [HEALTH]);
  const steps = sampler.draw(20_000, createRandom(1));
  const hits = steps.filter(({ row }) => row % 200 === 199);
  const weightOf = (some) => some.reduce((total, { weight }) => total + weight, 0);
  expect(hits.length / steps.length).toBeGreaterThan(0.3);
  expect(weightOf(hits) / weightOf(steps)).toBeCloseTo(1 / 200, 3);
  expect(new Set(steps.map(({ gap }) => gap))).toEqual(new Set([1]));
});

describe("a rules column's signals", () => {
  /** Each step is a change of health, RE-AI's excess surprise at it, and a move. Gives each signal's mean and weight. */
  function measure(...steps) {
    const rows = [[0, 0, 'run', 10]];
    for (const [change, , move = 1] of steps)
      rows.push([0, rows.at(-1)[1] + move, 'run', rows.at(-1)[3] + change]);
    const { track } = play(rows);
    const filter = new EvidenceFilter(format, {
      longestStep: 1,
      needsInput: true,
      resolutions: [0, 0, 0, 0.01],
    });
    const judged = steps.map(([, surprise], at) => ({ row: at + 1, surprise }));
    const shares = {};
    measureChanges(filter, { track, from: 0, to: rows.length }, HEALTH, judged, (signal, value, weight) => {
      const { name } = changeSignals(HEALTH)[signal];
      shares[name] = (shares[name] ?? 0) + value * weight;
    });
    return shares;
  }

  test('count the expected changes that did not come, unless one came a little early or late', () => {
    expect(measure([0, 4], [0, -0.01])).toEqual({ 'health.missing': 1 });
    expect(measure([0, 4], [-1, 1])['health.missing']).toBe(0);
  });

  test('count the changes with no cause, by their direction', () => {
    expect(measure([1, 5], [-1, -0.1], [-1, 1], [-1, -0.1])).toEqual({
      'health.missing': 0,
      'health.rise': 0.25,
      'health.fall': 0,
    });
  });

  test('take no evidence from quiet play, a respawn, rounding or a missing answer', () => {
    expect(measure([0, -0.01], [0.001, -0.01], [10, 6, 500], [-1, NaN])).toEqual({});
  });
});
