import { Controller, ratesBetween } from '../../aif/index.js';
import { moduleOf, Ports, relay, runningSums, summer, through, writeAll } from '../support/chains.js';
import { folderWith } from '../support/files.js';
import { descendantsOf, stillRunning } from '../support/processes.js';
import {
  BUSES,
  completed,
  describeWithBroker,
  input,
  link,
  output,
  range,
  readingsOf,
  started,
  untilRead,
  writeWorkflow,
} from '../support/workflows.js';

const inline = { bus: 'inline' };

const sourceOf = (code, fields = {}) =>
  writeWorkflow({
    Ports: [output('Out', 'float64')],
    aims: { Source: { Ports: [output('Out', 'float64')], code, ...fields } },
    links: [link('Source.Out', '.Out')],
  });

describe.each(BUSES)('on the %s bus', (bus) => {
  test('a paused AIM handles nothing, holds its producer back, and loses nothing', async () => {
    const hooks = `return { pause() { aim.log.info('pausing'); }, resume() { aim.log.info('resuming'); } };`;
    const { run, outputs, logs } = await started(
      through({ A: relay, B: { Ports, code: relay.code + hooks } }),
      { bus },
    );
    expect(await run.pauseAim('B')).toMatchObject([{ name: 'B', state: 'paused', status: 'alive' }]);
    const feeding = writeAll(run, range(500));
    await untilRead(run, 'A', ({ outputs: [port], inputs }) => port.waiting === 1 && inputs[0].queued > 0);
    await untilRead(run, 'B', ({ inputs }) => inputs[0].queued === 64);
    expect([(await readingsOf(run, 'A')).outputs[0].sent, outputs]).toEqual([65, []]);
    await run.resumeAim('B');
    await feeding;
    await completed(run);
    expect([outputs, logs.filter(({ aim }) => aim === 'B').map(({ msg }) => msg)]).toEqual([
      range(500),
      ['pausing', 'resuming'],
    ]);
  });

  test('a stopped AIM may send from its stop hook, and what it misses is counted while the rest goes on', async () => {
    const Leaver = { Ports, code: `aim.on('In', () => {}); return { stop() { aim.send('Out', -1); } };` };
    const links = ['Leaver', 'Stayer'].flatMap((aim) => [
      link('.In', `${aim}.In`),
      link(`${aim}.Out`, '.Out'),
    ]);
    const { run, outputs, pidOf } = await started(
      writeWorkflow({ Ports, aims: { Leaver, Stayer: relay }, links }),
      { bus },
    );
    expect(await run.stopAim('Leaver')).toMatchObject([{ status: 'dead', state: 'stopped' }]);
    await expect(run.pauseAim('Leaver')).rejects.toThrow('Leaver has ended for good');
    await writeAll(run, range(200));
    const { aims } = await completed(run);
    expect([outputs, aims.map(({ dropped }) => dropped)]).toEqual([
      [-1, ...range(200)],
      [200, 0],
    ]);
    if (bus === 'nats') expect(stillRunning([pidOf('Leaver')])).toEqual([]);
  });

  test.each([
    ['alone', {}],
    ['whose links skip the broker', { '*': 'all' }],
  ])('echo shows inputs and outputs of AIMs %s, also one that nobody reads', async (_, place) => {
    const A = {
      Ports: [...Ports, output('Spare', 'int64[]')],
      code: `aim.on('In', (n) => { aim.send('Spare', [n]); aim.send('Out', -n); });`,
    };
    const { run } = await started(through({ A, B: relay }), { bus, place });
    const echoed = {};
    for (const port of ['In', 'A.Spare', 'B.In', 'Out'])
      await run.echo({ port }, ({ message }) => void (echoed[port] ??= []).push(message));
    await writeAll(run, [1, 2]);
    await completed(run);
    expect(echoed).toEqual({
      In: [1, 2],
      'A.Spare': [BigInt64Array.of(1n), BigInt64Array.of(2n)],
      'B.In': [-1, -2],
      Out: [-1, -2],
    });
  });
});

test.each(['realtime', 'stepped'])('pausing the workflow stops the %s clock', async (clock) => {
  const code = `const read = (when) => aim.log.info({ when, timeMs: aim.clock.nowMs() }, 'clock');
    aim.clock.every(5, (index) => aim.send('Out', index));
    return { pause: () => read('pause'), resume: () => read('resume') };`;
  const { run, outputs, until, logs } = await started(sourceOf(code), { ...inline, set: { clock } });
  await until(() => outputs.length > 3);
  await run.pause();
  const { sent } = (await readingsOf(run, 'Source')).outputs[0];
  // Swaps are real work that takes many periods, and each replacement must find the clock where it stopped.
  const implementation = moduleOf(code);
  for (let swaps = 0; swaps < 20; swaps++) await run.swap({ aim: 'Source', implementation });
  expect([(await run.stats()).state, (await readingsOf(run, 'Source')).outputs[0].sent]).toEqual([
    'paused',
    sent,
  ]);
  await expect(run.resumeAim('Source')).rejects.toThrow('the whole workflow is paused');
  const timesOf = (hook) => logs.filter(({ when }) => when === hook).map(({ timeMs }) => timeMs);
  const [, ...later] = timesOf('pause');
  expect(later).toEqual(range(20).map(() => later[0]));
  const resumingFromMs = performance.now();
  await run.resume();
  expect(timesOf('resume')[0] - later[0]).toBeLessThanOrEqual(performance.now() - resumingFromMs);
  await until(() => outputs.length > sent + 3);
});

test('a loop of sends is paused where it waits for room, and a paused run still stops gracefully', async () => {
  const code = `return { async start() { for (let n = 0; n < 5000; n++) { aim.send('Out', n); await aim.writable('Out'); } } };`;
  const { run, outputs, until } = await started(sourceOf(code), inline);
  await run.pause();
  const { sent } = (await readingsOf(run, 'Source')).outputs[0];
  await until(() => outputs.length === sent);
  expect((await readingsOf(run, 'Source')).outputs[0].sent).toBe(sent);
  expect(sent).toBeLessThan(5000);
  expect([(await run.stop()).status, outputs]).toEqual(['stopped', range(5000)]);
});

test('stopping the last AIM stops the run, and a name that fits nothing is refused', async () => {
  const { run } = await started('hello', inline);
  await expect(run.pauseAim('Uper')).rejects.toThrow('Did you mean "Upper"?');
  await expect(run.echo({ port: 'Upper.Txt' }, () => {})).rejects.toThrow('Did you mean "Upper.Text"?');
  for (const call of [
    () => run.pauseAim(),
    () => run.stopAim(),
    () => run.swap(),
    () => run.echo('Upper.Text'),
    () => run.write('Txt', ''),
  ])
    await expect(call()).rejects.toMatchObject({ name: 'InputError' });
  expect(run.aims[0].state).toBe('running');
  await run.stopAim('Upper');
  expect((await run.result).status).toBe('stopped');
  await expect(run.pause()).rejects.toThrow('the run has ended');
});

test('a listener that is stuck holds nothing up, and is told how much it missed', async () => {
  const { run, outputs, until } = await started(through({ A: relay }), inline);
  let release;
  const stuck = new Promise((resolve) => (release = resolve));
  const counts = { message: 0, skipped: 0 };
  const session = await run.echo({ port: 'A.Out' }, ({ kind, count = 1 }) =>
    stuck.then(() => void (counts[kind] += count)),
  );
  await writeAll(run, range(20_000));
  await until(() => outputs.length === 20_000);
  release();
  await completed(run);
  await session.ended;
  expect(counts.skipped).toBeGreaterThan(10_000);
  expect(counts.message + counts.skipped).toBe(20_000);
});

test('rates, queues and drops come from two readings', async () => {
  const Tight = {
    ...relay,
    Ports: [input('In', 'int32', { Depth: 4, Overflow: 'DropNewest' }), output('Out')],
  };
  const { run } = await started(through({ A: relay, Tight }), inline);
  await run.pauseAim('Tight');
  const before = await run.stats();
  await writeAll(run, range(50));
  await untilRead(run, 'Tight', ({ inputs }) => inputs[0].dropped === 46);
  const [a, tight] = ratesBetween(before, { ...(await run.stats()), atMs: before.atMs + 2000 });
  expect(a).toMatchObject({ inPerSecond: 25, outPerSecond: 25, outputs: [{ bytesPerSecond: 100 }] });
  expect(a.latencyMs.p99).toBeGreaterThanOrEqual(a.latencyMs.median);
  expect(a.latencyMs.median).toBeGreaterThan(0);
  expect(a.memoryBytes).toBeGreaterThan(0);
  expect(tight).toMatchObject({ inPerSecond: 0, queued: 4, dropped: 46, latencyMs: { median: null } });
});

describeWithBroker('with a process for each AIM', () => {
  test('a paused AIM stays paused through a restart, and a frozen one does not freeze its watchers', async () => {
    const { run, outputs, pidOf } = await started(through({ Sum: summer }), {
      bus: 'nats',
      timeouts: { livenessMs: 4000 },
    });
    await run.pauseAim('Sum');
    await writeAll(run, range(10));
    process.kill(pidOf('Sum'), 'SIGSTOP');
    expect(await readingsOf(run, 'Sum')).toBeUndefined();
    await untilRead(run, 'Sum', ({ inputs }) => inputs[0].queued === 10);
    expect([outputs, run.aims[0].restarts]).toEqual([[], 1]);
    await run.resumeAim('Sum');
    await completed(run);
    expect(outputs).toEqual(runningSums(10));
  });
});

describe('a Controller', () => {
  const controllers = [];
  const controllerAt = (home = folderWith()) => {
    const controller = new Controller({ home });
    controllers.push(controller);
    return controller;
  };
  afterEach(() => Promise.all(controllers.splice(0).map((controller) => controller.destroy())));

  test("runs several workflows, with MPAI's calls on ports and storage", async () => {
    const controller = controllerAt();
    const Adder = {
      Ports,
      code: `aim.on('In', async (n) => aim.send('Out', n + Number(Buffer.from(await aim.storage.shared.get('add')))));`,
    };
    const one = await controller.start('hello', { ...inline, reads: ['Upper'] });
    const two = await controller.start('hello', { ...inline, reads: ['Upper'] });
    const adder = await controller.start(through({ Adder }), { ...inline, reads: ['Out'], name: 'adder' });
    expect((await controller.list()).map(({ name }) => name)).toEqual(['hello', 'hello-2', 'adder']);
    await adder.storage.put('add', '40');
    await adder.write('In', 2);
    expect((await adder.ports.read('Out')).message).toBe(42);
    await writeAll(one, ['a', 'b', 'c'], 'Text');
    expect(await one.ports.select()).toBe('Upper');
    await completed(one);
    expect([one.ports.countPending('Upper'), two.ports.probe('Upper')]).toEqual([3, false]);
    expect([
      (await one.ports.read('Upper')).message,
      one.ports.reset('Upper'),
      await one.ports.read('Upper'),
    ]).toEqual(['A', 2, undefined]);
    expect((await controller.destroy()).map(({ status }) => status)).toEqual(['stopped', 'stopped']);
    expect(await controller.list()).toEqual([]);
  });

  test('rejects what cannot start, leaves no process, and takes no signal of its host', async () => {
    const listeners = () =>
      ['SIGINT', 'SIGTERM', 'exit', 'uncaughtException'].map((name) => process.listenerCount(name));
    const controller = controllerAt();
    const before = listeners();
    await controller.start('hello', { ...inline, name: 'taken' });
    expect(listeners()).toEqual(before);
    await expect(
      controller.start(through({ Bad: { Ports, code: `throw new Error('no');` } })),
    ).rejects.toThrow('Bad failed to start: no');
    await expect(controller.start('hello', { name: 'taken' })).rejects.toThrow('"taken" is under way');
    await expect(controller.start('hello', { name: '../x' })).rejects.toThrow('--name');
    await expect(controller.start('hello', { reads: ['Uper'] })).rejects.toThrow('Did you mean "Upper"?');
    expect(descendantsOf(process.pid).filter(({ command }) => !command.startsWith('ps '))).toEqual([]);
  });

  test("operates another's run, also from a home too deep for a socket's path", async () => {
    const home = `${folderWith()}/${'deep/'.repeat(30)}`;
    const Wide = [input('In', 'int64[]'), output('Out', 'int64[]')];
    await controllerAt(home).start(through({ A: { ...relay, Ports: Wide } }, { Ports: Wide }), inline);
    const remote = await controllerAt(home).attach();
    const { result } = remote;
    const echoed = [];
    const session = await remote.echo({ port: 'Out' }, ({ message }) => void echoed.push([...message]));
    await expect(remote.write('In', 'text')).rejects.toMatchObject({ name: 'InputError' });
    await remote.write('In', [2n ** 60n]);
    expect(await remote.pauseAim('A')).toMatchObject([{ state: 'paused' }]);
    expect([await remote.stop(), await result]).toMatchObject([{ status: 'stopped' }, { status: 'stopped' }]);
    await session.ended;
    expect(echoed).toEqual([[2n ** 60n]]);
    await expect(remote.stats()).rejects.toThrow('test has ended');
  });

  test('serves Prometheus metrics, in which a name stays a label', async () => {
    const controller = controllerAt();
    const run = await controller.start(through({ 'say "hi"': relay }), {
      ...inline,
      metrics: 0,
      reads: ['Out'],
    });
    await writeAll(run, range(3));
    for (const n of range(3)) expect((await run.ports.read('Out')).message).toBe(n);
    const { metricsUrl } = run.record;
    const response = await fetch(metricsUrl);
    const labels = String.raw`run="test",aim="say \"hi\"",port="In"`;
    expect([new URL(metricsUrl).hostname, response.headers.get('content-type')]).toEqual([
      '127.0.0.1',
      expect.stringMatching('^text/plain'),
    ]);
    expect((await response.text()).split('\n')).toEqual(
      expect.arrayContaining([
        `aif_input_messages_total{${labels}} 3`,
        '# TYPE aif_input_latency_seconds histogram',
        `aif_input_latency_seconds_bucket{${labels},le="+Inf"} 3`,
        `aif_input_latency_seconds_count{${labels}} 3`,
      ]),
    );
    await expect(controller.start('hello', { metrics: new URL(metricsUrl).port })).rejects.toThrow(
      'the port is in use',
    );
  });
});
