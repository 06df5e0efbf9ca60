import { join } from 'node:path';
import { readTrace } from '../../aif/index.js';
import { packagePath, readPackageJson } from '../../aif/platform/paths.js';
import { folderWith } from '../support/files.js';
import { aif } from '../support/processes.js';
import { observable, playMatch } from '../support/spg.js';
import { aimModule, range, runToEnd } from '../support/workflows.js';

let poorLinkMatch;
/** Two tests compare with the default match on a poor link, which is played once. */
const poorLinkSummary = async () => (await (poorLinkMatch ??= playMatch({ network: 'poor' }))).summary;

test('on a perfect link nothing is missing, even with no buffer and no redundancy', async () => {
  const { summary } = await playMatch({ network: 'perfect', bufferTicks: 0, redundancy: 1 });
  expect(summary).toMatchObject({
    ticks: 300,
    lateTicks: 0,
    inputs: { expected: 2400, missing: 0 },
    rollbacks: { count: 0 },
    twin: { missedTicks: 0 },
  });
});

test('with no model, the twin is repeat-last for input and dead reckoning for state', async () => {
  const byInput = await poorLinkSummary();
  expect(byInput.inputs.missing).toBeGreaterThan(50);
  expect(byInput.meanError.twin).toBe(byInput.meanError.repeatLast);
  const byState = (await playMatch({ network: 'poor', correction: 'state', rollbackTicks: 0 })).summary;
  expect(byState.meanError.twin / byState.meanError.deadReckoning).toBeCloseTo(1, 1);
});

test('the buffer and the redundancy each leave less missing', async () => {
  const missing = async (set) => (await playMatch({ network: 'poor', ...set })).summary.inputs.missing;
  const usual = (await poorLinkSummary()).inputs.missing;
  expect(await missing({ bufferTicks: 0 })).toBeGreaterThan(usual);
  expect(await missing({ redundancy: 1 })).toBeGreaterThan(usual);
});

test('recorded people over a network trace miss just the ticks of its outage, and rollback repairs them', async () => {
  const stick = { kind: 'analogue', min: 0, max: 100 };
  const folder = folderWith({
    'people/recording.json': { tickRate: 60, inputs: { a: stick, b: stick }, state: {} },
    'people/one.csv': [
      'player,tick,a,b',
      ...range(240).map((tick) => `p,${tick},${(tick * 7) % 100},${(tick * 3) % 100}`),
    ].join('\n'),
    // Six packets in every sixty are lost.
    'net.csv': ['trace,send_ms,rtt_ms', ...range(10).map((at) => `t,${at * 100},${at === 5 ? '' : 0}`)].join(
      '\n',
    ),
  });
  const set = { inputs: join(folder, 'people'), players: 1, ticks: 240, redundancy: 8 };
  const { summary } = await playMatch({ ...set, network: join(folder, 'net.csv') });
  expect(summary.inputs).toMatchObject({ expected: 240, missing: 16, fromTwin: 16 });
  expect(summary.stateHash).toBe((await playMatch({ ...set, network: 'perfect' })).summary.stateHash);
});

test('the seed and the map each change the match', async () => {
  const sets = [{}, { seed: 2 }, { map: packagePath('games/arena/maps/lanes.json') }];
  const hashes = [];
  for (const set of sets) hashes.push((await playMatch({ ticks: 30, ...set })).summary.stateHash);
  expect(new Set(hashes).size).toBe(3);
  const map = join(folderWith({ 'map.json': { version: 1, tileSize: 5, walls: [] } }), 'map.json');
  expect((await runToEnd('spg-online', { bus: 'inline', set: { map } })).result.error.message).toMatch(
    'map.json: tileSize: must be >= 200',
  );
});

test('the gateway checks against the table that Access serves', async () => {
  const gamepad = readPackageJson('controller-db/gamepad.json');
  gamepad.inputs[0].min = 0;
  const { summary } = await playMatch({
    network: 'perfect',
    ticks: 60,
    controllers: folderWith({ 'pad.json': gamepad }),
  });
  expect(summary.inputs.refused).toBeGreaterThan(0);
  expect(summary.inputs.missing).toBeGreaterThan(0);
});

test('each link carries one message a tick, and a printed Game State is in record form', async () => {
  const record = join(folderWith(), 'match.mcap');
  const args = [
    'run',
    observable(),
    '--bus',
    'inline',
    '--record',
    record,
    ...['clock=stepped', 'ticks=50', 'network=perfect'].flatMap((pair) => ['--set', pair]),
  ];
  const [first] = (await aif(args)).stdout.split('\n');
  expect(JSON.parse(first.replace('GS: ', ''))).toMatchObject({
    timestamp: -1,
    GMs: expect.arrayContaining([expect.objectContaining({ state: 'actor', SourceID: 9 })]),
  });
  const counts = {};
  for await (const { channel } of readTrace(record))
    counts[`${channel.aim}.${channel.port}`] = (counts[`${channel.aim}.${channel.port}`] ?? 0) + 1;
  expect(counts).toMatchObject({
    'GSE.ToPE': 50,
    'PE.GMPrime': 50,
    'GSE.GS': 51,
    // Nobody is missing, so the twin gets its two checks and no more.
    'Twin/PE-AI.GMp': 2,
    'Twin/GSEp.GSp': 2,
  });
});

test.each([
  ['crashes', 'throw new Error("broken");'],
  [
    'answers nonsense',
    "aim.send('GMp', { id: scenes.id, columns: [], radii: [1, 2, 3, 4, 5], surprises: [] });",
  ],
])('a twin whose PE-AI %s scores null, whether or not input is missing', async (_, body) => {
  const swap = {
    'PE-AI': join(
      folderWith({ 'pe.mjs': aimModule(`aim.on('GMStar', ({ scenes }) => { ${body} });`) }),
      'pe.mjs',
    ),
  };
  for (const network of ['perfect', 'poor']) {
    const set = { game: 'pong', players: 2, ticks: 150, network, correction: 'state' };
    const { summary } = await playMatch(set, { swap });
    if (network === 'poor') expect(summary.inputs.missing).toBeGreaterThan(0);
    expect([summary.meanError, summary.byGapLength[0].meanError]).toMatchObject([
      { twin: null },
      { twin: null },
    ]);
    expect(summary.inputs.repeated).toBe(0);
  }
});
