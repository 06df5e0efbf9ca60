import { cpSync, readFileSync } from 'node:fs';
import { validateWorkflow } from '../../aif/index.js';
import { packagePath } from '../../aif/paths.js';
import { readEpisodes } from '../../spg/learning/episodes.js';
import { folderWith } from '../support/files.js';
import { aif } from '../support/processes.js';
import { runMatch } from '../support/spg.js';

const v1 = (name) => packagePath('test/fixtures/released/v1', name);

test('a descriptor of version 1 is valid', () => {
  expect(validateWorkflow(v1('hello.json'))).toEqual({ errors: [], warnings: [] });
});

test('a store of version 1 still gives its AIM', async () => {
  const AIF_HOME = folderWith();
  cpSync(v1('home'), AIF_HOME, { recursive: true });
  const args = ['run', 'hello', '--swap', 'Upper=twice', '--bus', 'inline'];
  expect((await aif(args, { stdin: 'ab\n', env: { AIF_HOME } })).stdout).toBe('abab\n');
});

test('a trace of version 1 opens whole', async () => {
  const { layout, episodes } = await readEpisodes(v1('trace.mcap'), () => {});
  expect([layout.name, episodes.map(({ ticks, inputs }) => [ticks, inputs.length])]).toEqual([
    'arena',
    [
      [20, 3],
      [20, 3],
      [20, 0],
    ],
  ]);
});

test('a model of version 1 predicts as it did', async () => {
  const { state } = (await runMatch({ model: v1('model'), network: 'perfect', ticks: 200 })).summary.twin
    .oneTickError;
  expect([state.x, state.thrustX, state.cooldown, state.margin]).toEqual(
    [0.098, 0.112, 0.436, 0.407].map((error) => expect.closeTo(error, 2)),
  );
});

test('a forecast of version 1 predicts as it did', async () => {
  const args = ['--model', v1('forecast'), '--ahead', '5,70', '--radius', '--all', '--backend', 'wasm'];
  const cellsOf = (text) => text.split(/[,\n]/).map((cell) => (/^-?\d/.test(cell) ? Number(cell) : cell));
  const expected = cellsOf(readFileSync(v1('predictions.csv'), 'utf8'));
  expect(cellsOf((await aif(['predict', v1('recording'), ...args])).stdout)).toEqual(
    expected.map((cell) => (typeof cell === 'number' ? expect.closeTo(cell, 2) : cell)),
  );
});

test('a detector of version 1 scores as it did', async () => {
  const args = ['--model', v1('detector'), '--backend', 'wasm', '--json'];
  const { players } = JSON.parse((await aif(['audit', v1('cheated'), ...args])).stdout);
  const scoresOf = ({ layers, signs }) => [layers.labels, signs.motion, signs.input, signs.speed, signs.loop];
  expect(players.map(scoresOf)).toEqual(
    [
      [0.669, 0.194, 0.291, 0.038, 0.463],
      [0.068, 0.177, 0.021, 0.029, 0],
    ].map((scores) => scores.map((score) => expect.closeTo(score, 2))),
  );
});
