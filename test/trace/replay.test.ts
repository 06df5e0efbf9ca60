import { readdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { replayTrace } from '../../aif/index.js';
import { folderWith } from '../support/files.js';
import { aif } from '../support/processes.js';
import { useFreshStore } from '../support/store.js';
import { BUSES, input, link, output, runToEnd, writeWorkflow } from '../support/workflows.js';

useFreshStore();

const moduleOf = (code) => `export default { sdkVersion: 1, async setup(aim) {${code}} };`;
const implementation = (code) => join(folderWith({ 'aim.mjs': moduleOf(code) }), 'aim.mjs');
const replay = (trace, options) => replayTrace(trace, { bus: 'inline', ...options });

async function record(workflow, { set, ...options } = {}) {
  const trace = join(folderWith(), 'run.mcap');
  const { result } = await runToEnd(workflow, {
    bus: 'inline',
    record: trace,
    set: { clock: 'stepped', ...set },
    ...options,
  });
  expect(result.error).toBeUndefined();
  return trace;
}

const counter = (count, periodMs = '10 / 3') =>
  `const timer = aim.clock.every(${periodMs}, (n) => { aim.send('Out', n); if (n === ${count - 1}) timer.cancel(); });`;
const POINT = '{int32 n; float64[] at}';
const MAP_PORTS = [input('In'), output('Out', POINT)];
const mapping = (body) =>
  `aim.on('In', (n) => { const send = (x = n) => aim.send('Out', { n, at: [0, x] }); ${body} });`;
const pipeline = (Map = {}, fields = {}) =>
  writeWorkflow({
    aims: {
      Count: { Ports: [output('Out')], code: counter(10) },
      Map: { Ports: MAP_PORTS, code: mapping('send();'), ...Map },
    },
    Ports: [output('Out', POINT)],
    links: [link('Count.Out', 'Map.In'), link('Map.Out', '.Out')],
    ...fields,
  });

describe('a swapped AIM', () => {
  let trace;
  beforeAll(async () => void (trace = await record(pipeline())));
  const swapped = (body, options) =>
    replay(trace, { swap: { Map: implementation(mapping(body)) }, ...options });

  test('runs alone, and agrees if it sends the same', async () => {
    expect(await swapped('send(n + 0);')).toEqual({
      status: 'agrees',
      aims: ['Map'],
      fed: 10,
      agreed: 10,
      cutOff: false,
      notes: [],
    });
  });

  test('is reported at its first wrong value, unless that is within the tolerance', async () => {
    const drift = 'send(n < 5 ? n : n + 0.25);';
    const place = { aim: 'Map', port: 'Out', key: '', sequence: 6, timeMs: expect.closeTo(20) };
    expect(await swapped(drift)).toMatchObject({
      status: 'differs',
      agreed: 5,
      difference: { kind: 'different', ...place, path: '.at[1]', expected: '5', actual: '5.25' },
    });
    expect((await swapped(drift, { tolerance: 0.25 })).status).toBe('agrees');
  });

  test.each([
    ['if (n !== 3) send();', { kind: 'missing', sequence: 4, actual: 'nothing' }],
    ['if (n < 9) send();', { kind: 'missing', sequence: 10 }],
    ['send(); if (n === 2) aim.finish();', { kind: 'missing', sequence: 4 }],
    ['send(); if (n === 3) send();', { kind: 'extra', sequence: 5, expected: 'nothing' }],
    ['send(); if (n === 9) send();', { kind: 'extra', sequence: 11 }],
  ])('that does `%s` has %j', async (body, difference) => {
    expect((await swapped(body)).difference).toMatchObject(difference);
  });

  test('that throws fails the replay, by name', async () => {
    const result = await swapped("if (n === 4) throw new Error('boom'); send();");
    expect(result).toMatchObject({ status: 'failed', agreed: 4, error: expect.stringMatching(/Map.*boom/) });
  });

  test('that is a composite is compared with the port that it replaces', async () => {
    const inner = (body) =>
      writeWorkflow({
        Ports: MAP_PORTS,
        aims: {
          Pass: { Ports: [input('In'), output('Out')], code: "aim.on('In', (n) => aim.send('Out', n));" },
          Last: { Ports: MAP_PORTS, code: mapping(body) },
        },
        links: [link('.In', 'Pass.In'), link('Pass.Out', 'Last.In'), link('Last.Out', '.Out')],
      });
    const { agreed, difference } = await replay(trace, { swap: { Map: inner('send(n === 7 ? 0 : n);') } });
    expect([agreed, difference.aim, difference.sequence]).toEqual([7, 'Map/Last', 8]);
  });

  test('cannot touch the Storage of the live workflow', async () => {
    const code = `await aim.storage.put('k', 'v'); await aim.storage.shared.put('k', 'v'); ${mapping('send();')}`;
    expect((await replay(trace, { swap: { Map: implementation(code) } })).status).toBe('agrees');
    expect(readdirSync(process.env.AIF_HOME)).not.toContain('storage');
  });

  test('makes the command exit with 1, and name the message', async () => {
    const swap = `Map=${implementation(mapping('send(-n);'))}`;
    const { status, stdout } = await aif(['replay', trace, '--bus', 'inline', '--swap', swap]);
    expect([status, stdout]).toEqual([
      1,
      expect.stringContaining('Message 2 of Map.Out, at 6.667 ms, differs at .at[1]'),
    ]);
  });

  test('needs a trace that has its ports', async () => {
    await expect(replay(trace, { only: ['Mop'] })).rejects.toThrow('Did you mean "Map"?');
    await expect(replay(trace, { workflow: 'hello' })).rejects.toThrow('holds no message to or from Upper');
  });
});

test('the command counts one message in the singular', async () => {
  const workflow = writeWorkflow({
    aims: {
      Count: { Ports: [output('Out')], code: counter(1) },
      Map: { Ports: MAP_PORTS, code: mapping('send();') },
    },
    links: [link('Count.Out', 'Map.In')],
  });
  const { stdout } = await aif(['replay', await record(workflow), '--bus', 'inline', '--only', 'Map']);
  expect(stdout).toBe('Replayed Map: 1 message fed, 1 agreed, no difference.\n');
});

describe.each(BUSES)('recorded on the %s bus', (bus) => {
  test('an AIM whose answers depend on order, time and timers of no delay repeats', async () => {
    const burst = `aim.clock.every(10 / 3, (n) => { for (let i = 0; i < 20; i++) aim.send('Out', i, 'k/' + i); if (n === 20) aim.finish(); });`;
    const keyed = { IsKeyed: true };
    const Merge = {
      Ports: [input('In', 'int32', keyed), output('Out', 'string')],
      code: `let [seen, quiet] = [0, 0];
        aim.clock.every(5, () => (seen += 1000));
        aim.on('In', (n, { sender, key, timeMs }) => {
          aim.send('Out', [seen++, quiet, sender, key, timeMs, aim.clock.nowMs()].join());
          if (n === 0) aim.clock.after(0, () => aim.clock.after(0, () => aim.send('Out', 'settled ' + quiet++)));
        });`,
    };
    const source = { Ports: [output('Out', 'int32', keyed)], code: burst };
    const workflow = writeWorkflow({
      aims: { A: source, B: source, Merge },
      links: [link('A.Out', 'Merge.In'), link('B.Out', 'Merge.In')],
    });
    const result = await replay(await record(workflow, { bus }), { only: ['Merge'], bus });
    expect(result.difference).toBeUndefined();
    expect(result.status).toBe('agrees');
    expect(result.agreed).toBeGreaterThan(800);
  });
});

test('more than a window of inputs at one instant, and all outputs at the stop, repeat', async () => {
  const workflow = writeWorkflow({
    aims: {
      Flood: {
        Ports: [output('Out')],
        code: "return { async start() { for (let n = 0; n < 1500; n++) { aim.send('Out', n); await aim.writable('Out'); } } };",
      },
      Reverse: {
        Ports: [input('In'), output('Out')],
        code: "const all = []; aim.on('In', (n) => void all.push(n)); return { stop: () => all.reverse().forEach((n) => aim.send('Out', n)) };",
      },
    },
    links: [link('Flood.Out', 'Reverse.In')],
  });
  const trace = await record(workflow);
  expect(await replay(trace, { only: ['Reverse'] })).toMatchObject({
    status: 'agrees',
    fed: 1500,
    agreed: 1500,
  });
  expect(await replay(trace)).toMatchObject({ status: 'agrees', fed: 0, agreed: 3000 });
});

test('the recorded swap and settings are used again, and a changed resource is pointed out', async () => {
  const data = join(folderWith({ 'shift.txt': '1' }), 'shift.txt');
  const parameter = { Name: 'data', Type: 'resource' };
  const workflow = pipeline(
    { Parameters: [parameter], sub: { Parameters: { data: '${data}' } } },
    { Parameters: [parameter] },
  );
  const shifted = implementation(
    `const shift = +Buffer.from(await aim.access.open('data').read()); ${mapping('send(n + shift);')}`,
  );
  const trace = await record(workflow, { set: { data }, swap: { Map: shifted } });
  expect(await replay(trace)).toMatchObject({ status: 'agrees', agreed: 20, notes: [] });
  writeFileSync(data, '2');
  expect(await replay(trace)).toMatchObject({
    status: 'differs',
    notes: [expect.stringContaining('"data"')],
  });
  const unset = await replay(trace, { set: { data: '' }, only: ['Map'] });
  expect(unset.notes).toEqual([expect.stringContaining('now unset')]);
  rmSync(dirname(shifted), { recursive: true });
  await expect(replay(trace)).rejects.toThrow('--workflow, --set and --swap overrule them');
  expect((await replay(trace, { swap: { Map: implementation(mapping('send(n + 1);')) } })).status).toBe(
    'agrees',
  );
});

test('drops in the recorded run, and timers in real time, are given as reasons not to repeat', async () => {
  const workflow = writeWorkflow({
    aims: {
      Burst: {
        Ports: [output('Out')],
        code: "return { start() { for (const n of [1, 2, 3]) aim.send('Out', n); aim.finish(); } };",
      },
      Slow: {
        Ports: [input('In', 'int32', { Depth: 1, Overflow: 'DropOldest' }), output('Out')],
        code: "aim.on('In', async (n) => { await aim.storage.list(); aim.send('Out', n); });",
      },
    },
    links: [link('Burst.Out', 'Slow.In')],
  });
  const { status, notes } = await replay(await record(workflow, { set: { clock: 'realtime' } }), {
    only: ['Slow'],
  });
  expect([status, notes]).toEqual([
    'differs',
    [expect.stringMatching(/^Slow dropped \d/), expect.stringContaining('real time')],
  ]);
});
