// Live swaps of models and other parameters.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { folderOf, Ports, relay, through } from '../support/chains.js';
import { folderWith } from '../support/files.js';
import { completed, started } from '../support/workflows.js';

test('a model is swapped in every AIM that takes one, or in none', async () => {
  const reader = (name) => ({
    Ports,
    Parameters: [{ Name: 'model', Type: 'resource', IsOptional: true }],
    code: `const text = Buffer.from((await aim.access.open('model')?.read()) ?? '0').toString();
      if (text === 'not ${name}') throw new Error('this model is for another game');
      aim.on('In', (n) => aim.send('Out', n + Number(text)));`,
  });
  const { run, outputs, until } = await started(through({ A: reader('A'), Plain: relay, B: reader('B') }), {
    bus: 'inline',
  });
  const model = join(folderWith(), 'model.txt');
  const tryModel = async (text) => {
    writeFileSync(model, text);
    const outcome = await run.swap({ set: { model } }).then(
      ({ aims }) => aims.map(({ name }) => name),
      ({ message }) => message,
    );
    const seen = outputs.length;
    await run.write('In', 1);
    await until(() => outputs.length > seen);
    return [outcome, outputs.at(-1)];
  };
  expect(await tryModel('10')).toEqual([['A', 'B'], 21]);
  expect(await tryModel('100')).toEqual([['A', 'B'], 201]);
  expect(await tryModel('not B')).toEqual([
    expect.stringMatching('the new B failed to start: this model is for another'),
    201,
  ]);
  expect((await run.swap({ set: { 'A.model': model } })).aims).toMatchObject([{ name: 'A' }]);
});

test('an AIM that comes back gets the value that was set while another implementation replaced it', async () => {
  const adder = {
    Ports,
    Parameters: [{ Name: 'amount', Type: 'integer', Default: 1 }],
    code: `aim.on('In', (n) => aim.send('Out', n + aim.params.amount));`,
  };
  const { run, outputs, logs } = await started(through({ A: adder, B: adder }), { bus: 'inline' });
  await run.swap({ aim: 'A', implementation: folderOf(through({ Plain: relay }), 'Plain') });
  expect((await run.swap({ set: { amount: '10' } })).aims).toMatchObject([{ name: 'B' }]);
  await run.swap({ aim: 'A', implementation: 'A' });
  await run.write('In', 0);
  await completed(run);
  expect(outputs).toEqual([20]);
  expect(logs.map(({ msg }) => msg)).toContain('Set amount to 10.');
});
