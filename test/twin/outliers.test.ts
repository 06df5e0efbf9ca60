import fc from 'fast-check';
import { openRecording } from '../../spg/recordings/open-recording.js';
import { inliers } from '../../spg/statistics.js';
import { removeOutliers } from '../../spg/twin/outliers.js';
import { loadDataset } from '../../spg/twin/training/data/dataset.js';
import { folderWith } from '../support/files.js';
import { ROVER, roverGame } from '../support/rover-game.js';

const game = roverGame({ matches: 4, ticks: 400 });

/** `change` gives the cells that differ in a row of m0's p0, by name. */
async function recordingWith(change) {
  const rows = game.rows.map((row) => {
    const changes = row.match === 'm0' && row.player === 'p0' ? change(row.tick, row.cells) : undefined;
    const cells = Object.entries(changes || {}).reduce(
      (all, [name, value]) => all.with(ROVER[name], value),
      row.cells,
    );
    return { ...row, cells };
  });
  return openRecording(game.write(folderWith(), rows));
}

const between = (tick, from, to) => tick >= from && tick < to;

test.each([
  ['one row at -9999', (tick) => tick === 50 && { x: -9999, z: -9999 }, 'x', [50, 51]],
  ['one row at zero', (tick) => tick === 50 && { x: 0, z: 0 }, 'z', [50, 51]],
  ['one axis for three rows', (tick) => between(tick, 50, 53) && { x: 1e30 }, 'x', [50, 53]],
  ['the first row', (tick) => tick === 0 && { x: -9999 }, 'x', [0, 1]],
  ['the last row', (tick) => tick === 399 && { speed: 99999 }, 'speed', [399, 400]],
  [
    'a value that is held for seconds',
    (tick) => between(tick, 50, 150) && { x: -9999, z: -9999 },
    'x',
    [50, 150],
  ],
  [
    'zeros between a death and a respawn',
    (tick, cells) => tick >= 50 && (tick < 90 ? { x: 0, z: 0 } : { x: cells[ROVER.x] + 60 }),
    'x',
    [50, 90],
  ],
  ['a number', (tick) => tick === 50 && { speed: 99999 }, 'speed', [50, 51]],
  ['an input', (tick) => tick === 50 && { wheel: -32768 }, 'wheel', [50, 51]],
])('%s is removed, and nothing else', async (_, change, column, [from, to]) => {
  const { matches, outliers } = await removeOutliers(await recordingWith(change));
  expect(outliers).toMatchObject([
    {
      columns: expect.arrayContaining([column]),
      rows: to - from,
      first: { match: 'm0', player: 'p0', tick: from },
    },
  ]);
  const { ticks, columns } = (await matches[0].load()).players[0];
  const emptied = ticks.filter((_, row) => Number.isNaN(columns[ROVER[column]][row]));
  expect([emptied[0], emptied.length]).toEqual([from, to - from]);
});

test.each([
  ['clean play', () => false],
  ['a respawn', (tick, cells) => tick >= 200 && { x: cells[ROVER.x] + 60 }],
  ['a respawn at the origin, near the end', (tick) => tick >= 396 && { x: 0.3 * (tick - 396), z: 0 }],
  ['a respawn in the last row', (tick, cells) => tick === 399 && { x: cells[ROVER.x] + 60 }],
  ['a visit to a far place', (tick, cells) => between(tick, 100, 200) && { x: cells[ROVER.x] + 1e6 }],
  ['a match in a far place', (_, cells) => ({ x: cells[ROVER.x] + 3e7 })],
  ['a number that drops to zero and comes back', (tick) => between(tick, 300, 304) && { clock: 0 }],
])('%s is kept', async (_, change) => {
  expect((await removeOutliers(await recordingWith(change))).outliers).toEqual([]);
});

test('several outliers are found in a number that seldom changes', async () => {
  const rows = game.rows.map((row) => {
    const isOutlier = row.match === 'm0' && row.tick % 100 === 50;
    return {
      ...row,
      cells: row.cells.with(ROVER.clock, isOutlier ? -9999 : 100 - 25 * Math.floor(row.tick / 100)),
    };
  });
  const { outliers } = await removeOutliers(await openRecording(game.write(folderWith(), rows)));
  expect(outliers).toMatchObject([{ columns: ['clock'], rows: 8 }]);
});

test('inliers drops one outlier, and keeps every other value', () => {
  const usual = fc.uniqueArray(fc.integer({ min: -1000, max: 1000 }), { minLength: 200, maxLength: 400 });
  fc.assert(
    fc.property(usual, fc.constantFrom(-1e9, 99999, Infinity, NaN), (values, outlier) => {
      expect(inliers([outlier, ...values])).toEqual(values);
    }),
    { seed: 1, numRuns: 20 },
  );
});

test.each([1, 2, 3, 4, 5, 6])(
  'with seed %d, the only match with a vehicle is not held out of training',
  async (seed) => {
    const { profile, heldOut } = await loadDataset(await recordingWith(() => ({ vehicle: 'boat' })), {
      seed,
    });
    expect([heldOut, profile.vocabularies[ROVER.vehicle]]).toEqual(['matches', ['buggy', 'boat']]);
  },
);
