import { spawnSync } from 'node:child_process';
import { copyFileSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import Papa from 'papaparse';
import { packagePath } from '../../aif/platform/paths.js';
import { findPython } from '../../scripts/fetch-python.js';
import { DATA, describeWithData, folderWith } from '../support/files.js';
import { aif } from '../support/processes.js';
import { train } from '../support/spg.js';
import { driveGame, hopGame, syntheticGame } from '../support/synthetic-games.js';

const SCRIPT = packagePath('examples/onnx-python/predict.py');
const CHECKER = 'import onnx, sys; onnx.checker.check_model(sys.argv[1], full_check=True)';

/** Runs Python with nothing but its own folder on the PATH, so it has no Node. */
function python(...args) {
  const options = {
    cwd: packagePath(),
    env: { PATH: dirname(findPython()) },
    encoding: 'utf8',
    maxBuffer: 1e9,
  };
  const { status, stdout, stderr } = spawnSync(findPython(), args, options);
  expect({ status, output: status === 0 ? '' : stdout + stderr }).toEqual({ status: 0, output: '' });
  return stdout;
}

async function expectSamePredictions(model, recording) {
  const file = join(folderWith(), 'twin.onnx');
  expect((await aif(['export', model, '--out', file])).status).toBe(0);
  python('-c', CHECKER, file);
  const csv = join(
    recording,
    readdirSync(recording).find((name) => name.includes('.csv')),
  );
  const [ours, theirs] = [
    (await aif(['predict', recording, '--model', model, '--ahead', '6,12'])).stdout,
    python(SCRIPT, file, csv, '--ahead', '6,12'),
  ].map((text) => Papa.parse(text.trim()).data);
  expect(ours.length).toBeGreaterThan(20);
  expect(theirs).toHaveLength(ours.length);
  const agrees = (cell, other, column) =>
    cell === other || (column > 3 && cell !== '' && other !== '' && Math.abs(cell - other) <= 0.01);
  const differing = ours.filter(
    (line, at) => !line.every((cell, column) => agrees(cell, theirs[at][column], column)),
  );
  expect(differing).toEqual([]);
}

const trained = async (recording) => (await train(recording, '--no-detector', '--samples', '30000')).model;

test('the Python caller agrees with aif predict on skipped ticks, empty cells and teleports', async () => {
  const model = await trained(driveGame().write(folderWith()));
  await expectSamePredictions(model, driveGame({ matches: 2, seed: 2 }).write(folderWith()));
});

test('it agrees far from zero, over a long silence, and on categories that are unseen or spelt otherwise', async () => {
  const far = ({ layout, rows }) =>
    syntheticGame(
      layout,
      rows.map((row) => ({ ...row, cells: row.cells.with(2, row.cells[2] + 3e8) })),
    );
  const model = await trained(far(hopGame({ matches: 8, ticks: 1100 })).write(folderWith()));
  const { layout, rows } = far(hopGame({ matches: 1, ticks: 900, seed: 2 }));
  const respelt = { run: ' RUN', fall: 'glide', rise: 'soar' };
  const changed = rows
    .filter(({ player, tick }) => player !== 'p1' || tick < 100 || tick > 500)
    .map(({ cells, ...row }) => ({
      ...row,
      cells: row.tick === 501 ? cells.map(() => undefined) : cells.map((cell) => respelt[cell] ?? cell),
    }));
  await expectSamePredictions(model, syntheticGame(layout, changed).write(folderWith()));
});

test('it agrees for a model of the first release', async () => {
  const v1 = (name) => packagePath('test/fixtures/released/v1', name);
  await expectSamePredictions(v1('forecast'), v1('recording'));
});

describeWithData("on people's play", () => {
  /** A recording of a data set's first files. */
  function firstFiles(name, count) {
    const files = readdirSync(join(DATA, name))
      .filter((file) => file.includes('.csv'))
      .sort()
      .slice(0, count);
    const folder = folderWith();
    for (const file of [...files, 'recording.json']) copyFileSync(join(DATA, name, file), join(folder, file));
    return folder;
  }

  test.each(['kart', 'melee'])('it agrees on %s', async (game) => {
    await expectSamePredictions(await trained(firstFiles(`${game}/train`, 4)), firstFiles(`${game}/test`, 1));
  });
});

test('the Python caller is under 100 lines, and all Python code passes ruff and mypy', () => {
  expect(readFileSync(SCRIPT, 'utf8').split('\n').length).toBeLessThanOrEqual(100);
  python('-m', 'ruff', 'check', '--no-cache', 'examples');
  python('-m', 'ruff', 'format', '--no-cache', '--check', 'examples');
  const sources = readdirSync(packagePath('examples'), { recursive: true }).filter((path) =>
    /^[^/]+\/\w+\.py$/.test(path),
  );
  const mypy = ['-m', 'mypy', '--cache-dir', folderWith(), '--strict', '--ignore-missing-imports'];
  python(...mypy, ...sources.map((path) => join('examples', path)));
});
