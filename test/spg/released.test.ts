import { cpSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { deserialize } from 'node:v8';
import { openResource, saveModel, validateWorkflow } from '../../aif/index.js';
import { packagePath, readPackageJson } from '../../aif/platform/paths.js';
import { SimulatedClients } from '../../spg/evaluation/bots/clients.js';
import { openLinks } from '../../spg/evaluation/bots/links.js';
import { migrateClientsState } from '../../spg/evaluation/bots/migrations/clients-v1.js';
import { openSource } from '../../spg/recordings/open-source.js';
import { MatchTracks } from '../../spg/twin/history/match-tracks.js';
import { openTwinModel } from '../../spg/twin/model-files/model.js';
import { Prediction } from '../../spg/twin/prediction.js';
import { SecondGse } from '../../spg/twin/second-gse/second-gse.js';
import { InlineTwin } from '../../spg/twin/twin.js';
import { folderWith } from '../support/files.js';
import { layout as arenaLayout } from '../support/match.js';
import { aif } from '../support/processes.js';
import { runMatch } from '../support/spg.js';
import { descriptor, input, link, output } from '../support/workflows.js';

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

describe('without the output ToClients', () => {
  const pointsToChangelog = [{ message: expect.stringMatching(/ToClients is gone.*CHANGELOG\.md/) }];
  const errorsWith = (name, Ports) => {
    const old = folderWith({ 'aim.json': descriptor('Old', { ImportTypes: ['spg'], Ports }) });
    return validateWorkflow('spg-online', { swap: { [name]: old } }).errors;
  };

  test('a Gateway of version 1 still fits', () => {
    const { Ports } = readPackageJson('aims/gateway/aim.json');
    expect(errorsWith('Gateway', [...Ports, output('ToClients', 'SPG-Frame')])).toEqual([]);
  });

  test('Clients of version 1 fit if they have FromGSE, and are pointed to the changelog if not', () => {
    const ports = [
      { ...input('GS', 'SPG-Frame'), IsOptional: true },
      output('CD', 'SPG-CD'),
      output('Truth', 'SPG-Truth'),
    ];
    expect(errorsWith('Clients', [...ports, input('FromGSE', 'SPG-GS')])).toEqual([]);
    expect(errorsWith('Clients', ports)).toMatchObject(pointsToChangelog);
  });

  test('a workflow that links it is pointed to the changelog', () => {
    const workflow = readPackageJson('workflows/spg-online.json');
    workflow.Topology.push(link('Gateway.ToClients', 'Clients.FromGSE'));
    const file = join(folderWith({ 'old.json': workflow }), 'old.json');
    expect(validateWorkflow(file).errors).toMatchObject(pointsToChangelog);
  });

  test('the Clients of a trace of version 1 still replay', async () => {
    const args = ['--workflow', 'spg-online', '--only', 'Clients', '--bus', 'inline'];
    expect((await aif(['replay', v1('trace.mcap'), ...args])).stdout).toMatch(/42 agreed, no difference/);
  });
});

// The fixture is the state of these same clients before tick 20.
test("the clients' snapshot of version 1 goes on as if they had never stopped", async () => {
  const makeLink = await openLinks('poor', 1);
  const options = { layout: arenaLayout, players: 3, makeLink, redundancy: 5, ticks: 60 };
  const source = (player, tick) => [tick / 64, player / 4, tick % 2];
  const unstopped = new SimulatedClients(options);
  while (unstopped.state.tick < 20) unstopped.step(source);
  const saved = deserialize(readFileSync(v1('clients-snapshot.bin')));
  const restored = new SimulatedClients(options, migrateClientsState(saved));
  const printed = (clients) => JSON.stringify(clients.step(source));
  while (unstopped.state.tick < 70) expect(printed(restored)).toBe(printed(unstopped));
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
