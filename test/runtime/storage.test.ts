import { createHash } from 'node:crypto';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { McapIndexedReader } from '@mcap/core';
import { openModel, openResource, readTrace, saveModel } from '../../aif/index.js';
import { FileStore } from '../../aif/storage/file-store.js';
import { loadZstd } from '../../aif/storage/trace/trace-format.js';
import { folderWith } from '../support/files.js';
import {
  BUSES,
  input,
  link,
  output,
  range,
  runToEnd,
  watchRun,
  writeWorkflow,
} from '../support/workflows.js';

const reporter = (code, fields = {}) =>
  writeWorkflow({
    Ports: [output('Out', 'string')],
    links: [link('A.Out', '.Out')],
    ...fields,
    aims: {
      A: { Ports: [output('Out', 'string'), input('Go', 'int32', { IsOptional: true })], code, ...fields.A },
    },
    A: undefined,
  });

async function messagesOf(path, options) {
  const messages = [];
  for await (const message of readTrace(path, options)) messages.push(message);
  return messages;
}

describe.each(BUSES)('on the %s bus', (bus) => {
  test("an AIM's values outlive the run", async () => {
    const file = reporter(`const runs = Number(Buffer.from((await aim.storage.get('runs')) ?? '0')) + 1;
      await aim.storage.put('runs', String(runs));
      const seen = JSON.stringify([runs, await aim.storage.list(), await aim.storage.shared.list()]);
      return { start() { aim.send('Out', seen); aim.finish(); } };`);
    const home = folderWith();
    await runToEnd(file, { bus, home });
    expect((await runToEnd(file, { bus, home })).outputs).toEqual(['[2,["runs"],[]]']);
  });

  test('Access serves a large file, only what was named, and refuses one that has changed', async () => {
    const big = Buffer.from(range(3_000_000).map((n) => n % 251));
    const file = reporter(
      `const data = aim.access.open('data');
      const { createHash } = await import('node:crypto');
      const attempt = (path) => data.read(path).then((bytes) => createHash('sha256').update(bytes).digest('hex'), (error) => error.message);
      aim.on('Go', async () => { for (const path of ['deep/big.bin', '../workflow.json', 'note.txt']) aim.send('Out', await attempt(path)); });`,
      {
        Ports: [input('Go'), output('Out', 'string')],
        links: [link('.Go', 'A.Go'), link('A.Out', '.Out')],
        files: { 'data/deep/big.bin': big, 'data/note.txt': 'old' },
        A: { Parameters: [{ Name: 'data', Type: 'resource' }], sub: { Parameters: { data: 'data' } } },
      },
    );
    const { run, outputs, until } = watchRun(file, { bus });
    await run.start();
    writeFileSync(join(dirname(file), 'data/note.txt'), 'new');
    await run.write('Go', 1);
    await until(() => outputs.length === 3);
    expect(outputs).toEqual([
      createHash('sha256').update(big).digest('hex'),
      expect.stringContaining('data: has no file "../workflow.json"'),
      'data/note.txt: has changed since the run started. Start the run again.',
    ]);
  });
});

describe('a trace', () => {
  const path = join(folderWith(), 'new', 'run.mcap');
  beforeAll(async () => {
    const A = {
      Types: [{ Name: 'Note', Type: { type: 'object' } }],
      Ports: [output('Noise', 'float64[]', { IsKeyed: true }), output('Note', 'Note')],
      code: `aim.clock.every(5, (n) => n < 400
        ? aim.send('Noise', Float64Array.from({ length: 1000 }, (_, i) => (i ? Math.random() : n)), 'k/' + (n % 2))
        : (aim.send('Note', { done: true }), aim.finish()));`,
    };
    await runToEnd(writeWorkflow({ aims: { A } }), {
      bus: BUSES.at(-1),
      record: path,
      set: { clock: 'stepped' },
    });
  });

  test('holds every message, linked or not, with its key, number and time', async () => {
    const messages = await messagesOf(path);
    const noise = messages
      .slice(0, 400)
      .map(({ channel, sequence, timeMs, value }) => [channel.key, sequence, timeMs, value[0]]);
    expect(noise).toEqual(range(400).map((n) => [`k/${n % 2}`, n + 1, 5 * n + 5, n]));
    expect(messages.slice(400)).toMatchObject([
      { channel: { aim: 'A', port: 'Note', typeName: 'Note' }, value: { done: true } },
    ]);
  });

  test("opens in MCAP's own indexed reader", async () => {
    const bytes = readFileSync(path);
    const readable = {
      size: async () => BigInt(bytes.length),
      read: async (at, size) => bytes.subarray(Number(at), Number(at + size)),
    };
    const reader = await McapIndexedReader.Initialize({
      readable,
      decompressHandlers: { zstd: (await loadZstd()).decompress },
    });
    const notes = [];
    for await (const { data } of reader.readMessages({ topics: ['A.Note'] }))
      notes.push(Buffer.from(data).toString());
    expect([reader.statistics.messageCount, notes]).toEqual([401n, ['{"done":true}']]);
  });

  test('that is cut off opens up to its last whole chunk, and damage is named', async () => {
    const bytes = readFileSync(path);
    const folder = folderWith({
      cut: bytes.subarray(0, bytes.length / 2),
      bad: Buffer.from(bytes).fill(7, 5000, 5100),
      text: 'hello, world',
    });
    let isCutOff = false;
    const values = (await messagesOf(join(folder, 'cut'), { onCutOff: () => (isCutOff = true) })).map(
      ({ value }) => value[0],
    );
    expect(isCutOff).toBe(true);
    expect(values.length).toBeGreaterThan(100);
    expect(values).toEqual(range(values.length));
    await expect(messagesOf(join(folder, 'cut'))).rejects.toThrow('is cut off');
    await expect(messagesOf(join(folder, 'bad'))).rejects.toThrow('is damaged');
    await expect(messagesOf(join(folder, 'text'))).rejects.toThrow('is not a trace');
    await expect(messagesOf(join(folder, 'none'))).rejects.toThrow('no such file');
  });
});

describe('a model folder', () => {
  const read = async (path) =>
    Buffer.from(await (await openModel(await openResource(path))).read('w')).toString();

  test('names versions by hash, keeps the old ones, and serves the newest', async () => {
    const folder = join(folderWith(), 'model');
    const [first, second] = [await saveModel(folder, { w: 'one' }), await saveModel(folder, { w: 'two' })];
    expect([await read(folder), await read(join(folder, first))]).toEqual(['two', 'one']);
    expect(await saveModel(folder, { w: 'one' })).toBe(first);
    expect([await read(folder), readdirSync(folder).sort()]).toEqual([
      'one',
      [first, second, 'index.json'].sort(),
    ]);
  });

  test('is left as it was by a save that fails', async () => {
    const folder = folderWith();
    const version = await saveModel(folder, { w: 'good' });
    await expect(saveModel(folder, { w: 'half', 'w/impossible': 'x' })).rejects.toThrow(
      'cannot save the model',
    );
    expect([await read(folder), readdirSync(folder).sort()]).toEqual([
      'good',
      [version, 'index.json'].sort(),
    ]);
  });

  test('is refused if it was changed, is of a later format, or is none', async () => {
    const folder = folderWith();
    writeFileSync(join(folder, await saveModel(folder, { w: 'good' }), 'w'), 'evil');
    await expect(read(folder)).rejects.toThrow('have been changed');
    await expect(
      read(folderWith({ 'index.json': { format: 'aif-model', version: 2, current: '', versions: [] } })),
    ).rejects.toThrow('Upgrade aif');
    await expect(read(folderWith())).rejects.toThrow('is not a model folder');
  });
});

test('a storage key stays text, and calls keep their order', async () => {
  const home = folderWith();
  const store = new FileStore(home, '../workflow', '../../aim');
  const keys = ['../../escape', 'Key', 'key', 'é/ü'];
  await Promise.all([
    ...keys.map((key) => store.put(key, key)),
    store.put('gone', 'x'),
    store.delete('gone'),
  ]);
  expect([await store.list(), await store.list('k'), await store.get('gone'), readdirSync(home)]).toEqual([
    keys,
    ['key'],
    undefined,
    ['storage'],
  ]);
  await expect(store.put('k'.repeat(121), '')).rejects.toThrow('1 to 120 bytes');
});
