import { appendFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { jest } from '@jest/globals';
import fc from 'fast-check';
import { BUCKET_BOUNDS_MS, emptyHistogram, observe, quantileMs } from '../../aif/execution/histogram.js';
import { AimMeter } from '../../aif/execution/runner/aim-meter.js';
import { installAim } from '../../aif/index.js';
import {
  busyFor,
  folderOf,
  Ports,
  relay,
  runningSums,
  summer,
  through,
  writeAll,
} from '../support/chains.js';
import { folderWith, SEEDED } from '../support/files.js';
import {
  completed,
  describeWithBroker,
  link,
  output,
  range,
  runToEnd,
  started,
  writeWorkflow,
} from '../support/workflows.js';

const inline = { bus: 'inline' };

test('three missed deadlines in a row degrade an AIM, and one that is met restores it', () => {
  const changes = [];
  const meter = new AimMeter({ deadlineMs: 10, livenessMs: 1000 }, (reason) => changes.push(reason));
  const handle = (tookMs, hasWaited = false) => {
    meter.begin(0);
    meter.end(tookMs, hasWaited);
  };
  for (const tookMs of [11, 500, 10, 11, 11]) handle(tookMs);
  handle(900, true);
  expect(changes).toEqual([]);
  for (const tookMs of [12, 13, 9, 9]) handle(tookMs);
  expect(changes).toEqual([
    'it missed its deadline of 10 ms 3 times in a row (the last event took 12.0 ms)',
    undefined,
  ]);
  expect(meter.counters.deadlineMisses).toBe(6);
  meter.begin(0);
  expect([meter.checkStuck(1000), meter.checkStuck(1001)]).toEqual([
    undefined,
    expect.stringMatching('has not ended after 1 s'),
  ]);
});

test('the Period is the deadline unless one is given, and with neither nothing is late', () => {
  const misses = (node) => {
    const meter = new AimMeter(node, () => {});
    meter.begin(0);
    meter.end(20, false);
    return meter.counters.deadlineMisses;
  };
  expect([{ periodMs: 10 }, { periodMs: 10, deadlineMs: 30 }, {}].map(misses)).toEqual([1, 0, 0]);
});

describe('an AIM that misses its deadline', () => {
  const slowWith = (OnDegraded) => {
    const Slow = { Ports, Deadline: 1, OnDegraded, code: `aim.on('In', () => { ${busyFor(5)} });` };
    const links = [link('.In', 'Slow.In'), link('.In', 'Good.In'), link('Good.Out', '.Out')];
    return started(writeWorkflow({ Ports, aims: { Slow, Good: relay }, links }), inline);
  };

  test('fails the run with StopModule', async () => {
    const { run } = await slowWith('StopModule');
    await writeAll(run, range(3));
    expect((await run.result).error.message).toMatch(
      'Slow is degraded: it missed its deadline of 1 ms 3 times in a row',
    );
  });

  test.each([
    ['StopAIM', { status: 'dead', state: 'stopped', dropped: 7 }],
    ['Continue', { status: 'degraded', dropped: 0 }],
  ])('with %s leaves the rest running', async (policy, report) => {
    const { run, outputs, until, logged } = await slowWith(policy);
    await writeAll(run, range(3));
    await until(() => logged(/Slow is degraded/));
    while ((await run.stats()).aims[0].status !== report.status);
    await writeAll(run, range(7, 3));
    expect([(await completed(run)).aims[0], outputs]).toMatchObject([report, range(10)]);
  });

  test('is failed if a handler never ends', async () => {
    const Hung = {
      Ports,
      Deadline: 10,
      LivenessTimeout: 1000,
      code: `aim.on('In', () => new Promise(() => {}));`,
    };
    const { run } = await started(through({ Hung }), inline);
    await run.write('In', 0);
    expect((await run.result).error.message).toMatch('Hung failed: a handler has not ended after 1 s');
  });
});

test("the period hook is called on the run's clock", async () => {
  const code = `return { period(index) { aim.send('Out', index); if (index === 2) aim.finish(); } };`;
  const aims = { Beat: { Ports: [output('Out')], code, sub: { Period: 60_000 } } };
  const file = writeWorkflow({ Ports: [output('Out')], aims, links: [link('Beat.Out', '.Out')] });
  const { outputs, infos } = await runToEnd(file, { ...inline, set: { clock: 'stepped' } });
  expect([outputs, infos.map(({ timeMs }) => timeMs)]).toEqual([range(3), [60_000, 120_000, 180_000]]);
});

test('an installed AIM runs by its name, and is not restarted once a file of it has changed', async () => {
  const home = jest.replaceProperty(process, 'env', { ...process.env, AIF_HOME: folderWith() });
  const Fragile = { Ports, RestartLimit: 1, code: `aim.on('In', () => { throw new Error('crash'); });` };
  const { path } = await installAim(folderOf(through({ Fragile }), 'Fragile'));
  const { run } = await started('Fragile', inline).finally(() => home.restore());
  appendFileSync(join(dirname(path), 'index.mjs'), '\n');
  await run.write('In', 0);
  expect((await run.result).error.message).toMatch('index.mjs: was changed after the install');
});

const limited = (code, Maximum = '64_MB') => ({
  Ports,
  code,
  ResourcePolicies: [{ Name: 'Memory', Maximum }],
});

test('a memory limit that cannot be enforced gives a warning', async () => {
  const { logs } = await started(through({ A: limited(relay.code) }), inline);
  expect(logs.map(({ msg }) => msg)).toContainEqual(
    expect.stringContaining("A's memory limit is not enforced"),
  );
});

describeWithBroker('with a process for each AIM', () => {
  const bus = 'nats';

  test.each([
    [
      'in buffers, in a loop that never yields',
      `globalThis.kept = range(10).map(() => Buffer.alloc(1e7, 1)); for (;;);`,
    ],
    ['on the heap', `const kept = []; for (;;) kept.push({ at: kept.length });`],
    [
      'in a process of its own',
      `spawn(process.execPath, ['-e', 'kept = Buffer.alloc(1e8, 1); process.stdin.resume()']);`,
    ],
  ])('an AIM that passes its memory limit %s is ended', async (_, greed) => {
    const code = `const { spawn } = await import('node:child_process'); const range = (length) => Array.from({ length });
      aim.on('In', () => { ${greed} });`;
    const { run } = await started(through({ Greedy: limited(code) }), { bus });
    await run.write('In', 0);
    expect((await run.result).error.message).toMatch(/^Greedy failed: it .*memory, and its limit is 64 MB/);
  });

  test('garbage does not count against a memory limit', async () => {
    const code = `aim.on('In', (n) => aim.send('Out', n + Buffer.alloc(2e5, 1)[0] - new Array(2e4).fill(1)[0]));`;
    const { run, outputs } = await started(through({ Wasteful: limited(code) }), { bus });
    await writeAll(run, range(5000));
    await completed(run);
    expect(outputs).toEqual(range(5000));
  });

  test('an AIM that dies while the run completes is restarted, so that nothing is lost', async () => {
    const Source = {
      Ports: [output('Out')],
      code: `return { start() { for (let n = 0; n < 40; n++) aim.send('Out', n); aim.finish(); } };`,
    };
    const dying = `if (n === 30 && !(await aim.storage.get('died'))) { await aim.storage.put('died', ''); process.exit(1); }`;
    const Sum = { ...summer, code: summer.code.replace('(n) => {', `async (n) => { ${dying}`) };
    const links = [link('Source.Out', 'Sum.In'), link('Sum.Out', '.Out')];
    const { result, outputs } = await runToEnd(
      writeWorkflow({ Ports: [output('Out')], aims: { Source, Sum }, links }),
      { bus },
    );
    expect([result.status, result.aims[1].restarts, outputs]).toEqual(['completed', 1, runningSums(40)]);
  });
});

test("a histogram's quantile lies in the bucket of the true one", () => {
  const durations = fc.array(fc.double({ min: 0.001, max: 10_000, noNaN: true }), { minLength: 1 });
  const check = (all, quantile) => {
    const histogram = emptyHistogram();
    for (const durationMs of all) observe(histogram, durationMs);
    const truth = all.toSorted((a, b) => a - b)[Math.ceil(quantile * all.length) - 1];
    const bucketOf = (durationMs) => BUCKET_BOUNDS_MS.findIndex((bound) => durationMs <= bound);
    expect(bucketOf(quantileMs(histogram, quantile))).toBe(bucketOf(truth));
  };
  fc.assert(fc.property(durations, fc.constantFrom(0.5, 0.99), check), SEEDED);
});
