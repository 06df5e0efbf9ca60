// What a live swap hands from the old instance to the new: state, queues, selections and listeners.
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
    ['alone', {}],
    ['in one worker with its neighbours', { '*': 'all' }],
  ])('an AIM %s hands over full queues, a blocked output and its state', async (_, place) => {
    const file = through({ Before: relay, Sum: summer, After: relay });
    const { run, outputs } = await started(file, { bus, place });
    await run.pauseAim('After');
    // Sum fills After's queue and blocks, and then its own queue fills.
    await writeAll(run, range(150));
    const { aims } = await run.swap({ aim: 'Sum', implementation: moduleOf(summer.code) });
    expect([aims[0].keptState, outputs]).toEqual([true, []]);
    await run.resumeAim('After');
    await writeAll(run, range(150, 150));
    await completed(run);
    expect(outputs).toEqual(runningSums(300));
  });
});

test('the change falls between two messages, and --fresh leaves the state behind', async () => {
  const file = through({ Sum: summer });
  const { run, outputs, until } = await started(file, { bus: 'inline' });
  const step = async (n) => {
    const seen = outputs.length;
    await run.write('In', n);
    await until(() => outputs.length > seen);
  };
  await step(5);
  await run.swap({ aim: 'Sum', implementation: folderOf(file, 'Sum') });
  await step(1);
  await run.swap({ aim: 'Sum', implementation: folderOf(file, 'Sum'), isFresh: true });
  await step(2);
  await run.swap({ aim: 'Sum', implementation: adding(100) });
  await step(3);
  expect(outputs).toEqual([5, 6, 2, 103]);
});

test('what comes to a Drop input during the change is kept, past its depth', async () => {
  const Tight = {
    ...relay,
    Ports: [input('In', 'int32', { Depth: 1, Overflow: 'DropOldest' }), output('Out')],
  };
  const { run, outputs, until, logged } = await started(through({ Tight }), { bus: 'inline' });
  // Its start takes twenty round trips, and the test's writes only one.
  const slow = moduleOf(
    `${relay.code} return { async start() { aim.log.info('starting'); for (let i = 0; i < 20; i++) await aim.storage.list(); } };`,
  );
  const swapping = run.swap({ aim: 'Tight', implementation: slow });
  await until(() => logged(/starting/));
  await writeAll(run, range(10));
  await swapping;
  expect([(await completed(run)).aims[0].dropped, outputs]).toEqual([0, range(10)]);
});

test('a keyed input keeps its selection, and an AIM what it has sent to itself', async () => {
  const code = `aim.on('In', (n, { key }) => (n < 0 ? aim.select('In', [key]) : aim.send('Again', n)));
    aim.on('Again', (n) => aim.send('Out', n));`;
  const keyed = input('In', 'int32', { IsKeyed: true });
  const file = writeWorkflow({
    Ports: [keyed, output('Out')],
    aims: {
      Pick: {
        Ports: [
          keyed,
          input('Again', 'int32', { Depth: 1000, Overflow: 'DropOldest' }),
          output('Again'),
          output('Out'),
        ],
        code,
      },
    },
    links: [link('.In', 'Pick.In'), link('Pick.Again', 'Pick.Again'), link('Pick.Out', '.Out')],
  });
  const { run, outputs, until } = await started(file, { bus: 'inline' });
  for (const n of [-1, 0]) await run.write('In', n, 'even');
  await until(() => outputs.length > 0);
  let n = 1;
  let isSwapped = false;
  const swapping = run.swap({ aim: 'Pick', implementation: moduleOf(code) }).then(() => (isSwapped = true));
  // Messages flow throughout the swap, and for a hundred more after it.
  for (let sentAfterSwap = 0; sentAfterSwap < 100; n++) {
    await run.write('In', n, n % 2 ? 'odd' : 'even');
    if (isSwapped) sentAfterSwap++;
  }
  await swapping;
  await completed(run);
  expect(outputs).toEqual(range(n).filter((each) => each % 2 === 0));
});

test('the old instance stops and is freed, and can send nothing more', async () => {
  const code = `${relay.code} aim.signal.onabort = () => aim.log.info('freed');
    return { stop() { aim.log.info('stopping'); aim.send('Out', -1); aim.finish(); } };`;
  const { run, outputs, logs } = await started(through({ A: { Ports, code } }), { bus: 'inline' });
  await run.swap({ aim: 'A', implementation: adding(1) });
  await run.write('In', 1);
  await completed(run);
  expect([outputs, logs.filter(({ aim }) => aim === 'A').map(({ msg }) => msg)]).toEqual([
    [2],
    ['stopping', 'freed'],
  ]);
});

test('a slow listener gets the messages of both instances, whole and in order', async () => {
  const { run, outputs, until } = await started(through({ A: relay }), { bus: 'inline' });
  let release;
  const stuck = new Promise((resolve) => (release = resolve));
  const echoed = [];
  await run.echo({ port: 'A.Out' }, ({ message }) => stuck.then(() => void echoed.push(message)));
  await writeAll(run, range(200));
  await until(() => outputs.length === 200);
  await run.swap({ aim: 'A', implementation: adding(0) });
  await writeAll(run, range(10, 200));
  await until(() => outputs.length === 210);
  release();
  await completed(run);
  expect(echoed).toEqual(range(210));
});

test('a producer is cut before a reader that it feeds through a third AIM', async () => {
  const Parameters = [{ Name: 'gain', Type: 'integer', Default: 1 }];
  const burst = `aim.on('In', async (from) => { aim.log.info('busy'); for (let n = 0; n < 2000; n++) { aim.send('Out', from + n); await aim.writable('Out'); } });`;
  const file = writeWorkflow({
    Ports,
    aims: { Last: { ...relay, Parameters }, Middle: relay, First: { Ports, Parameters, code: burst } },
    links: [
      link('.In', 'First.In'),
      link('First.Out', 'Middle.In'),
      link('Middle.Out', 'Last.In'),
      link('Last.Out', '.Out'),
    ],
  });
  const { run, outputs, until, logged } = await started(file, { bus: 'inline' });
  await writeAll(run, [0, 2000, 4000]);
  await until(() => logged(/busy/));
  await run.swap({ set: { gain: 2 } });
  await completed(run);
  expect(outputs).toEqual(range(6000));
});

describeWithBroker('with a process for each AIM', () => {
  const bus = 'nats';

  test('a queue larger than any one message is handed over', async () => {
    const Big = [input('In', 'uint8[]'), output('Out')];
    const code = `aim.on('In', (bytes) => aim.send('Out', bytes.length + bytes.at(-1)));`;
    const { run, outputs } = await started(through({ Size: { Ports: Big, code } }, { Ports: Big }), { bus });
    await run.pauseAim('Size');
    for (const n of range(4)) await run.write('In', new Uint8Array(5e6).fill(n));
    while ((await run.stats()).aims[0].readings?.inputs[0].queued !== 4);
    await run.swap({ aim: 'Size', implementation: moduleOf(code) });
    expect((await run.aimStatus('Size'))[0].state).toBe('paused');
    await run.resumeAim('Size');
    await completed(run);
    expect(outputs).toEqual(range(4, 5e6));
  });
});
