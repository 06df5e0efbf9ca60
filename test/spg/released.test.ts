import { cpSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { openResource, saveModel, validateWorkflow } from '../../aif/index.js';
import { packagePath } from '../../aif/platform/paths.js';
import { openSource } from '../../spg/recordings/open-source.js';
import { MatchTracks } from '../../spg/twin/history/match-tracks.js';
import { openTwinModel } from '../../spg/twin/model-files/model.js';
import { Prediction } from '../../spg/twin/prediction.js';
import { SecondGse } from '../../spg/twin/second-gse/second-gse.js';
import { InlineTwin } from '../../spg/twin/twin.js';
import { folderWith } from '../support/files.js';
import { aif } from '../support/processes.js';
import { runMatch } from '../support/spg.js';
import { descriptor, input, output } from '../support/workflows.js';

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
  const { layout, matches } = await openSource(v1('trace.mcap'), { onWarning() {} });
  const { players } = await matches[0].load();
  expect([layout.name, players.map(({ ticks, columns }) => [ticks.length, columns.length])]).toEqual([
    'arena',
    [
      [20, 19],
      [20, 19],
    ],
  ]);
});

test('a server model of version 1 predicts as it did', async () => {
  const model = await openTwinModel(await openResource(v1('model')), { isForServer: true });
  const { byName } = await model.load();
  const twin = new InlineTwin(model);
  const { matches } = await openSource(v1('trace.mcap'), { onWarning() {} });
  const samplePoint = new MatchTracks(twin.format).addAll(await matches[0].load()).latest('0');
  const scenes = twin.scenes([samplePoint], {
    gaps: [1],
    wanted: twin.format.columns.map(({ name }) => name),
  });
  const { columns: inputs } = byName['gse-ai']({ scenes, inputs: [] });
  const answers = Object.fromEntries(
    Object.entries(byName).map(([name, predict]) => [name, predict({ scenes, inputs })]),
  );
  const cells = new Prediction(new SecondGse(model).join(scenes, answers), twin.format.columns).cells(0);
  // What the release gave for this player after the trace's last tick.
  const released = {
    moveX: -0.977,
    moveY: -0.119,
    fire: 0,
    x: 576.662,
    y: 258.636,
    vx: -3.572,
    vy: 0.666,
    thrustX: -0.976,
    thrustY: -0.118,
    aimX: -0.977,
    aimY: -0.119,
    cooldown: 0,
    action: 1,
    health: 100,
    score: 0,
    alive: 1,
    respawnIn: 0,
    margin: 519.268,
  };
  expect(
    Object.fromEntries(twin.format.columns.map(({ name, at }) => [name, Number(cells[at])])),
  ).toMatchObject(
    Object.fromEntries(Object.entries(released).map(([name, value]) => [name, expect.closeTo(value, 2)])),
  );
});

test.each(['input', 'state'])(
  'a server model of version 1 still beats repeat-last with correction=%s',
  async (correction) => {
    const { summary } = await runMatch({ model: v1('model'), network: 'poor', ticks: 900, correction });
    expect(summary.inputs.repeated).toBe(0);
    expect(summary.meanError.twin).toBeLessThan(0.95 * summary.meanError.repeatLast);
  },
);

test('a model of version 1 with both parts gives servers its step networks and others its forecast, and one for servers alone says what to do', async () => {
  const both = join(folderWith(), 'both');
  const partsOf = (name) => {
    const folder = join(
      v1(name),
      readdirSync(v1(name)).find((entry) => entry !== 'index.json'),
    );
    return Object.fromEntries(readdirSync(folder).map((file) => [file, readFileSync(join(folder, file))]));
  };
  await saveModel(both, { ...partsOf('forecast'), ...partsOf('model') });
  const opened = async (options) => (await openTwinModel(await openResource(both), options)).layout.name;
  expect([await opened({ isForServer: true }), await opened({})]).toEqual(['arena', 'drive']);
  await expect(openTwinModel(await openResource(v1('model')))).rejects.toThrow(
    /for game servers alone.*Train it again/,
  );
});

test('an AIM with the ports of version 1 is refused, and pointed to the changelog', () => {
  const ports = [input('GMStar', 'SPG-GMStar'), output('GMp', 'SPG-Changes')];
  const old = folderWith({ 'aim.json': descriptor('Old', { ImportTypes: ['spg'], Ports: ports }) });
  for (const workflow of ['spg-online', 'spg-sidecar'])
    expect(validateWorkflow(workflow, { swap: { 'PE-AI': old } }).errors).toMatchObject([
      { message: expect.stringMatching(/does not fit in place of PE-AI.*CHANGELOG\.md/) },
    ]);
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
