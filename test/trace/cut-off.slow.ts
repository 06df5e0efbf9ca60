import { spawnSync } from 'node:child_process';
import { readFileSync, watch, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { compileCodec, parseType, readTrace, replayTrace, traceInfo } from '../../aif/index.js';
import { packagePath } from '../../aif/platform/paths.js';
import { readRecords } from '../../aif/storage/trace/mcap-records.js';
import { TraceWriter } from '../../aif/storage/trace/trace-writer.js';
import { folderWith, SEEDED } from '../support/files.js';
import { aif, startAif } from '../support/processes.js';
import { output, range, writeWorkflow } from '../support/workflows.js';

async function read(path) {
  const values = [];
  let isCutOff = false;
  for await (const { value } of readTrace(path, { onCutOff: () => (isCutOff = true) })) values.push(value);
  return { isCutOff, values };
}

describe('a trace of several chunks', () => {
  const folder = folderWith();
  const cut = join(folder, 'cut.mcap');
  let bytes;
  /** Where each chunk ends, and how many messages lie before that. */
  const chunkEnds = [];

  beforeAll(async () => {
    const path = join(folder, 'whole.mcap');
    const port = { name: 'Out', type: parseType('int32'), typeName: 'int32', isKeyed: false };
    const writer = await TraceWriter.create(path, { name: 'W', clock: 'stepped', params: {} });
    for (const n of range(9)) {
      const info = { sender: 'A', key: '', sequence: n + 1, timeMs: n / 3, step: n };
      await writer.write(port, info, compileCodec(port.type).encode(n));
      if (n % 3 === 2) await writer.flush(Infinity);
    }
    await writer.close();
    bytes = readFileSync(path);
    let count = 0;
    const counts = [];
    for await (const record of readRecords(path, () => {})) {
      if (record.type === 'Message') count++;
      if (record.type === 'MessageIndex') counts.push(count);
      if (record.type === 'ChunkIndex')
        chunkEnds.push([Number(record.chunkStartOffset + record.chunkLength), counts.shift()]);
    }
  });

  const valuesWithin = (length) => range(chunkEnds.findLast(([end]) => end <= length)?.[1] ?? 0);

  test('cut at any byte opens up to its last whole chunk, and says so', async () => {
    expect(chunkEnds.length).toBeGreaterThanOrEqual(3);
    for (const length of range(bytes.length - 1, 1)) {
      writeFileSync(cut, bytes.subarray(0, length));
      expect([length, await read(cut)]).toEqual([length, { isCutOff: true, values: valuesWithin(length) }]);
    }
  });

  test('opens the same with a tail of zeros in place of what was lost', () =>
    fc.assert(
      fc.asyncProperty(fc.integer({ min: 1, max: bytes.length - 1 }), fc.nat(5000), async (length, zeros) => {
        const file = Buffer.concat([bytes.subarray(0, length), Buffer.alloc(zeros)]);
        writeFileSync(cut, file);
        const firstDifference = bytes.findIndex((byte, at) => byte !== file[at]);
        expect(await read(cut)).toEqual({ isCutOff: true, values: valuesWithin(firstDifference) });
      }),
      SEEDED,
    ));

  test('is whole with zeros after its end, and damaged if a length points past that', async () => {
    writeFileSync(cut, Buffer.concat([bytes, Buffer.alloc(3_000_000)]));
    expect(await read(cut)).toEqual({ isCutOff: false, values: range(9) });
    writeFileSync(cut, Buffer.from(bytes).fill(1, chunkEnds[0][0] + 3, chunkEnds[0][0] + 4));
    await expect(read(cut)).rejects.toThrow('is damaged');
  });

  test('cut inside its header has nothing to tell or to replay, and an empty file is named', async () => {
    writeFileSync(cut, bytes.subarray(0, 20));
    expect(await traceInfo(cut)).toMatchObject({ workflow: null, messages: 0, cutOff: true });
    await expect(replayTrace(cut)).rejects.toThrow('is cut off before its first whole chunk');
    writeFileSync(cut, '');
    await expect(traceInfo(cut)).rejects.toThrow('is empty');
  });
});

test('a run that falls silent and is then killed leaves its messages, for info, export and replay', async () => {
  const folder = folderWith();
  const trace = join(folder, 'run.mcap');
  const { child, ended } = startAif(['run', 'hello', '--bus', 'inline', '--record', trace]);
  await new Promise((resolve) => {
    const watcher = watch(folder, async () => {
      const { messages } = await traceInfo(trace).catch(() => ({ messages: 0 }));
      if (messages === 4) resolve(watcher.close());
    });
    child.stdin.write('one\ntwo\n');
  });
  child.kill('SIGKILL');
  await ended;
  expect((await aif(['trace', 'info', trace])).stdout).toContain('cut off');
  const { status, stdout, stderr } = await aif(['trace', 'export', trace, '--port', 'Upper']);
  const lines = stdout.trim().split('\n');
  expect([status, lines.map((line) => JSON.parse(line).message)]).toEqual([0, ['ONE', 'TWO']]);
  expect(stderr).toContain('is cut off');
  const notes = [expect.stringContaining('is cut off')];
  expect(await replayTrace(trace, { bus: 'inline' })).toMatchObject({ status: 'agrees', agreed: 2, notes });
});

test('a write that fails ends the run by name, and leaves the chunks before it', async () => {
  const code = `aim.clock.every(1, (n) => aim.send('Out', Float64Array.from({ length: 4000 }, (_, i) => (i ? Math.random() : n))));`;
  const workflow = writeWorkflow({ aims: { A: { Ports: [output('Out', 'float64[]')], code } } });
  const trace = join(folderWith(), 'run.mcap');
  const command = [
    process.execPath,
    packagePath('dist/bin/aif.js'),
    'run',
    workflow,
    '--bus',
    'inline',
    '--set',
    'clock=stepped',
    '--record',
    trace,
  ];
  const { status, stderr } = spawnSync('sh', ['-c', 'ulimit -f 5000 && exec "$@"', 'sh', ...command], {
    env: { ...process.env, AIF_HOME: folderWith() },
    encoding: 'utf8',
  });
  expect([status, stderr]).toEqual([1, expect.stringContaining('run.mcap: cannot write the trace')]);
  const { isCutOff, values } = await read(trace);
  expect(isCutOff).toBe(true);
  expect(values.length).toBeGreaterThan(30);
  expect(values.map(([n]) => n)).toEqual(range(values.length));
});
