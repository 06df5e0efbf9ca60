import { describeWithBroker, input, link, output, started, writeWorkflow } from '../support/workflows.js';

const writePool = () =>
  writeWorkflow({
    Ports: [output('Changes', 'string')],
    aims: {
      Source: {
        Ports: [output('Jobs', 'int32', { IsKeyed: true }), output('Changes', 'string')],
        RestartLimit: 1,
        code: `return {
          start() { aim.clock.every(60000, () => {}); },
          reader: ({ port, name, keys, isUp }) => aim.send('Changes', [port, name, keys, isUp].join(' ')),
        };`,
      },
      Pool: {
        Ports: [input('Jobs', 'int32', { IsKeyed: true })],
        RestartLimit: 1,
        sub: { Replicas: 2 },
        code: `aim.on('Jobs', () => {}); await aim.select('Jobs', ['job-' + aim.replica.index]);`,
      },
    },
    links: [link('Source.Jobs', 'Pool.Jobs'), link('Source.Changes', '.Changes')],
  });

test('an AIM hears of a reader that is stopped after its own pause, and nothing of the end of the run', async () => {
  const { run, outputs, until } = await started(writePool(), { bus: 'inline' });
  await run.pauseAim('Source');
  await run.stopAim('Pool[0]');
  await run.stats();
  expect(outputs).toEqual([]);
  await run.resumeAim('Source');
  await until(() => outputs.length > 0);
  await run.stop();
  expect(outputs).toEqual(['Jobs Pool[0] job-0 false']);
});

describeWithBroker('with a process for each AIM', () => {
  test('an AIM hears of a reader that is killed and comes back, and after its own restart of one that is still down', async () => {
    const { run, outputs, until, pidOf } = await started(writePool(), { bus: 'nats' });
    process.kill(pidOf('Pool[1]'), 'SIGKILL');
    await until(() => outputs.length === 2);
    await run.stopAim('Pool[0]');
    await until(() => outputs.length === 3);
    process.kill(pidOf('Source'), 'SIGKILL');
    await until(() => outputs.length === 4);
    expect(outputs).toEqual([
      'Jobs Pool[1] job-1 false',
      'Jobs Pool[1] job-1 true',
      'Jobs Pool[0] job-0 false',
      'Jobs Pool[0]  false',
    ]);
  });
});

test('an AIM knows during its set-up whether it goes on from a checkpoint', async () => {
  const Ports = [input('In'), output('Out', 'boolean')];
  // Storage's answer comes after that of the checkpoint, which was sent first.
  const code = `const { isRestart } = aim;
    aim.on('In', () => {});
    const failLater = async () => { await aim.storage.list(''); aim.fail(new Error('on purpose')); };
    return { snapshot() { if (!isRestart) setImmediate(failLater); }, start: () => aim.send('Out', isRestart) };`;
  const aims = { A: { Ports, RestartLimit: 1, code } };
  const file = writeWorkflow({ Ports, aims, links: [link('.In', 'A.In'), link('A.Out', '.Out')] });
  const { outputs, until } = await started(file, { bus: 'inline' });
  await until(() => outputs.length === 2);
  expect(outputs).toEqual([false, true]);
});
