// Live swaps that are refused or fail, and failures just after a swap.
import {
  folderOf,
  moduleOf,
  Ports,
  relay,
  runningSums,
  summer,
  through,
  writeAll,
} from '../support/chains.js';
import { stillRunning } from '../support/processes.js';
import {
  BUSES,
  completed,
  describeWithBroker,
  input,
  link,
  output,
  range,
  started,
  writeWorkflow,
} from '../support/workflows.js';

const adding = (amount) => moduleOf(`aim.on('In', (n) => aim.send('Out', n + ${amount}));`);

describe.each(BUSES)('on the %s bus', (bus) => {
  test.each([
    [
      'throws in set-up',
      `throw new Error('no licence');`,
      /the new Sum failed to start: no licence\nNothing was swapped/,
    ],
    [
      'cannot take the state',
      `return { restore() { throw new Error('what is this'); } };`,
      /what is this. Use --fresh/,
    ],
    [
      'sends and then throws in start',
      `return { start() { aim.send('Out', -1); throw new Error('late'); } };`,
      /failed to start: late/,
    ],
  ])('the old one stays if the new one %s', async (_, code, message) => {
    const { run, outputs, pidOf } = await started(through({ Sum: summer }), { bus });
    const pid = pidOf('Sum');
    const feeding = writeAll(run, range(3000));
    await expect(run.swap({ aim: 'Sum', implementation: moduleOf(code) })).rejects.toThrow(message);
    await feeding;
    expect((await completed(run)).aims).toMatchObject([{ pid, swaps: 0, restarts: 0, dropped: 0 }]);
    expect(outputs).toEqual(runningSums(3000));
  });
});

test('an impossible swap is refused by name, before anything starts', async () => {
  const file = through({ A: relay, B: relay });
  const text = folderOf(
    writeWorkflow({ aims: { Text: { Ports: [input('In', 'string'), output('Out')] } } }),
    'Text',
  );
  const { run } = await started(file, { bus: 'inline' });
  for (const [request, message] of [
    [{ aim: 'C', implementation: adding(1) }, /no .*"C"/],
    [{ aim: 'A', implementation: text }, /In.*(string|int32)/],
    [{ aim: '*', implementation: adding(1) }, /Name one of: A, B/],
    [{ set: { modle: 'x' } }, /no AIM with a parameter "modle"/],
    [{ aim: 'A' }, /give an implementation/],
  ])
    await expect(run.swap(request)).rejects.toMatchObject({
      name: 'InputError',
      message: expect.stringMatching(message),
    });
});

test('a handler that does not end cancels the swap, and the old one goes on afterwards', async () => {
  const code = `aim.on('In', async (n) => { aim.log.info('busy'); while (!(await aim.storage.shared.get('go'))); aim.send('Out', n); });`;
  const Release = { Ports: [input('Go')], code: `aim.on('Go', () => aim.storage.shared.put('go', 'yes'));` };
  const file = writeWorkflow({
    Ports: [...Ports, input('Go')],
    aims: { Slow: { Ports, code }, Release },
    links: [link('.In', 'Slow.In'), link('Slow.Out', '.Out'), link('.Go', 'Release.Go')],
  });
  const { run, outputs, until, logged } = await started(file, { bus: 'inline', timeouts: { stopMs: 1000 } });
  await writeAll(run, [1, 2]);
  await until(() => logged(/busy/));
  await expect(run.swap({ aim: 'Slow', implementation: adding(100) })).rejects.toThrow(
    'Slow could not be stopped between two messages',
  );
  await run.write('Go', 0);
  await completed(run);
  expect(outputs).toEqual([1, 2]);
});

test.each([
  ['alone', {}],
  ['in a shared worker', { '*': 'all' }],
])("a replacement's finish, %s, counts only if its swap is committed", async (_, place) => {
  const { run } = await started(through({ A: relay, B: relay }), { bus: 'inline', place });
  const finishing = (more) => moduleOf(`${relay.code} return { start() { aim.finish(); ${more} } };`);
  await expect(run.swap({ aim: 'A', implementation: finishing(`throw new Error('no');`) })).rejects.toThrow(
    'failed to start: no',
  );
  await run.swap({ aim: 'A', implementation: finishing('') });
  expect((await run.result).status).toBe('completed');
});

test('a replacement that selects keys and then fails leaves the old selection', async () => {
  const Keyed = [input('In', 'int32', { IsKeyed: true }), output('Out')];
  const { run, outputs } = await started(through({ A: { ...relay, Ports: Keyed } }, { Ports: Keyed }), {
    bus: 'inline',
  });
  const implementation = moduleOf(
    `return { async start() { await aim.select('In', ['x']); throw new Error('no'); } };`,
  );
  await expect(run.swap({ aim: 'A', implementation })).rejects.toThrow('failed to start: no');
  await run.write('In', 1, 'y');
  await completed(run);
  expect(outputs).toEqual([1]);
});

describeWithBroker('with a process for each AIM', () => {
  const bus = 'nats';

  test('a candidate that exits, or is still loading when the run stops, leaves no process', async () => {
    const { run, logs, until, logged } = await started(through({ A: relay }), { bus });
    await expect(
      run.swap({ aim: 'A', implementation: moduleOf(`console.log('bye'); process.exit(3);`) }),
    ).rejects.toThrow('its process exited with status 3. Its last output:\n  bye');
    const swapping = run.swap({
      aim: 'A',
      implementation: moduleOf(`aim.log.info({ own: process.pid }, 'loading'); for (;;);`),
    });
    const refusal = expect(swapping).rejects.toThrow('the run is ending');
    await until(() => logged(/loading/));
    expect((await run.stop()).status).toBe('stopped');
    await refusal;
    expect(stillRunning([logs.find(({ own }) => own).own])).toEqual([]);
  });

  test('an AIM that is killed just after a swap restarts as the new one, from the cut', async () => {
    const durable = { ...relay, RestartLimit: 5 };
    const { run, outputs, pidOf, logs } = await started(
      through({ Before: durable, Sum: summer, After: durable }),
      { bus },
    );
    const feeding = writeAll(run, range(6000));
    await run.swap({ aim: 'Sum', implementation: moduleOf(`aim.log.info('new'); ${summer.code}`) });
    process.kill(pidOf('Sum'), 'SIGKILL');
    await feeding;
    expect((await completed(run)).aims[1]).toMatchObject({ restarts: 1, swaps: 1, dropped: 0 });
    expect([outputs, logs.filter(({ msg }) => msg === 'new').length]).toEqual([runningSums(6000), 2]);
  });
});
