// An ONNX file in each place that takes a swap.
import { spawnSync } from 'node:child_process';
import { cpSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { packagePath } from '../../../aif/platform/paths.js';
import { GAMES } from '../../../games/index.js';
import { AI_NAMES } from '../../../spg/game/columns.js';
import { SwappedTwin } from '../../../spg/twin/swapped-twin.js';
import { dial, LAYOUT, row, startSidecar, tick } from '../../sidecar/support.js';
import { playWhile } from '../../support/disturb.js';
import { folderWith } from '../../support/files.js';
import { aif } from '../../support/processes.js';
import { runMatch } from '../../support/spg.js';
import { BUSES, range } from '../../support/workflows.js';
import { linearModel, onnxBytes, onnxFile } from './support.js';

const v1 = (...path) => packagePath('test/fixtures/released/v1', ...path);
const layoutOf = (recording) => JSON.parse(readFileSync(v1(recording, 'recording.json'), 'utf8'));
const ARENA = GAMES.arena.layout;
const MATCH = { ticks: 120, network: 'poor', correction: 'state' };
const swapTo = (bytes) => ['--swap', `PE-AI=${onnxFile(bytes)}`];
const wrongShape = (layout) => linearModel(layout, { inputs: { rows: ['P', 64, 99], gaps: ['P', 'G'] } });
const WRONG_SHAPE =
  /mine\.onnx: the input "rows" has the shape \[P, 64, 99\], where \[P, 64, \d+\] is expected/;

test('a match is the same in any placement, and its trace replays with that file alone', async () => {
  const trace = join(folderWith(), 'match.mcap');
  const swap = swapTo(linearModel(ARENA, { gain: 0.5 }));
  const inline = await runMatch(MATCH, ...swap, '--record', trace);
  const apart = await runMatch(
    MATCH,
    ...swap,
    '--bus',
    BUSES.at(-1),
    '--place',
    '*=all',
    '--place',
    'PE-AI=own',
  );
  expect(inline.summary).toMatchObject({ ticks: 120, twin: { missedTicks: 0 } });
  expect(apart.summary.stateHash).toBe(inline.summary.stateHash);
  expect((await runMatch(MATCH)).summary.stateHash).not.toBe(inline.summary.stateHash);
  const replay = async (...args) =>
    JSON.parse((await aif(['replay', trace, '--json', ...args])).stdout).status;
  expect(await replay('--only', 'PE-AI')).toBe('agrees');
  expect(await replay(...swapTo(linearModel(ARENA)))).toBe('differs');
});

test('a match refuses a bad file, and goes on through swaps to a good one and back', async () => {
  const { summary, restarted } = await playWhile({ bus: 'inline' }, async ({ run, swapAt }) => {
    await swapAt(20, { aim: 'PE-AI', implementation: onnxFile(linearModel(ARENA)) });
    const bad = swapAt(40, { aim: 'PE-AI', implementation: onnxFile(wrongShape(ARENA)) });
    await expect(bad).rejects.toThrow(WRONG_SHAPE);
    await run.resume();
    await swapAt(60, { aim: 'PE-AI', implementation: 'PE-AI' });
  });
  expect([summary.twin.missedTicks, restarted]).toEqual([0, []]);
});

test('a sidecar takes a file while it runs, and keeps it if the next is bad', async () => {
  const { url, run } = await startSidecar();
  const { ask } = await dial(url);
  const predicted = async () => (await ask(tick('m', 25))).predictions;
  for (const at of range(20)) await ask(tick('m', at, [row('a', at)]));
  const file = onnxFile(linearModel(LAYOUT, { gain: 2, P: 1, G: 1 }));
  await run.swap({ aim: 'PE-AI', implementation: file });
  const expected = [{ method: 'learned', radius: 6, state: { x: 31 } }];
  expect(await predicted()).toMatchObject(expected);
  writeFileSync(file, 'weights');
  await expect(run.swap({ aim: 'PE-AI', implementation: file })).rejects.toThrow('is not an ONNX file');
  expect(await predicted()).toMatchObject(expected);
});

describe('on a recording', () => {
  const args = [v1('recording'), '--model', v1('forecast'), '--ahead', '5'];
  const layout = layoutOf('recording');

  test('evaluate gives a file that stands still the error of holding', async () => {
    const still = onnxBytes({
      inputs: { gaps: ['P', 'G'] },
      outputs: { position: ['P', 'G', 3] },
      build: ({ op, float, gaps }) => ({
        position: op('Mul', [op('Concat', range(3).map(gaps), { axis: 2 }), float(0)]),
      }),
    });
    const { stdout } = await aif(['evaluate', ...args, ...swapTo(still), '--json']);
    const { failure, gaps } = JSON.parse(stdout).swap;
    expect([failure, gaps[0].errors.swapped]).toEqual([null, expect.closeTo(gaps[0].errors.hold, 6)]);
    expect(gaps[0].classicShare).toBe(0);
  });

  test('evaluate says that the classic method answered for a file that gives NaN', async () => {
    const nan = onnxBytes({
      inputs: { gaps: ['P', 'G'] },
      outputs: { position: ['P', 'G', 3], radius: ['P', 'G'] },
      build: ({ op, float, gaps }) => ({
        position: op('Mul', [op('Concat', range(3).map(gaps), { axis: 2 }), float(NaN)]),
        radius: 'gaps',
      }),
    });
    const { stdout, stderr } = await aif([
      'evaluate',
      ...args,
      ...swapTo(nan),
      '--traffic-rows',
      '0',
      '--json',
    ]);
    const { swap, verdict } = JSON.parse(stdout);
    expect(swap.gaps[0].classicShare).toBe(1);
    expect(verdict.reasons.at(-1)).toContain('The classic method answered 100% of the positions');
    expect(verdict.reasons.join(' ')).not.toContain('in position at');
    expect(stderr).toContain('the output "position" gave only NaN');
  });

  test('the error for a missing file names only what was given', async () => {
    const start = SwappedTwin.start({ model: v1('forecast'), swap: { 'PE-AI': 'nope.onnx' } });
    await expect(start).rejects.toThrow(/^--swap PE-AI: nope\.onnx: no such file/);
  });

  test('an exported file, as all four AI AIMs, predicts what the built-in ones do', async () => {
    const file = join(folderWith(), 'twin.onnx');
    expect((await aif(['export', v1('forecast'), '--out', file])).status).toBe(0);
    const predict = async (...more) => {
      const { status, stdout, stderr } = await aif(['predict', ...args, '--all', '--radius', ...more]);
      expect([status, stderr]).toEqual([0, expect.not.stringContaining('twin.onnx')]);
      return stdout.split(/[,\n]/);
    };
    const own = await predict();
    const swapped = await predict(...AI_NAMES.flatMap((name) => ['--swap', `${name.toUpperCase()}=${file}`]));
    const differing = own.filter(
      (cell, at) => cell !== swapped[at] && !(Math.abs(cell - swapped[at]) < 0.01),
    );
    expect([swapped.length, differing]).toEqual([own.length, []]);
  });

  test('audit runs with it', async () => {
    const swap = swapTo(linearModel(layoutOf('cheated')));
    const { stdout } = await aif(['audit', v1('cheated'), '--model', v1('detector'), '--json', ...swap]);
    expect(JSON.parse(stdout).notes.at(-1)).toMatch(/^PE-AI came from --swap/);
  });

  test.each([
    ['run', ['spg-online', '--bus', 'inline'], ARENA],
    ['run', ['spg-sidecar', '--set', 'port=0', '--set', `model=${v1('forecast')}`], layout],
    ['run', ['spg-sidecar', '--set', 'port=0', '--set', `layout=${v1('recording')}`], layout],
    ['predict', args, layout],
    ['evaluate', args, layout],
    ['audit', [v1('cheated'), '--model', v1('detector')], layoutOf('cheated')],
  ])('%s refuses a wrong shape with status 2 (%#)', async (command, more, game) => {
    expect(await aif([command, ...more, ...swapTo(wrongShape(game))])).toMatchObject({
      status: 2,
      stdout: '',
      stderr: expect.stringMatching(WRONG_SHAPE),
    });
  });
});

test('without onnxruntime-web, only a swap to an ONNX file fails, and the doctor says why', () => {
  const root = folderWith();
  for (const name of ['package.json', 'dist', 'aims', 'schemas', 'workflows', 'controller-db', 'games'])
    cpSync(packagePath(name), join(root, name), { recursive: true });
  mkdirSync(join(root, 'node_modules'));
  for (const name of readdirSync(packagePath('node_modules')).filter((each) => each !== 'onnxruntime-web'))
    symlinkSync(packagePath('node_modules', name), join(root, 'node_modules', name));
  const env = { ...process.env, AIF_HOME: folderWith() };
  const run = (...args) =>
    spawnSync(process.execPath, [join(root, 'dist/bin/aif.js'), ...args], { env, encoding: 'utf8' });
  const match = ['run', 'spg-online', '--bus', 'inline', '--set', 'clock=stepped', '--set', 'ticks=5'];
  expect(run(...match).status).toBe(0);
  expect(run(...match, ...swapTo(linearModel(ARENA)))).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(
      /mine\.onnx: cannot be run, because onnxruntime-web is not installed. Run "npm install/,
    ),
  });
  expect(JSON.parse(run('doctor', '--json').stdout).checks).toContainEqual(
    expect.objectContaining({ name: 'onnxruntime-web', status: 'optional' }),
  );
});
