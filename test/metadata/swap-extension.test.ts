// A swap that names a file which the AIM itself runs.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { validateWorkflow } from '../../aif/index.js';
import { deploy } from '../deploy/support.js';
import { folderWith } from '../support/files.js';
import { BUSES, input, link, output, started, writeWorkflow } from '../support/workflows.js';

const PORTS = [input('In', 'string'), output('Out', 'string')];
const SCRIPT = { Name: 'script', Type: 'resource', IsOptional: true, SwapExtension: '.say' };
const code = `const bytes = await aim.access.open('script')?.read();
  const word = bytes ? new TextDecoder().decode(bytes) : 'own';
  if (word === 'bad') throw new Error('a bad script');
  aim.on('In', (text) => aim.send('Out', word + text));`;

const workflow = (parameter = SCRIPT) =>
  writeWorkflow({
    Ports: PORTS,
    aims: {
      Step: { Ports: PORTS, Parameters: [parameter, { Name: 'n', Type: 'integer', Default: 0 }], code },
    },
    links: [link('.In', 'Step.In'), link('Step.Out', '.Out')],
  });

test.each(BUSES)(
  'on the %s bus, the file is read anew at each swap, and lasts until the next',
  async (bus) => {
    const file = join(folderWith({ 'one.SAY': 'first' }), 'one.SAY');
    const { run, outputs, until } = await started(workflow(), { bus, swap: { Step: file } });
    const answer = async () => {
      const count = outputs.length;
      await run.write('In', '!');
      await until(() => outputs.length > count);
      return outputs.at(-1);
    };
    expect(await answer()).toBe('first!');
    writeFileSync(file, 'second');
    await run.swap({ aim: 'Step', implementation: file });
    await run.swap({ aim: 'Step', set: { n: 1 } });
    expect(await answer()).toBe('second!');
    const bad = run.swap({ aim: 'Step', implementation: 'bad.say', cwd: folderWith({ 'bad.say': 'bad' }) });
    await expect(bad).rejects.toThrow(/a bad script\nNothing was swapped/);
    expect(await answer()).toBe('second!');
    await run.swap({ aim: 'Step', implementation: 'Step' });
    expect(await answer()).toBe('own!');
  },
);

test('a missing file, a file of another kind and a parameter that is no resource are refused', () => {
  const errorOf = (file, Step) => validateWorkflow(file, { swap: { Step } }).errors[0].message;
  expect(errorOf(workflow(), 'gone.say')).toBe('gone.say: no such file or folder.');
  const other = join(folderWith({ 'one.sing': '' }), 'one.sing');
  expect(errorOf(workflow(), other)).toContain('Step also runs files that end in .say.');
  expect(errorOf(workflow({ ...SCRIPT, Type: 'string' }), other)).toContain('Make the Type "resource"');
});

test('a deployment mounts the file alone, and only in the controller', async () => {
  const cwd = folderWith({ 'models/mine.onnx': '', 'models/other': '' });
  const swap = `--swap=PE-AI=${join(cwd, 'models/mine.onnx')}`;
  const { services } = parse(await deploy(cwd, ['spg-online', swap]));
  expect(services.controller.command).toContain('--swap=PE-AI=/work/models/mine.onnx');
  expect(services.controller.volumes.slice(1)).toMatchObject([
    { source: './models/mine.onnx', target: '/work/models/mine.onnx' },
  ]);
  expect(services['twin-pe-ai'].volumes).toEqual(['/state']);
});
