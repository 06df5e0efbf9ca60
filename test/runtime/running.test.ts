import { connect } from '@nats-io/transport-node';
import { faultyBroker } from '../support/faulty-broker.js';
import {
  BUSES,
  describeWithBroker,
  input,
  link,
  output,
  range,
  runToEnd,
  watchRun,
  writeWorkflow,
} from '../support/workflows.js';

const counter = (count, more = '') => ({
  Ports: [output('Out')],
  code: `return { async start() { for (let n = 0; n < ${count}; n++) { aim.send('Out', n); await aim.writable('Out'); } ${more} aim.finish(); } };`,
});
const relay = (expression = 'n', port = {}) => ({
  Ports: [input('In', 'int32', port), output('Out')],
  code: `aim.on('In', (n) => aim.send('Out', ${expression}));`,
});
const chain = (aims) => {
  const names = Object.keys(aims);
  const links = names.map((name, at) => link(`${name}.Out`, names[at + 1] ? `${names[at + 1]}.In` : '.Out'));
  return writeWorkflow({ aims, links, Ports: [output('Out')] });
};
const stepped = { clock: 'stepped' };

describe.each(BUSES)('on the %s bus', (bus) => {
  test('fan-out and fan-in lose nothing, from the first message on', async () => {
    // One reader gets ready only after some turns of its event loop and a round trip to Storage.
    const slow = { ...relay('-1 - n'), code: `await aim.storage.list(); ${relay('-1 - n').code}` };
    const links = ['A', 'B'].flatMap((name) => [
      link('Source.Out', `${name}.In`),
      link(`${name}.Out`, '.Out'),
    ]);
    const file = writeWorkflow({
      aims: { Source: counter(2000), A: relay(), B: slow },
      links,
      Ports: [output('Out')],
    });
    const { result, outputs, infos } = await runToEnd(file, { bus });
    expect(result).toMatchObject({
      status: 'completed',
      bus,
      aims: Array(3).fill({ dropped: 0, restarts: 0 }),
    });
    expect(outputs.filter((n) => n >= 0)).toEqual(range(2000));
    expect(outputs.filter((n) => n < 0)).toEqual(range(2000).map((n) => -1 - n));
    expect(infos.filter(({ sender }) => sender === 'B').map(({ sequence }) => sequence)).toEqual(
      range(2000, 1),
    );
    expect(new Set(result.aims.map(({ pid }) => pid)).size).toBe(bus === 'nats' ? 3 : 1);
  });

  test('Block keeps a producer within the depth of a slow reader', async () => {
    const Source = {
      Ports: [output('Out')],
      code: `return { async start() { for (let n = 0; n < 40; n++) { await aim.storage.shared.put('sent', String(n)); aim.send('Out', n); await aim.writable('Out'); } aim.finish(); } };`,
    };
    const Slow = {
      ...relay('', { Depth: 4 }),
      code: `aim.on('In', async (n) => { for (let i = 0; i < 3; i++) await aim.storage.shared.put('work', 'x'); aim.send('Out', Number(Buffer.from(await aim.storage.shared.get('sent'))) - n); });`,
    };
    const { outputs: leads } = await runToEnd(chain({ Source, Slow }), { bus });
    expect(leads).toHaveLength(40);
    expect(Math.max(...leads)).toBe(4);
  });

  test('a Drop input counts what it drops', async () => {
    const Slow = {
      ...relay('', { Depth: 3, Overflow: 'DropOldest' }),
      code: `aim.on('In', async (n) => { await aim.storage.list(); aim.send('Out', n); });`,
    };
    const { result, outputs } = await runToEnd(chain({ Source: counter(500), Slow }), { bus });
    expect(outputs.slice(-3)).toEqual([497, 498, 499]);
    expect(outputs.length).toBeLessThan(500);
    expect(result.aims[1].dropped).toBe(500 - outputs.length);
  });

  test('a cycle runs until nothing is in flight', async () => {
    const file = writeWorkflow({
      Ports: [input('In'), output('Out')],
      aims: {
        A: {
          Ports: [input('In'), output('Out'), output('Done')],
          code: `aim.on('In', (n) => aim.send(n < 300 ? 'Out' : 'Done', n));`,
        },
        B: relay('n + 1'),
      },
      links: [
        link('.In', 'A.In'),
        link('A.Out', 'B.In', { InFlight: 2 }),
        link('B.Out', 'A.In'),
        link('A.Done', '.Out'),
      ],
    });
    const { run, outputs } = watchRun(file, { bus });
    await run.start();
    await Promise.all([run.write('In', 0), run.write('In', 400)]);
    await expect(run.write('In', 'x')).rejects.toThrow('cannot send on In: message: expected a whole number');
    run.endInput();
    expect([(await run.result).status, outputs]).toEqual(['completed', [400, 300]]);
  });

  test('the stepped clock waits for every message, and a day passes at once', async () => {
    const file = writeWorkflow({
      Ports: [output('Out', 'string')],
      aims: {
        Hourly: {
          Ports: [output('Ping'), input('Pong'), output('Out', 'string')],
          code: `let pongs = 0;
            aim.on('Pong', () => { pongs++; });
            const timer = aim.clock.every(3_600_000, (index) => {
              aim.send('Out', aim.clock.nowMs() / 3_600_000 + ':' + pongs);
              aim.send('Ping', index);
              if (index === 23) timer.cancel();
            });`,
        },
        Slow: {
          ...relay(),
          code: `aim.on('In', async (n) => { await aim.storage.list(); aim.clock.after(0, () => aim.send('Out', n)); });`,
        },
      },
      links: [
        link('Hourly.Ping', 'Slow.In', { InFlight: 1 }),
        link('Slow.Out', 'Hourly.Pong'),
        link('Hourly.Out', '.Out'),
      ],
    });
    const { result, outputs } = await runToEnd(file, { bus, set: stepped });
    expect([result.status, outputs]).toEqual(['completed', range(24).map((n) => `${n + 1}:${n}`)]);
  });

  test('a timer always fires before a message of the same instant', async () => {
    const Source = {
      Ports: [output('Out')],
      code: `aim.clock.every(10, (n) => (n < 200 ? aim.send('Out', n) : aim.finish()));`,
    };
    const Reader = {
      ...relay(),
      code: `let fired = -1; aim.clock.every(10, (n) => { fired = n; }); aim.on('In', (n) => aim.send('Out', fired - n));`,
    };
    expect((await runToEnd(chain({ Source, Reader }), { bus, set: stepped })).outputs).toEqual(
      Array(200).fill(0),
    );
  });

  test('replicas pick key prefixes, and change them while running', async () => {
    const keyed = { IsKeyed: true };
    const file = writeWorkflow({
      Ports: [output('Out', 'string')],
      Parameters: [{ Name: 'readers', Type: 'integer', Default: 1 }],
      aims: {
        Source: {
          Ports: [output('Out', 'int32', keyed)],
          code: `for (const at of [10, 30]) aim.clock.at(at, () => { for (const key of ['0', '0/a b', '1/*', '10', '2/>']) aim.send('Out', at, key); });`,
        },
        Reader: {
          Ports: [input('In', 'int32', keyed), output('Out', 'string')],
          sub: { Replicas: '${readers}' },
          code: `await aim.select('In', [String(aim.replica.index)]);
            aim.clock.at(20, () => aim.select('In', aim.replica.index === 0 ? ['2', '2/>'] : []));
            aim.on('In', (at, { key }) => aim.send('Out', aim.name + ' ' + at + ' ' + key));`,
        },
      },
      links: [link('Source.Out', 'Reader.In'), link('Reader.Out', '.Out')],
    });
    const { result, outputs } = await runToEnd(file, { bus, set: { ...stepped, readers: 2 } });
    expect(outputs.sort()).toEqual([
      'Reader[0] 10 0',
      'Reader[0] 10 0/a b',
      'Reader[0] 30 2/>',
      'Reader[1] 10 1/*',
    ]);
    expect(result.aims.map(({ dropped }) => dropped)).toEqual([0, 0, 0]);
  });

  test("a message over the broker's limit arrives whole, and one over ours is refused by port", async () => {
    const big = (bytes) => ({
      Ports: [output('Out', 'uint8[]')],
      code: `return { start() { aim.send('Out', new Uint8Array(${bytes}).fill(3)); aim.finish(); } };`,
    });
    const Sum = {
      Ports: [input('In', 'uint8[]'), output('Out')],
      code: `aim.on('In', (bytes) => aim.send('Out', bytes.reduce((a, b) => a + b, 0)));`,
    };
    expect((await runToEnd(chain({ Big: big(5e6), Sum }), { bus })).outputs).toEqual([15e6]);
    const { result } = await runToEnd(chain({ Big: big(4e7), Sum }), { bus });
    expect(result.error.message).toBe(
      'Big failed: cannot send on Out: the message takes 40000004 bytes, and the limit is 33554432',
    );
  });

  test('no timer fires after finish, even one that is overdue', async () => {
    const Source = {
      Ports: [output('Out')],
      code: `aim.clock.every(0.01, () => { aim.send('Out', 1); aim.finish(); });`,
    };
    expect((await runToEnd(chain({ Source }), { bus })).outputs).toEqual([1]);
  });

  test('the stop hook may still send', async () => {
    const Total = {
      ...relay(),
      code: `let sum = 0; aim.on('In', (n) => { sum += n; }); return { stop: () => aim.send('Out', sum) };`,
    };
    expect((await runToEnd(chain({ Source: counter(101), Total }), { bus })).result.outputs).toEqual({
      Out: 5050,
    });
  });
});

test('a message older than MaxAge is dropped and counted', async () => {
  const Source = {
    Ports: [output('Out')],
    code: `return { start() { aim.send('Out', 1); aim.send('Out', 2); aim.finish(); } };`,
  };
  // The first handler lasts until the second message is too old.
  const Slow = {
    ...relay('', { MaxAge: 1000 }),
    code: `aim.on('In', async (n, { timeMs }) => { while (aim.clock.nowMs() < timeMs + 1100) await aim.storage.list(); aim.send('Out', n); });`,
  };
  const { result, outputs } = await runToEnd(chain({ Source, Slow }), { bus: 'inline' });
  expect(outputs).not.toContain(2);
  expect(result.aims[1].dropped).toBe(2 - outputs.length);
});

describeWithBroker('on a given NATS server', () => {
  test('links inside one worker skip the broker', async () => {
    const broker = await faultyBroker();
    const spy = await connect({ servers: broker.directUrl });
    const ports = new Set();
    spy.subscribe('aif.*.*.Out', { callback: (_, { subject }) => void ports.add(subject.split('.')[2]) });
    await spy.flush();
    const file = chain({ A: counter(50), B: relay(), C: relay() });
    const { result, outputs } = await runToEnd(file, { bus: broker.url, place: { A: 'pair', B: 'pair' } });
    await spy.drain();
    expect([outputs, [...ports].sort()]).toEqual([range(50), ['B', 'C']]);
    const [pidOfA, pidOfB, pidOfC] = result.aims.map(({ pid }) => pid);
    expect(pidOfB).toBe(pidOfA);
    expect(pidOfC).not.toBe(pidOfA);
  });

  test.each(['realtime', 'stepped'])(
    'nothing is lost or repeated when connections are cut, on the %s clock',
    async (clock) => {
      const broker = await faultyBroker();
      const file = chain({ Source: counter(6000), Relay: relay() });
      const { run, outputs, until } = watchRun(file, { bus: broker.url, set: { clock } });
      await run.start();
      for (const count of [1, 1500, 3000]) {
        await until(() => outputs.length >= count);
        broker.cutAfter(5000);
      }
      expect([(await run.result).status, outputs]).toEqual(['completed', range(6000)]);
      expect(broker.cuts()).toBe(3);
    },
  );
});
