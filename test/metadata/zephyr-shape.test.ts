import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { validateWorkflow } from '../../aif/index.js';
import { loadWorkflow } from '../../aif/metadata/load-workflow.js';
import { DATA, describeWithData } from '../support/files.js';
import { writePublished, zephyrFiles } from '../support/published.js';
import { input, output, runToEnd, watchRun } from '../support/workflows.js';
import { aimFolder, bareModule, expectFindings, linksOf } from './support.js';

describe('the Zephyr shape', () => {
  const LINKS = ['Filter.Clean > (output).Clean', 'Sensor.Raw > Filter.Raw'];

  test.each([
    ['the consumer in Output', () => undefined, []],
    [
      'an empty port name',
      (workflow) => (workflow.Topology[1].Input.PortName = ''),
      ['Topology[1].Input: "PortName" is empty'],
    ],
    ['an AIM that does declare ports', (_, files) => (files['aim_sensor.json'].Ports = [output('Raw')]), []],
  ])('may have %s', (_, edit, warnings) => {
    const file = writePublished(zephyrFiles(), edit);
    expectFindings(file, [], warnings);
    expect(linksOf(file)).toEqual(LINKS);
  });

  test.each([
    [
      'a channel',
      (workflow) => (workflow.Topology[0].Output.PortName = 'Rae'),
      'Topology[0].Output: there is no channel "Rae" in "Ports". Did you mean "Raw"?',
    ],
    [
      'an AIM',
      (workflow) => (workflow.Topology[0].Input.AIMName = 'Censor'),
      'Topology[0].Input: there is no sub-AIM "Censor"',
    ],
    ['an end', (workflow) => delete workflow.Topology[1].Input, 'Topology[1]: "Input" is missing'],
  ])('reports %s that does not exist', (_, edit, error) =>
    expectFindings(writePublished(zephyrFiles(), edit), [error]),
  );

  test('warns of a link between two channels', () =>
    expectFindings(
      writePublished(zephyrFiles(), (workflow) => (workflow.Topology[0].Output.PortName = 'Clean')),
      [],
      ['Topology[0]: its ends name two channels, "Clean" and "Raw"'],
    ));

  test('runs, and a bare module takes the type of its peer', async () => {
    const swap = {
      Sensor: aimFolder(
        [output('Raw', 'float32[]')],
        `return { start() { aim.send('Raw', [1, 2]); aim.finish(); } };`,
      ),
      Filter: bareModule(`aim.on('Raw', (raw) => aim.send('Clean', { kind: raw.constructor.name }));`),
    };
    const { result } = await runToEnd(writePublished(zephyrFiles()), { swap, bus: 'inline' });
    expect(result).toMatchObject({ status: 'completed', outputs: { Clean: { kind: 'Float32Array' } } });
  });

  test('refuses an implementation that lacks a channel', () =>
    expect(() =>
      loadWorkflow(writePublished(zephyrFiles()), { swap: { Filter: aimFolder([input('Raw')]) } }),
    ).toThrow('it has no output "Clean".'));
});

describeWithData('IOT-REV', () => {
  const folder = join(DATA, 'mpai-v1');

  test('is valid, as are the files beside it', () => {
    const files = readdirSync(folder);
    expect(files.map((file) => validateWorkflow(join(folder, file)).errors)).toEqual(Array(6).fill([]));
  });

  test('runs once its AIMs have implementations', async () => {
    const swap = {
      ControlUnitSensorsReading: bareModule(
        `return { start: () => aim.send('SensorsDataChannel', { x: 2 }) };`,
      ),
      MotionRecognitionAnalysis: bareModule(
        `aim.on('SensorsDataChannel', ({ x }) => aim.send('MotionDataChannel', x * 2));`,
      ),
      VolumePeaksAnalysis: aimFolder(
        [output('MicPeakDataChannel')],
        `return { start: () => aim.send('MicPeakDataChannel', 9) };`,
      ),
      MovementsWithAudioValidation: bareModule(
        `for (const port of ['MotionDataChannel', 'MicPeakDataChannel']) aim.on(port, (n) => aim.log.info(port + n));`,
      ),
    };
    const { run, until, logged } = watchRun(join(folder, 'mpai_aiw_iot_rev.json'), { swap, bus: 'inline' });
    expect(await run.start()).toBe(true);
    await until(() => logged(/MotionDataChannel4/) && logged(/MicPeakDataChannel9/));
  });
});
