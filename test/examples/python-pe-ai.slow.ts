import { join } from 'node:path';
import { packagePath } from '../../aif/platform/paths.js';
import { dial, row, startSidecar, tick } from '../sidecar/support.js';
import { playWhile } from '../support/disturb.js';
import { folderWith } from '../support/files.js';
import { aif } from '../support/processes.js';
import { describeWithPython } from '../support/programs.js';
import { playMatch } from '../support/spg.js';
import { aimModule, range } from '../support/workflows.js';

const FOLDER = packagePath('examples/python-pe-ai');
const v1 = (name) => packagePath('test/fixtures/released/v1', name);
const SWAP = ['--swap', `PE-AI=${FOLDER}`];

describeWithPython('the PE-AI in Python', () => {
  test.each(['arena', 'pong'])('inside spg-online, it moves every missing player of %s', async (game) => {
    const set = { game, network: 'poor', correction: 'state' };
    const { summary, aims } = await playMatch(set, { swap: { 'PE-AI': FOLDER } });
    expect(summary).toMatchObject({ ticks: 300, twin: { missedTicks: 0 }, inputs: { repeated: 0 } });
    expect(aims.filter(({ restarts }) => restarts > 0)).toEqual([]);
    expect(summary.meanError.twin).toBeLessThan(0.7 * summary.meanError.hold);
    expect(summary.meanError.twin).not.toBe((await playMatch(set)).summary.meanError.twin);
  });

  test('it and the built-in PE-AI take over from each other in mid-match', async () => {
    const { summary, restarted } = await playWhile({ bus: 'inline' }, async ({ swapAt }) => {
      for (const [at, implementation] of [FOLDER, FOLDER, packagePath('aims/pe-ai')].entries())
        await swapAt(20 * (at + 1), { aim: 'PE-AI', implementation });
    });
    expect([summary.twin.missedTicks, restarted]).toEqual([0, []]);
  });

  test('it is swapped into a sidecar that runs, and no match loses its history', async () => {
    const { url, run } = await startSidecar();
    const { ask } = await dial(url);
    for (const at of range(20)) await ask(tick('m', at, [row('a', at)]));
    expect((await ask(tick('m', 25))).predictions).toMatchObject([{ method: 'linear', state: { x: 25 } }]);
    await run.swap({ aim: 'PE-AI', implementation: FOLDER });
    // Steady motion keeps 98% of its velocity over six ticks.
    expect((await ask(tick('m', 25))).predictions).toMatchObject([
      { method: 'learned', state: { x: expect.closeTo(24.94, 2) } },
    ]);
  });

  test("evaluate shows it beside the model's own, on the samples that predict prints", async () => {
    const args = [v1('recording'), '--model', v1('forecast'), '--ahead', '5'];
    const [own, swapped, evaluation] = await Promise.all([
      aif(['predict', ...args]),
      aif(['predict', ...args, ...SWAP]),
      aif(['evaluate', ...args, ...SWAP, '--json']),
    ]);
    const keys = ({ stdout }) => stdout.split('\n').map((line) => line.split(',', 4).join());
    expect([swapped.status, keys(swapped)]).toEqual([0, keys(own)]);
    expect(swapped.stdout).not.toBe(own.stdout);
    const { gaps, swap } = JSON.parse(evaluation.stdout);
    const [{ errors, difference, moments }] = swap.gaps;
    expect([swap.failure, moments, errors.twin, errors.linear]).toEqual([
      null,
      gaps[0].moments,
      expect.closeTo(gaps[0].errors.twin.mean, 4),
      expect.closeTo(gaps[0].errors.linear.mean, 4),
    ]);
    expect(difference.value).toBeCloseTo(errors.swapped - errors.twin, 6);
    expect(difference.interval[0]).toBeLessThan(difference.value);
    expect(difference.interval[1]).toBeGreaterThan(difference.value);
    expect(swap.aims['be-ai'].difference.value).toBe(0);
  });

  test('audit runs with it, and its larger errors flag nobody', async () => {
    const args = ['audit', v1('cheated'), '--model', v1('detector'), '--json'];
    const [own, swapped] = (await Promise.all([aif(args), aif([...args, ...SWAP])])).map(({ stdout }) =>
      JSON.parse(stdout),
    );
    const verdicts = ({ players }) =>
      players.map(({ player, flagged, signs }) => [player, flagged, signs.speed]);
    expect(verdicts(swapped)).toEqual(verdicts(own));
    expect(swapped.notes.at(-1)).toMatch(/^PE-AI came from --swap/);
  });
});

test('a PE-AI that crashes gets no figure from evaluate, and fails predict and audit', async () => {
  const code = aimModule(`aim.on('GMStar', () => { throw new Error('broken'); });`);
  const swap = ['--swap', `PE-AI=${join(folderWith({ 'pe.mjs': code }), 'pe.mjs')}`];
  const args = [v1('recording'), '--model', v1('forecast'), '--ahead', '5', ...swap];
  const { status, stdout } = await aif(['evaluate', ...args, '--json']);
  expect([status, JSON.parse(stdout).swap]).toMatchObject([
    1,
    {
      failure: expect.stringContaining('PE-AI gave no answer'),
      gaps: [{ errors: { swapped: null }, difference: null }],
    },
  ]);
  for (const command of [
    ['predict', ...args],
    ['audit', v1('cheated'), '--model', v1('detector'), ...swap],
  ])
    expect(await aif(command)).toMatchObject({
      status: 1,
      stdout: '',
      stderr: expect.stringMatching(/broken[^]*PE-AI gave no answer/),
    });
});

test('a sidecar whose PE-AI never answers falls back on dead reckoning', async () => {
  const silent = join(folderWith({ 'pe.mjs': aimModule(`aim.on('GMStar', () => {});`) }), 'pe.mjs');
  const { ask } = await dial((await startSidecar({}, { swap: { 'PE-AI': silent } })).url);
  for (const at of range(2)) await ask(tick('m', at, [row('a', at)]));
  for (const at of range(3, 2))
    expect((await ask(tick('m', at))).predictions).toMatchObject([{ method: 'linear', state: { x: at } }]);
});
