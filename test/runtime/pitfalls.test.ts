// Faults that users of NATS, dora and Moleculer have reported. Each must be impossible here.
import { execFile } from 'node:child_process';
import { createHash, randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { packagePath } from '../../aif/platform/paths.js';
import { busyFor, folderOf, Ports, relay, summer, through, writeAll } from '../support/chains.js';
import { faultyBroker } from '../support/faulty-broker.js';
import { folderWith } from '../support/files.js';
import { descendantsOf, startAif, stillRunning, untilGone } from '../support/processes.js';
import {
  completed,
  describeWithBroker,
  input,
  link,
  output,
  range,
  runToEnd,
  started,
  untilRead,
  watchRun,
  writeWorkflow,
} from '../support/workflows.js';

const bus = 'nats';
const dropping = (type, Depth) => input('In', type, { Depth, Overflow: 'DropOldest' });

describeWithBroker('NATS', () => {
  test('the first message is not lost, however late its reader subscribes', async () => {
    // A Drop link resends nothing, so only the start barrier can save this message.
    const Early = { Ports: [output('Out')], code: `return { start: () => aim.send('Out', 1) };` };
    const Late = { Ports: [dropping('int32', 1), output('Out')], code: `${busyFor(500)} ${relay.code}` };
    const links = [link('Early.Out', 'Late.In'), link('Late.Out', '.Out')];
    const file = writeWorkflow({ Ports: [output('Out')], aims: { Early, Late }, links });
    expect((await runToEnd(file, { bus, set: { clock: 'stepped' } })).outputs).toEqual([1]);
  });

  test('memory does not grow behind a slow consumer, and its drops are counted', async () => {
    const Stuck = {
      Ports: [dropping('uint8[]', 4), output('Out')],
      ResourcePolicies: [{ Name: 'Memory', Maximum: '128_MB' }],
      code: `aim.on('In', (bytes) => aim.send('Out', bytes[0]));`,
    };
    const file = through({ Stuck }, { Ports: [input('In', 'uint8[]'), output('Out')] });
    const { run, outputs } = await started(file, { bus });
    await run.pauseAim('Stuck');
    // Over twice its limit.
    for (const round of range(20)) {
      for (const n of range(10, 10 * round)) await run.write('In', new Uint8Array(1.5e6).fill(n));
      await untilRead(run, 'Stuck', ({ inputs }) => inputs[0].dropped === 10 * round + 6);
    }
    await run.resumeAim('Stuck');
    expect([(await completed(run)).aims[0].dropped, outputs]).toEqual([196, range(4, 196)]);
  });

  test('a reply, a message and a snapshot may each pass the limit of 1 MB', async () => {
    const code = `aim.on('In', async (size) => {
        await aim.storage.put('large', new Uint8Array(size).fill(7));
        aim.send('Out', await aim.storage.get('large'));
      });
      return { snapshot: () => new Uint8Array(3e6), restore: (state) => aim.log.info('restored ' + state.length) };`;
    const Large = [input('In'), output('Out', 'uint8[]')];
    const file = through({ Big: { Ports: Large, code } }, { Ports: Large });
    const { run, outputs, logs } = await started(file, { bus });
    await run.write('In', 3e6);
    await run.swap({ aim: 'Big', implementation: folderOf(file, 'Big') });
    await completed(run);
    expect(outputs[0]).toHaveLength(3e6);
    expect(outputs[0].findIndex((byte) => byte !== 7)).toBe(-1);
    expect(logs.map(({ msg }) => msg)).toContain('restored 3000000');
  });

  test('clients outlast ten reconnects, and what was sent meanwhile is resent or counted', async () => {
    const broker = await faultyBroker();
    const Lossy = { Ports: [dropping('int32', 64)], code: `aim.on('In', () => {});` };
    const links = [link('.In', 'Sure.In'), link('.In', 'Lossy.In'), link('Sure.Out', '.Out')];
    const file = writeWorkflow({ Ports, aims: { Sure: relay, Lossy }, links });
    const { run, outputs } = await started(file, { bus: broker.url, place: { '*': 'all' } });
    // Two clients, so that each is turned away well over ten times.
    const outage = broker.refuse(36);
    await writeAll(run, range(50));
    await outage;
    await untilRead(run, 'Sure', ({ outputs: [port] }) => port.sent === 50);
    const { aims } = await completed(run);
    expect([outputs, aims.map(({ dropped }) => dropped)]).toEqual([range(50), [0, 50]]);
  });

  test('a large model is read whole, even when the connection breaks in the middle', async () => {
    const broker = await faultyBroker();
    const bytes = randomBytes(20e6);
    const model = join(folderWith({ 'model.bin': bytes }), 'model.bin');
    const Reader = {
      Ports: [output('Out', 'string')],
      Parameters: [{ Name: 'model', Type: 'resource', Default: model }],
      code: `const { createHash } = await import('node:crypto');
        const hash = createHash('sha256').update(await aim.access.open('model').read()).digest('hex');
        return { start: () => aim.send('Out', hash) };`,
    };
    const file = writeWorkflow({
      Ports: Reader.Ports,
      aims: { Reader },
      links: [link('Reader.Out', '.Out')],
    });
    broker.cutAfter(5e6);
    const { outputs } = await runToEnd(file, { bus: broker.url, set: { clock: 'stepped' } });
    expect([outputs, broker.cuts()]).toEqual([[createHash('sha256').update(bytes).digest('hex')], 1]);
  });
});

describeWithBroker('dora', () => {
  test('no worker outlives a killed controller, not even one that is still loading its AIM, or frozen', async () => {
    const Loading = { Ports, code: `aim.log.info('spinning'); for (;;);` };
    const Ready = { Ports, code: `aim.log.info('ready');` };
    const { child, printed } = startAif(['run', through({ Loading, Ready }), '--bus', bus]);
    await Promise.all([printed(/spinning/), printed(/ready/)]);
    const processes = descendantsOf(child.pid);
    process.kill(processes.find(({ command }) => command.endsWith('Ready')).pid, 'SIGSTOP');
    child.kill('SIGKILL');
    expect([processes.length, await untilGone(processes.map(({ pid }) => pid))]).toEqual([4, []]);
  });

  test('one failed start ends the barrier by name, and does not wait for the rest', async () => {
    const aims = {
      Waiting: { Ports, code: 'await new Promise(() => {});' },
      Bad: { Ports, code: 'process.exit(1);' },
    };
    const { result } = await runToEnd(through(aims), { bus, timeouts: { startMs: 3_600_000 } });
    expect(result.error.message).toBe('Bad failed to start: its process exited with status 1');
    expect(stillRunning(result.aims.map(({ pid }) => pid))).toEqual([]);
  });

  test('a stop that races a restart leaves no process', async () => {
    const { run, pidOf, until, logged } = watchRun(through({ Sum: summer }), { bus });
    await run.start();
    process.kill(pidOf('Sum'), 'SIGKILL');
    await until(() => logged(/Restarting/));
    const { status, aims } = await run.stop();
    expect([status, stillRunning([aims[0].pid])]).toEqual(['stopped', []]);
  });

  test('neither a slow start nor a long queue is taken for a frozen worker', async () => {
    const code = `${busyFor(4000)} aim.on('In', (n) => { ${busyFor(70)} aim.send('Out', n); });`;
    const { run, outputs } = await started(through({ Slow: { Ports, code, LivenessTimeout: 3000 } }), {
      bus,
    });
    await run.pauseAim('Slow');
    await writeAll(run, range(60));
    await run.resumeAim('Slow');
    expect([(await completed(run)).aims[0].restarts, outputs]).toEqual([0, range(60)]);
  });
});

describeWithBroker('Moleculer', () => {
  test('stop works with the broker gone', async () => {
    const broker = await faultyBroker();
    const { run } = watchRun('hello', { bus: broker.url, timeouts: { stopMs: 100 } });
    await run.start();
    await broker.close();
    expect((await run.stop()).status).toBe('stopped');
    const { result } = await runToEnd('hello', { bus: broker.url });
    expect(result.error.message).toMatch(/cannot reach a NATS server at 127.0.0.1:\d+/);
  });

  test('the library neither exits its host nor keeps it alive', async () => {
    const library = pathToFileURL(packagePath('dist/aif/index.js')).href;
    const Bad = { Ports, code: `aim.on('In', () => process.exit(9));` };
    const script = `import { Controller } from '${library}';
      const controller = new Controller({ home: ${JSON.stringify(folderWith())} });
      const run = await controller.start(${JSON.stringify(through({ Bad }))}, { bus: 'nats', metrics: 0 });
      await run.write('In', 1);
      console.log((await run.result).status);
      await controller.start('hello', { bus: 'nats' });
      console.log((await controller.destroy())[0].status);
      process.once('beforeExit', () => console.log('ended by itself'));`;
    const { stdout } = await promisify(execFile)(process.execPath, ['--input-type=module', '-e', script]);
    expect(stdout).toBe('failed\nstopped\nended by itself\n');
  });
});
