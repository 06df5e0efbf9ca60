import { createRandom } from '../../netcode/random.js';
import { MatchTracks } from '../../spg/twin/history/match-tracks.js';
import { RowFormat } from '../../spg/twin/history/row-format.js';
import { FingerprintIndex } from '../../spg/twin/model-files/fingerprint-index.js';
import { computeFingerprints } from '../../spg/twin/model-files/fingerprints.js';
import { range } from '../support/workflows.js';

type Row = [tick: number, x: number, y: number];

const format = new RowFormat({
  tickRate: 20,
  inputs: {},
  state: { x: { kind: 'position' }, y: { kind: 'position' } },
});

/** A random walk of a quarter of a unit a tick, from a spawn point that all players share. */
function walk(seed: number, length = 1800): Row[] {
  const random = createRandom(seed);
  let x = 0;
  let y = 0;
  let heading = 0;
  let turn = 0;
  return range(length).map((tick) => {
    if (random() < 0.1) turn = 0.4 * (random() - 0.5);
    heading += turn;
    x += Math.cos(heading) / 4;
    y += Math.sin(heading) / 4;
    return [tick, x, y];
  });
}

function trackOf(rows: Row[]) {
  const history = new MatchTracks(format);
  for (const [tick, ...cells] of rows) history.add('a', tick, cells);
  return history.tracks[0]!;
}

const indexOf = (players: Row[][]) =>
  new FingerprintIndex(format, computeFingerprints(format, players.map(trackOf)));
const countTrainedRows = (index: FingerprintIndex, rows: Row[]) =>
  index.trainedRows(trackOf(rows)).filter(Boolean).length;
const roundedTo = (grid: number) => (rows: Row[]) =>
  rows.map(([tick, x, y]): Row => [tick, Math.round(x / grid) * grid, Math.round(y / grid) * grid]);
const oneIn = (count: number) => (rows: Row[]) => rows.filter(([tick]) => tick % count === 1);

const trained = [1, 2, 3, 4].map((seed) => walk(seed));
const index = indexOf(trained);

describe.each([
  ['rounded to one decimal', roundedTo(0.1)],
  ['rounded to quarters', roundedTo(0.25)],
  ['rounded to whole units', roundedTo(1)],
  ['with every second row', oneIn(2)],
  ['with every fourth row', oneIn(4)],
  ['with every second row, rounded', (rows: Row[]) => oneIn(2)(roundedTo(0.1)(rows))],
])('play %s', (_, change) => {
  test('is recognised from end to end', () => {
    for (const rows of trained.map(change))
      expect(countTrainedRows(index, rows) / rows.length).toBeGreaterThan(0.99);
  });

  test('is not recognised if it is fresh', () =>
    expect(range(30, 10).map((seed) => countTrainedRows(index, change(walk(seed))))).toEqual(
      Array(30).fill(0),
    ));

  test('is not recognised in the rows that a log has gained since', () => {
    const old = change(walk(1));
    const grown = change(walk(1, 2700));
    expect(Math.abs(countTrainedRows(index, grown) - old.length)).toBeLessThanOrEqual(8);
  });
});

test('raw play is recognised by a model that was trained on it rounded', () =>
  expect(countTrainedRows(indexOf(trained.map(roundedTo(0.1))), walk(1))).toBe(1800));

test('a copy is recognised past rows that were changed, to its very end', () => {
  const rows = walk(1).map(([tick, x, y]): Row => [tick, x + (tick > 400 && tick % 40 === 0 ? 1 : 0), y]);
  expect(countTrainedRows(index, rows)).toBe(1800);
});

test('other play that follows a piece of a copy is fresh', () => {
  const rows = [...walk(1).slice(0, 800), ...walk(9).slice(800)];
  expect(countTrainedRows(index, rows)).toBe(800);
});
