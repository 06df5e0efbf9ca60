import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { packagePath, readPackageJson } from '../../aif/platform/paths.js';
import { GAMES } from '../../games/index.js';
import { playWhile } from '../support/disturb.js';
import { folderWith } from '../support/files.js';
import { copyOfPong, RACE } from '../support/games.js';
import { aif } from '../support/processes.js';
import { playMatch, runMatch, train } from '../support/spg.js';
import { describeWithBroker, HAS_BROKER, runToEnd } from '../support/workflows.js';

const MATCH = { clock: 'stepped', game: 'pong', players: 3, ticks: 200, network: 'poor' };

let builtInSummary;
beforeAll(async () => void (builtInSummary = (await playMatch(MATCH)).summary));

test('every descriptor takes the built-in games by name, and any other by path', () => {
  const files = [
    ...readdirSync(packagePath('aims')).map((name) => `aims/${name}/aim.json`),
    ...readdirSync(packagePath('workflows')).map((name) => `workflows/${name}`),
  ].filter((file) => existsSync(packagePath(file)));
  for (const file of files) {
    for (const { Type, Enum } of (readPackageJson(file).Parameters ?? []).filter(
      ({ Name }) => Name === 'game',
    ))
      expect({ file, Type, Enum }).toEqual({ file, Type: 'resource', Enum: Object.keys(GAMES) });
  }
});

test('a copy of Pong outside the package gives the same match, on each bus, and its trace replays', async () => {
  const game = copyOfPong();
  const trace = join(folderWith(), 'pong.mcap');
  expect(builtInSummary.inputs.refused).toBe(0);
  expect((await runMatch({ ...MATCH, game }, '--record', trace)).summary).toEqual(builtInSummary);
  if (HAS_BROKER) {
    const { summary } = await playMatch({ ...MATCH, game }, { bus: 'nats', place: { '*': 'all', PE: 'PE' } });
    expect(summary.stateHash).toBe(builtInSummary.stateHash);
  }
  const replay = async (...args) =>
    JSON.parse((await aif(['replay', trace, '--only', 'PE', '--bus', 'inline', '--json', ...args])).stdout);
  expect(await replay()).toMatchObject({ status: 'agrees', notes: [] });
  const faster = copyOfPong((text) => text.replace('serve: 6', 'serve: 7'));
  expect(await replay('--set', `game=${faster}`)).toMatchObject({
    status: 'differs',
    notes: [expect.stringContaining('The resource "game"')],
  });
});

test('a live swap takes a copy of the game, and refuses another game', async () => {
  const { summary } = await playWhile({ bus: 'inline', set: MATCH }, async ({ run, untilTick }) => {
    await untilTick(20);
    await run.pause();
    await expect(run.swap({ set: { game: 'arena' } })).rejects.toThrow('Start a new match for it.');
    await run.swap({ set: { game: copyOfPong() } });
    await run.resume();
  });
  expect(summary.stateHash).toBe(builtInSummary.stateHash);
});

test('a workflow that declares its game as a string still runs, and a typo gets a suggestion', async () => {
  const workflow = readPackageJson('workflows/spg-online.json');
  workflow.Parameters = workflow.Parameters.map((each) =>
    each.Name === 'game' ? { Name: 'game', Type: 'string', Default: 'arena' } : each,
  );
  const file = join(folderWith({ 'old.json': workflow }), 'old.json');
  const run = async (game) =>
    (await runToEnd(file, { bus: 'inline', set: { ...MATCH, ticks: 5, game } })).result;
  expect((await run('arena')).status).toBe('completed');
  expect((await run('pnog')).error).toMatchObject({
    isInputError: true,
    message: expect.stringContaining('Did you mean "pong"?'),
  });
});

test('an error in the middle of a match ends it with status 2, and names its line', async () => {
  const text = RACE.replace('rules({ actors }) {', 'rules({ actors, tick }) { if (tick === 9) null.x;');
  const { exitStatus, stderr } = await runMatch({ game: folderWith({ 'index.js': text }), ticks: 20 });
  expect([exitStatus, stderr]).toEqual([
    2,
    expect.stringMatching(/index.js: line \d+: the rules engine, at tick 9, failed/),
  ]);
});

test("the docs' game is recorded, trained on as a recording, and played with its model", async () => {
  const folder = folderWith({ 'race.js': RACE });
  const [game, trace, recording] = ['race.js', 'race.mcap', 'recording'].map((name) => join(folder, name));
  await runMatch({ game, ticks: 3000, network: 'perfect' }, '--record', trace);
  await aif(['trace', 'export', trace, '--format', 'recording', '-o', recording]);
  expect(await aif(['train', recording, '--model', join(folder, 'none'), '--game', 'pong'])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('is of another game'),
  });
  const { model } = await train(recording, '--game', game, '--no-detector', '--samples', '100000');
  const { status, summary } = await runMatch({
    game,
    model,
    players: 32,
    ticks: 1000,
    network: 'poor',
    seed: 2,
  });
  expect(status).toBe('completed');
  expect(summary.meanError.twin).toBeLessThan(0.95 * summary.meanError.repeatLast);
});

test('an extra engine changes the match, and takes part in rollback', async () => {
  const playWithWind = async (set, gust) => {
    const swap = ['--swap', `RE=${packagePath('examples/pong-wind')}`];
    const { summary } = await runMatch({ ...MATCH, ...set, 'RE.gust': gust }, ...swap);
    return { stateHash: summary.stateHash, rollbacks: summary.rollbacks.count };
  };
  expect(await playWithWind({}, 0)).toEqual({
    stateHash: builtInSummary.stateHash,
    rollbacks: builtInSummary.rollbacks.count,
  });
  // The same recorded input, once in time, and once late and applied by rollback.
  const rows = Array.from({ length: 200 }, (_, tick) => `0,${tick},${(tick % 40) / 40}`);
  const inputs = folderWith({
    'recording.json': { tickRate: 60, inputs: { aim: { kind: 'analogue' } }, state: {} },
    'rows.csv': ['player,tick,aim', ...rows].join('\n'),
  });
  const samples = Array.from({ length: 400 }, (_, at) => `a,${at * 17},${at % 20 < 4 ? '' : 0}`);
  const network = join(folderWith({ 'n.csv': ['trace,send_ms,rtt_ms', ...samples].join('\n') }), 'n.csv');
  const inTime = await playWithWind({ inputs, network: 'perfect' }, 0.1);
  const late = await playWithWind({ inputs, network, bufferTicks: 0, redundancy: 10 }, 0.1);
  expect(late.stateHash).toBe(inTime.stateHash);
  expect(inTime.rollbacks).toBe(0);
  expect(late.rollbacks).toBeGreaterThan(5);
  expect(inTime.stateHash).not.toBe(
    (await playMatch({ ...MATCH, inputs, network: 'perfect' })).summary.stateHash,
  );
});

describeWithBroker('in a process of its own', () => {
  test('an extra engine that is killed costs the match nothing', async () => {
    const options = {
      bus: 'nats',
      set: { ...MATCH, 'RE.gust': 0 },
      swap: { RE: packagePath('examples/pong-wind') },
      place: { '*': 'all', 'RE/Wind': 'wind' },
    };
    const { summary, restarted } = await playWhile(options, async ({ untilTick, pidOf }) => {
      await untilTick(50);
      process.kill(pidOf('RE/Wind'), 'SIGKILL');
    });
    expect([summary.stateHash, restarted]).toEqual([builtInSummary.stateHash, ['RE/Wind']]);
  });
});
