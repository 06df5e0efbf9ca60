import { join } from 'node:path';
import { packagePath } from '../../aif/platform/paths.js';
import { writeAll } from '../support/chains.js';
import { folderWith } from '../support/files.js';
import { stillRunning } from '../support/processes.js';
import {
  completed,
  describeWithBroker,
  descriptor,
  input,
  link,
  output,
  range,
  readingsOf,
  runToEnd,
  started,
  untilRead,
  writeWorkflow,
} from '../support/workflows.js';

const OWN_WORKER = packagePath('test/fixtures/own-worker');
const options = { bus: 'nats', swap: { Upper: OWN_WORKER } };
const Ports = [input('Text', 'string'), output('Upper', 'string')];
const texts = range(300).map((n) => `größe ${n}`);
const uppers = range(300).map((n) => `GRÖSSE ${n}`);

/** Upper between two AIMs of ours, which pass each text on as it is. */
function chain() {
  const relay = { Ports, code: `aim.on('Text', (text) => aim.send('Upper', text));` };
  return writeWorkflow({
    Ports,
    aims: { Before: relay, Upper: relay, After: relay },
    links: [
      link('.Text', 'Before.Text'),
      link('Before.Upper', 'Upper.Text'),
      link('Upper.Upper', 'After.Text'),
      link('After.Upper', '.Upper'),
    ],
  });
}

describeWithBroker('a worker that speaks version 1 of the protocol itself', () => {
  test.each(['realtime', 'stepped'])('answers in order, and ends cleanly, on the %s clock', async (clock) => {
    const { run, outputs, infos, pidOf } = await started('hello', { ...options, set: { clock } });
    await writeAll(run, texts, 'Text');
    const { aims } = await completed(run);
    expect(outputs).toEqual(uppers);
    expect(infos).toMatchObject(range(300, 1).map((sequence) => ({ sender: 'Upper', sequence })));
    expect(aims).toMatchObject([{ implementation: OWN_WORKER, status: 'alive', restarts: 0, dropped: 0 }]);
    expect(stillRunning([pidOf('Upper')])).toEqual([]);
  });

  test('is held back by a full reader, and holds its producer back in turn', async () => {
    const { run, outputs } = await started(chain(), options);
    await run.pauseAim('After');
    const feeding = writeAll(run, texts, 'Text');
    // Two full windows of 64, and one message that waits for room.
    await untilRead(run, 'Before', ({ outputs: [port] }) => port.sent >= 129 && port.waiting === 1);
    await untilRead(run, 'After', ({ inputs: [port] }) => port.queued >= 64);
    expect((await readingsOf(run, 'Before')).outputs[0].sent).toBe(129);
    await run.resumeAim('After');
    await feeding;
    await completed(run);
    expect(outputs).toEqual(uppers);
  });

  test('is refused if it asks for another version', async () => {
    const program = { BinaryName: join(OWN_WORKER, 'worker.js'), Protocol: 'worker', Arguments: ['999'] };
    const Upper = folderWith({ 'aim.json': descriptor('Later', { Ports, Implementations: [program] }) });
    const { result } = await runToEnd('hello', { ...options, swap: { Upper } });
    expect(result.status).toBe('failed');
    expect(result.error.message).toContain('the worker speaks protocol 999');
  });

  test('that does not support pausing is not reported as paused', async () => {
    const { run } = await started('hello', options);
    await expect(run.pauseAim('Upper')).rejects.toThrow('cannot be paused');
    await expect(run.pause()).rejects.toThrow('cannot be paused');
    expect(run.aims[0].state).toBe('running');
  });

  test('that refuses a pause leaves an earlier one in force', async () => {
    const { run } = await started(chain(), options);
    await run.pauseAim('Before');
    await expect(run.pauseAim('*')).rejects.toThrow('cannot be paused');
    expect(run.aims.map(({ state }) => state)).toEqual(['paused', 'running', 'running']);
  });

  test('is refused in a shared worker', async () => {
    const { result } = await runToEnd(chain(), { ...options, place: { '*': 'one' } });
    expect(result.status).toBe('failed');
    expect(result.error.message).toContain('Upper is a worker of its own, so it cannot share');
  });

  test.each([
    ['in', { bus: 'nats' }, OWN_WORKER],
    ['out', options, 'Upper'],
  ])(
    'cannot be swapped %s while the workflow runs, which goes on',
    async (_way, atLaunch, implementation) => {
      const { run, outputs } = await started('hello', atLaunch);
      await expect(run.swap({ aim: 'Upper', implementation })).rejects.toThrow(
        'can be swapped only at launch',
      );
      await run.write('Text', 'still here');
      await completed(run);
      expect(outputs).toEqual(['STILL HERE']);
    },
  );
});

test('a worker of its own is refused on the inline bus', async () => {
  const { result } = await runToEnd('hello', { ...options, bus: 'inline' });
  expect(result.status).toBe('failed');
  expect(result.error.message).toContain('needs a broker');
});
