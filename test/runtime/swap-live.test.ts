import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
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
import { folderWith } from '../support/files.js';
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
    const [pid, feeding] = [pidOf('Sum'), writeAll(run, range(3000))];
    await expect(run.swap({ aim: 'Sum', implementation: moduleOf(code) })).rejects.toThrow(message);
    await feeding;
    expect((await completed(run)).aims).toMatchObject([{ pid, swaps: 0, restarts: 0, dropped: 0 }]);
    expect(outputs).toEqual(runningSums(3000));
  });

  test('a source on the stepped clock has each of its turns once', async () => {
    const code = `aim.clock.every(10, (index) => aim.send('Out', index));`;
    const file = writeWorkflow({
      Ports: [output('Out')],
      aims: { Source: { Ports: [output('Out')], code } },
      links: [link('Source.Out', '.Out')],
    });
    const { run, outputs, infos, until } = await started(file, { bus, set: { clock: 'stepped' } });
    for (const implementation of [moduleOf(code), folderOf(file, 'Source')]) {
      await run.swap({ aim: 'Source', implementation });
      const seen = outputs.length;
      await until(() => outputs.length > seen + 20);
    }
    await run.stop();
    expect([outputs, infos.map(({ timeMs }) => timeMs)]).toEqual([
      range(outputs.length),
      outputs.map((index) => 10 * (index + 1)),
    ]);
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
  let [n, isSwapped] = [1, false];
  const swapping = run.swap({ aim: 'Pick', implementation: moduleOf(code) }).then(() => (isSwapped = true));
  for (let after = 0; after < 100; after += Number(isSwapped))
    await run.write('In', n, n++ % 2 ? 'odd' : 'even');
  await swapping;
  await completed(run);
  expect(outputs).toEqual(range(n).filter((each) => each % 2 === 0));
});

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

test('an AIM that comes back gets the value that was set while a stranger stood in for it', async () => {
  const adder = {
    Ports,
    Parameters: [{ Name: 'amount', Type: 'integer', Default: 1 }],
    code: `aim.on('In', (n) => aim.send('Out', n + aim.params.amount));`,
  };
  const { run, outputs, logged } = await started(through({ A: adder, B: adder }), { bus: 'inline' });
  await run.swap({ aim: 'A', implementation: folderOf(through({ Plain: relay }), 'Plain') });
  expect((await run.swap({ set: { amount: '10' } })).aims).toMatchObject([{ name: 'B' }]);
  await run.swap({ aim: 'A', implementation: 'A' });
  await run.write('In', 0);
  await completed(run);
  expect([outputs, Boolean(logged(/^Set amount to 10\.$/))]).toEqual([[20], true]);
});

test('a swap that cannot be is refused by name, before anything starts', async () => {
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

test('a handler that does not end calls the swap off, and the old one goes on afterwards', async () => {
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

describe('a source', () => {
  const sourceOf = (code) =>
    writeWorkflow({
      Ports: [output('Out')],
      aims: { Source: { Ports: [output('Out')], code } },
      links: [link('Source.Out', '.Out')],
    });

  test.each([
    [
      'that sends outside any event',
      'realtime',
      `let n = 0;
      const flow = async () => { for (;;) { aim.send('Out', n++); await aim.writable('Out'); } };
      return { start: () => void flow(), snapshot: () => n, restore(saved) { n = saved; } };`,
    ],
    [
      'with two slow timers that are due together',
      'stepped',
      `for (const own of [0, 1]) aim.clock.every(10, async (index) => { await aim.storage.list(); aim.send('Out', 2 * index + own); });`,
    ],
  ])('%s repeats nothing', async (_, clock, code) => {
    const { run, outputs, until } = await started(sourceOf(code), {
      bus: 'inline',
      set: { clock },
      timeouts: { stopMs: 2000 },
    });
    for (const swaps of range(15)) {
      await run.swap({ aim: 'Source', implementation: 'Source' });
      const seen = outputs.length;
      await until(() => outputs.length > seen + (swaps % 3));
    }
    await run.pause();
    expect(outputs.findIndex((n, at) => n !== at)).toBe(-1);
    await run.stopAim('Source');
  });
});

test.each([
  ['alone', {}],
  ['in a shared worker', { '*': 'all' }],
])("a newcomer's finish, %s, counts only if its swap stands", async (_, place) => {
  const { run } = await started(through({ A: relay, B: relay }), { bus: 'inline', place });
  const finishing = (more) => moduleOf(`${relay.code} return { start() { aim.finish(); ${more} } };`);
  await expect(run.swap({ aim: 'A', implementation: finishing(`throw new Error('no');`) })).rejects.toThrow(
    'failed to start: no',
  );
  await run.swap({ aim: 'A', implementation: finishing('') });
  expect((await run.result).status).toBe('completed');
});

test('a newcomer that selects keys and then fails leaves the old selection', async () => {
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

test('a slow listener hears both instances, whole and in order', async () => {
  const { run, outputs, until } = await started(through({ A: relay }), { bus: 'inline' });
  let release;
  const [heard, stuck] = [[], new Promise((resolve) => (release = resolve))];
  await run.echo({ port: 'A.Out' }, ({ message }) => stuck.then(() => void heard.push(message)));
  await writeAll(run, range(200));
  await until(() => outputs.length === 200);
  await run.swap({ aim: 'A', implementation: adding(0) });
  await writeAll(run, range(10, 200));
  await until(() => outputs.length === 210);
  release();
  await completed(run);
  expect(heard).toEqual(range(210));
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
