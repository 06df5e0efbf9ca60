import { aif } from '../support/processes.js';
import { recordBots, runMatch, train } from '../support/spg.js';

let trace;
beforeAll(async () => {
  trace = await recordBots();
});

test('aif doctor finds tfjs-node', async () => {
  expect((await aif(['doctor'])).stdout).toMatch(/ok +tfjs-node: works/);
});

test.each([
  ['auto', 'tfjs-node'],
  ['wasm', 'wasm'],
])('--backend %s trains on %s, and the model runs alike on both backends', async (choice, name) => {
  const { backend, model, models, stderr } = await train(
    trace,
    '--backend',
    choice,
    '--no-detector',
    '--samples',
    '100000',
  );
  expect([backend, stderr]).toEqual([name, expect.stringContaining(`Training on the ${name} backend`)]);
  for (const { learnedError, classicError } of Object.values(models))
    expect(learnedError).toBeLessThan(0.9 * classicError);

  const errors = [];
  for (const runner of ['wasm', 'tfjs-node']) {
    const { summary, stderr: log } = await runMatch(
      { model, backend: runner, network: 'perfect' },
      '--log-level',
      'debug',
    );
    expect(log.match(new RegExp(`of model \\w+ on ${runner}\\n`, 'g'))).toHaveLength(4);
    errors.push({ ...summary.twin.oneTickError.inputs, ...summary.twin.oneTickError.state });
  }
  for (const [column, error] of Object.entries(errors[0])) expect(errors[1][column]).toBeCloseTo(error, 3);
});
