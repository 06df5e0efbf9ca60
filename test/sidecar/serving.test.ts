import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { connect } from '@nats-io/transport-node';
import { pythonExecutable } from '../../aif/execution/stdio/start-program.js';
import { packagePath } from '../../aif/platform/paths.js';
import { folderWith } from '../support/files.js';
import { describeWithPython } from '../support/programs.js';
import { describeWithBroker, range, runToEnd } from '../support/workflows.js';
import {
  closedAfterTest,
  dial,
  LAYOUT,
  newBroker,
  readReply,
  row,
  startSidecar,
  textOf,
  tick,
} from './support.js';

const HELLO = { version: 1, type: 'hello' };
const SECRET = '0123456789abcdef';
const failureOf = async (set) =>
  (await runToEnd('spg-sidecar', { bus: 'inline', set: { port: 0, ...set } })).result.error;

test('it listens on loopback, batches what comes together, and ends with a summary after so many ticks', async () => {
  const { url, run } = await startSidecar({ ticks: 30 });
  expect(url).toMatch(/^ws:\/\/127\.0\.0\.1:\d+$/);
  const { ask } = await dial(url);
  expect(await ask(HELLO)).toMatchObject({ layout: LAYOUT, model: null });
  expect((await ask('nonsense')).code).toBe('invalid');
  for (const at of [1, 2, 3])
    await Promise.all(range(10).map((match) => ask(tick(`m${match}`, at, at < 3 ? [row('a', at)] : []))));
  const { status, outputs } = await run.result;
  expect([status, outputs.Summary]).toMatchObject([
    'completed',
    {
      ticks: 30,
      matches: 10,
      rows: 20,
      predictions: 10,
      refusals: 1,
      stateHash: expect.stringMatching(/^(?!0{16})[0-9a-f]{16}$/),
    },
  ]);
  expect(outputs.Summary.batches.maxSize).toBeGreaterThan(1);
});

test('with no layout it serves the built-in game, and on a stepped clock it ends at once', async () => {
  const { result, logged } = await runToEnd('spg-sidecar', {
    bus: 'inline',
    set: { port: 0, clock: 'stepped' },
  });
  expect([result.status, result.outputs.Summary.ticks, logged(/serving "arena"/)]).toEqual([
    'completed',
    0,
    true,
  ]);
});

test('it turns web pages away, and whoever lacks its token', async () => {
  const open = await startSidecar();
  const rebound = { origin: 'http://game.example:1', headers: { Host: 'game.example:1' } };
  for (const options of [
    { origin: 'https://game.example' },
    { origin: 'null' },
    { origin: 'http://127.0.0.1:1' },
    rebound,
  ])
    await expect(dial(open.url, options)).rejects.toThrow(/403/);
  await dial(open.url, { origin: open.url.replace('ws', 'http') });

  const { url } = await startSidecar({ tokenFile: join(folderWith({ token: `${SECRET}\r\n` }), 'token') });
  for (const headers of [{}, { Authorization: `Bearer ${SECRET}0` }])
    await expect(dial(url, { headers })).rejects.toThrow(/401/);
  const { ask } = await dial(url, { headers: { Authorization: `Bearer ${SECRET}` } });
  expect((await ask(HELLO)).type).toBe('hello');
});

test('a bad setting stops it at the start, with the remedy', async () => {
  const { port } = new URL((await startSidecar()).url);
  const files = folderWith({ short: 'abc', 'bad.json': { inputs: {}, state: {} } });
  for (const [set, message] of [
    [{ nats: 'nats://me:100%@127.0.0.1:1' }, /as %25/],
    [{ host: '0.0.0.0' }, /Set "tokenFile"/],
    [{ tokenFile: join(files, 'short') }, /a token is 16/],
    [{ port }, /the port is in use/],
    [{ nats: 'nonsense' }, /nats: is not a URL/],
    [{ layout: join(files, 'bad.json') }, /bad\.json: "tickRate" is missing/],
    [{ model: files }, /aif train/],
  ])
    expect(await failureOf(set)).toMatchObject({
      isInputError: true,
      message: expect.stringMatching(message),
    });
});

test('a request that is too large gets an error, and a far larger one costs only its own connection', async () => {
  const { url } = await startSidecar();
  const big = await dial(url);
  const other = await dial(url);
  expect(await big.ask(' '.repeat(2 ** 20 + 1))).toMatchObject({ code: 'limit' });
  big.socket.send(' '.repeat(5 * 2 ** 20));
  await once(big.socket, 'close');
  expect((await other.ask(HELLO)).type).toBe('hello');
});

test('a long burst is answered in order, and a client that never reads is cut off while others are served', async () => {
  const { url, logged } = await startSidecar();
  const stalled = await dial(url);
  const other = await dial(url);
  const replies = await Promise.all(range(2000).map((at) => other.ask(tick('burst', at))));
  expect(replies.map((reply) => reply.tick)).toEqual(range(2000));

  // A reply lists the unknown players that were asked for, so it is large and yet needs no prediction.
  const big = textOf(tick('big', 1, [], { want: range(1000).map((at) => 'x'.repeat(96) + at) }));
  expect((await stalled.ask(big)).unknown).toHaveLength(1000);
  stalled.socket.pause();
  for (let at = 0; !logged(/replies unread/); at++) {
    for (const request of Array(20).fill(big)) stalled.socket.send(request);
    expect((await other.ask(tick('small', at))).tick).toBe(at);
  }
  expect((await other.ask(HELLO)).type).toBe('hello');
});

describeWithPython('a server in Python', () => {
  test('gets its predictions with the standard library alone', async () => {
    const { url } = await startSidecar();
    const { stdout } = await promisify(execFile)(pythonExecutable(), [
      packagePath('test/sidecar/server.py'),
      new URL(url).port,
    ]);
    expect(JSON.parse(stdout)).toMatchObject([{ player: 'zoë', gap: 3, state: { x: 7.5 } }]);
  });
});

describeWithBroker('over NATS', () => {
  test('it takes rows with no reply subject, shares matches with WebSocket, and stops without the broker', async () => {
    const broker = await newBroker();
    const { url, run } = await startSidecar({ nats: broker.url, subject: 'game.twin' });
    const nats = await connect({ servers: broker.url, reconnect: false });
    closedAfterTest(() => nats.close());
    const ask = async (request) =>
      readReply((await nats.request('game.twin', textOf(request), { timeout: 60_000 })).string());
    for (const at of [1, 2]) nats.publish('game.twin', textOf(tick('m', at, [row('a', at)])));
    expect((await ask('')).code).toBe('invalid');
    expect((await ask(tick('m', 3))).predictions).toMatchObject([{ state: { x: 3 } }]);
    expect((await (await dial(url)).ask(tick('m', 4))).predictions).toMatchObject([{ state: { x: 4 } }]);
    await broker.child.kill();
    expect(await run.stop()).toMatchObject({ status: 'stopped', outputs: { Summary: { ticks: 4 } } });
  });
});
