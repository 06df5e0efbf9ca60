import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { create, toBinary } from '@bufbuild/protobuf';
import fc from 'fast-check';
import { ModelProtoSchema } from 'onnx-buf';
import Papa from 'papaparse';
import { packagePath } from '../../aif/platform/paths.js';
import { findPython } from '../../scripts/fetch-python.js';
import { csvLine } from '../../spg/recordings/csv/write-csv.js';
import { folderWith, SEEDED } from '../support/files.js';
import { aif } from '../support/processes.js';
import { hopGame } from '../support/synthetic-games.js';
import { base64Of, exact, RUNTIMES, startCsharp } from './csharp-support.js';

const FAR = 1e9;
const NAMES = ['stick', 'fire', 'x', 'move', 'y', 'health'];
const layout = {
  tickRate: 60,
  inputs: { stick: { kind: 'analogue' }, fire: { kind: 'digital' } },
  state: {
    x: { kind: 'position' },
    move: { kind: 'category' },
    y: { kind: 'position' },
    health: { kind: 'number' },
  },
};
const kinds = { ...layout.inputs, ...layout.state };
const METADATA = {
  format: 'aif-onnx',
  version: 1,
  model: 'made',
  layout,
  columns: NAMES.map((name) => ({
    name,
    ...kinds[name],
    ...(name === 'move' && { categories: ['1', '2.5', 'run', 'fi'] }),
  })),
  centre: [FAR, -FAR],
  windowRows: 12,
  nearestRows: 5,
  nearestWithinTicks: 6,
  maxSilenceTicks: 40,
  longestGapTicks: 20,
};

const floatsOf = (base64) => new Float32Array(Uint8Array.from(Buffer.from(base64, 'base64')).buffer);

/** One match, in order of tick. The players stand on a small grid, so that many are equally near. */
function madeMatch() {
  const orEmpty = (cell) => fc.option(cell, { nil: undefined, freq: 5 });
  const coordinate = (centre) => orEmpty(fc.integer({ min: -2, max: 2 }).map((at) => centre + 0.1 + at / 4));
  const row = fc.record({
    // Each limit is met exactly, and passed by one.
    interval: fc.oneof(
      { weight: 30, arbitrary: fc.integer({ min: 1, max: 3 }) },
      fc.constantFrom(6, 7, 40, 41, 90),
    ),
    stick: orEmpty(fc.integer({ min: -99, max: 99 }).map((at) => at / 99)),
    fire: orEmpty(fc.boolean()),
    x: coordinate(FAR),
    move: orEmpty(
      fc.constantFrom(
        1,
        true,
        '1.0',
        'TRUE',
        2.5,
        '25e-1',
        ' Run ',
        'Ｆｉ',
        'warp',
        'WARP',
        7,
        '07',
        false,
        '-0',
        'a,b',
        '9007199254740993',
        '9007199254740992',
      ),
    ),
    y: coordinate(-FAR),
    health: orEmpty(fc.nat(100)),
  });
  return ['9', '10', 'Zoe', 'ann', 'bob']
    .flatMap((player, at) => {
      let tick = -50;
      const rows = fc.sample(row, { seed: SEEDED.seed + at, numRuns: 300, unbiased: true });
      return rows.map(({ interval, ...cells }) => ({ player, tick: (tick += interval), cells }));
    })
    .sort((a, b) => a.tick - b.tick);
}

/** For each player, the tensors of all their rows, from the Python example. */
function pythonTensors(rows) {
  const lines = [
    ['player', 'tick', ...NAMES],
    ...rows.map(({ player, tick, cells }) => [player, tick, ...NAMES.map((name) => cells[name])]),
  ];
  const folder = folderWith({ 'm.csv': lines.map(csvLine).join('\n'), 'metadata.json': METADATA });
  const script = `import base64, json, pathlib, numpy, predict
windows = predict.Windows(json.load(open("metadata.json")), pathlib.Path("m.csv"))
print(json.dumps({key[1]: {name: base64.b64encode(tensor.tobytes()).decode()
    for name, tensor in windows.tensors(key, numpy.arange(len(rows))).items()} for key, rows in windows.rows.items()}))`;
  const env = { ...process.env, PYTHONPATH: packagePath('examples/onnx-python') };
  return JSON.parse(
    execFileSync(findPython(), ['-B', '-c', script], {
      cwd: folder,
      env,
      encoding: 'utf8',
      maxBuffer: 2 ** 26,
    }),
  );
}

const rows = madeMatch();
let expected;
beforeAll(() => (expected = pythonTensors(rows)));

describe.each(RUNTIMES)('under %s', (runtime) => {
  async function opened(options = {}) {
    const call = startCsharp(runtime);
    await call('window.open', { json: JSON.stringify(METADATA), capacity: 2, gapCount: 1, ...options });
    const add = (...added) => call('window.add', { rows: added });
    return { call, add, ask: (...asks) => call('window.inputs', { asks }) };
  }

  test("the tensors are Python's to the bit, at every row, while the others play on", async () => {
    const { add, ask } = await opened({ capacity: 1 });
    const seen = new Map();
    let withNearest = 0;
    // Each row is asked about as late as possible: before the player's next row, or at the longest silence.
    const due = new Map();
    async function check(player) {
      const { tick, index } = due.get(player);
      due.delete(player);
      const inputs = await ask({ player, tick: tick + 1 });
      for (const name of ['rows', 'nearest', 'origin']) {
        const actual = floatsOf(inputs[name].data);
        const wanted = floatsOf(expected[player][name]).subarray(
          index * actual.length,
          (index + 1) * actual.length,
        );
        expect([player, tick, name, actual.join()]).toEqual([player, tick, name, wanted.join()]);
      }
      if (!Number.isNaN(floatsOf(inputs.nearest.data)[0])) withNearest++;
    }
    for (const now of new Set(rows.map(({ tick }) => tick))) {
      const arrived = rows.filter(({ tick }) => tick === now);
      for (const [player, { tick }] of due)
        if (now - tick > METADATA.maxSilenceTicks || arrived.some((row) => row.player === player))
          await check(player);
      for (const { player, tick, cells } of arrived) {
        const [x, y] = [cells.x, cells.y].map((at) => at && exact(at));
        await add({ player, tick, cells: { ...cells, x, y } });
        seen.set(player, (seen.get(player) ?? 0) + 1);
        due.set(player, { tick, index: seen.get(player) - 1 });
      }
    }
    for (const player of due.keys()) await check(player);
    expect(withNearest).toBeGreaterThan(rows.length / 2);
    expect(withNearest).toBeLessThan(rows.length);
  });

  test('outputs become world positions and category values, even after the window has moved on', async () => {
    const { add, ask, call } = await opened({ gapCount: 2 });
    await add({ player: 'a', tick: 5, cells: { x: FAR + 0.125, y: -FAR, move: 'Warp' } });
    const inputs = await ask({ player: 'a', tick: 8, stepTicks: 4 });
    expect([inputs.rows.shape, inputs.nearest.shape, inputs.origin.shape]).toEqual([
      [2, 12, 7],
      [2, 5, 7],
      [2, 2],
    ]);
    expect([...floatsOf(inputs.gaps.data)]).toEqual([3, 7, 1, 1]);
    await add({ player: 'a', tick: 6, cells: { x: 0, y: 0 } });
    const padded = (length, ...values) => base64Of(Float32Array.from({ length }, (_, at) => values[at]));
    const outputs = {
      position: padded(8, 0.25, -0.5, 1, 2),
      radius: padded(4, 0.5, 1.5),
      columns: padded(24, 0.5, 1, 0.25, 2, -0.5, NaN, 0, 0, 1, 4, 2, 80),
    };
    expect(await call('window.outputs', outputs)).toEqual([
      {
        player: 'a',
        radius: 0.5,
        cells: { stick: 0.5, fire: 1, x: FAR + 0.375, move: 'run', y: -FAR - 0.5, health: null },
      },
      {
        player: 'a',
        radius: 1.5,
        cells: { stick: 0, fire: 0, x: FAR + 1.125, move: 'Warp', y: -FAR + 2, health: 80 },
      },
    ]);
  });

  test('a batch takes only players who are behind, and a window only rows that are new', async () => {
    const { add, ask, call } = await opened();
    const row = (player, tick) => ({ player, tick, cells: { x: 0, y: 0 } });
    const askAll = (tick) => ask(...['a', 'b', 'c', 'nobody'].map((player) => ({ player, tick })));
    expect(await add(row('a', 2), row('a', 2), row('a', 1), row('b', 2), row('c', 3))).toEqual([
      true,
      false,
      false,
      true,
      true,
    ]);
    expect((await askAll(3)).players).toEqual(['a', 'b']);
    await expect(askAll(4)).rejects.toThrow(/The batch is full/);
    await call('window.leave', { player: 'b' });
    const { players, nearest } = await askAll(3);
    expect([players, floatsOf(nearest.data).every(Number.isNaN)]).toEqual([['a'], true]);
    await call('window.newRound');
    expect(await add(row('a', 0))).toEqual([true]);
  });

  test('a frame allocates nothing', async () => {
    for (const move of ['Run', 7, 2.5]) {
      const { call } = await opened({ capacity: 8 });
      const [first, later] = await call('window.allocations', {
        cells: { stick: 0.5, fire: true, x: 1, y: 2, move },
      });
      expect([move, first > 0, later]).toEqual([move, true, 0]);
    }
  });

  test('it reads the metadata from an ONNX file or from JSON, and says what is wrong with any other', async () => {
    const call = startCsharp(runtime);
    const open = (source) => call('window.open', { capacity: 1, gapCount: 1, ...source });
    const file = (bytes) => ({ onnx: join(folderWith({ 'twin.onnx': bytes }), 'twin.onnx') });
    const onnx = (...metadataProps) =>
      toBinary(
        ModelProtoSchema,
        create(ModelProtoSchema, { irVersion: 7n, graph: { name: 'g'.repeat(999) }, metadataProps }),
      );
    const whole = onnx(
      { key: 'other', value: 'aif' },
      { key: 'aif', value: JSON.stringify({ ...METADATA, model: 'é' }) },
    );
    expect(await open(file(whole))).toBe('é');
    expect(await open({ json: `\ufeff${JSON.stringify({ metadata: METADATA }, null, 2)}\r\n` })).toBe('made');

    await expect(open(file(onnx()))).rejects.toThrow(/no entry "aif"/);
    for (const bytes of [whole.subarray(0, 500), whole.subarray(0, -1), readFileSync(packagePath('LICENSE'))])
      await expect(open(file(bytes))).rejects.toThrow(/FormatException: .* not a whole ONNX file/);
    const changed = (fields) => open({ json: JSON.stringify({ ...METADATA, ...fields }) });
    const state = Object.fromEntries(Object.entries(layout.state).reverse());
    expect(await changed({ layout: { ...layout, state } })).toBe('made');
    await expect(changed({ columns: METADATA.columns.slice(1) })).rejects.toThrow(/"columns" must list/);
    await expect(changed({ version: 2 })).rejects.toThrow(/version 2, and this package reads 1/);
    await expect(changed({ windowRows: -1 })).rejects.toThrow(/"windowRows" must be from 1/);
    await expect(changed({ centre: [0] })).rejects.toThrow(/"centre" must have a number for each/);
    await expect(open({ json: '{\n  "format" 1' })).rejects.toThrow(/line 2, column 12: expected a colon/);
  });
});

/** Runs an ONNX file with onnxruntime on a batch's inputs, and gives its outputs. */
function runOnnx(file, inputs) {
  const script = `import base64, json, sys, numpy, onnxruntime
session, given = onnxruntime.InferenceSession(sys.argv[1]), json.load(sys.stdin)
tensor = lambda each: numpy.frombuffer(base64.b64decode(each["data"]), "f4").reshape(each["shape"])
values = session.run(None, {each.name: tensor(given[each.name]) for each in session.get_inputs()})
print(json.dumps({each.name: base64.b64encode(value.tobytes()).decode()
    for each, value in zip(session.get_outputs(), values)}))`;
  const options = { input: JSON.stringify(inputs), encoding: 'utf8' };
  return JSON.parse(execFileSync(findPython(), ['-c', script, file], options));
}

test('with an exported file and a batch that is not full, it gives what aif predict prints', async () => {
  const model = packagePath('test/fixtures/released/v1/detector');
  const onnx = join(folderWith(), 'twin.onnx');
  expect(await aif(['export', model, '--out', onnx])).toMatchObject({ status: 0 });
  const game = hopGame({ matches: 1, ticks: 100, seed: 3 });
  const { stdout } = await aif([
    'predict',
    game.write(folderWith()),
    '--model',
    model,
    '--ahead',
    '3,9',
    '--all',
    '--radius',
  ]);
  const printed = Papa.parse(stdout, { header: true, dynamicTyping: true }).data.filter(
    ({ tick }) => tick === 99,
  );

  const call = startCsharp('Mono');
  await call('window.open', { onnx, capacity: 5, gapCount: 2 });
  const named = (cells) => Object.fromEntries(game.columns.map((name, at) => [name, cells[at]]));
  await call('window.add', { rows: game.rows.map((row) => ({ ...row, cells: named(row.cells) })) });
  const asks = ['p1', 'p2', 'p3'].map((player) => ({ player, tick: 102, stepTicks: 6 }));
  const outputs = runOnnx(onnx, await call('window.inputs', { asks }));
  const near = (value) => (typeof value === 'number' ? expect.closeTo(value, 2) : value);
  // aif predict leaves out the one column that is only context.
  expect(printed).toHaveLength(6);
  expect(await call('window.outputs', outputs)).toEqual(
    printed.map((line) => ({
      player: line.player,
      radius: near(line.radius),
      cells: named(game.columns.map((name) => near(line[name] ?? expect.any(String)))),
    })),
  );
});
