// What an ONNX file is given, what is made of its outputs, and which files are refused.
import fc from 'fast-check';
import { TensorProto_DataLocation, TensorProto_DataType } from 'onnx-buf';
import { openResource } from '../../../aif/access/pin.js';
import { InputError } from '../../../aif/sdk/index.js';
import { MatchTracks } from '../../../spg/twin/history/match-tracks.js';
import { readOnnxFile } from '../../../spg/twin/onnx/onnx-file.js';
import { openOnnx } from '../../../spg/twin/onnx/open-onnx.js';
import { gapsForEach } from '../../../spg/twin/scenes.js';
import { SceneWriter } from '../../../spg/twin/twin.js';
import { SEEDED } from '../../support/files.js';
import { range } from '../../support/workflows.js';
import { linearModel, onnxBytes, onnxFile } from './support.js';

const LAYOUT = {
  name: 'walk',
  tickRate: 60,
  inputs: { stick: { kind: 'analogue' } },
  state: {
    x: { kind: 'position' },
    y: { kind: 'position' },
    move: { kind: 'category', engine: 'behaviour' },
    score: { kind: 'number', engine: 'rules' },
  },
};
const NAMES = ['stick', 'x', 'y', 'move', 'score'];
const MOVES = ['run', 'fall', 'swim'];
const FAR = 1e9;
const ROWS = ['P', 64, 6];
const COLUMNS = { columns: ['P', 'G', 5] };

/** Player `n` has a speed of `n + 1` along x, and ends 1,000 × n² from the first. */
function scenesOf(players, gaps) {
  const writer = new SceneWriter({ layout: LAYOUT });
  const match = new MatchTracks(writer.format);
  for (const tick of range(5, -4))
    for (const n of range(players))
      match.add(`p${n}`, tick, [
        0.5,
        FAR + 1000 * n * n + (n + 1) * tick,
        7 - tick,
        MOVES[n % 3],
        2 ** 24 + 1,
      ]);
  const points = range(players).map((n) => match.latest(`p${n}`));
  return writer.scenes(points, { gaps: gapsForEach(players, gaps), wanted: NAMES });
}

const stops = [];
afterEach(() => stops.splice(0).forEach((stop) => stop.abort()));

async function open(bytes, aim = 'pe-ai', { layout } = { layout: LAYOUT }) {
  const logs = [];
  const log = { warn: (text) => logs.push(text), error: (text) => logs.push(text) };
  const { signal } = stops[stops.push(new AbortController()) - 1];
  const predict = await openOnnx({ log, signal }, aim, await openResource(onnxFile(bytes)), layout);
  const answer = async (scenes, inputs = []) => {
    const { columns, radii } = await predict({ scenes, inputs });
    const decoded = columns.map(({ name, values, categories }) => [
      name,
      Array.from(values, (value) => (name === 'move' ? categories[value] : value)),
    ]);
    return { ...Object.fromEntries(decoded), ...(radii.length > 0 && { radii: [...radii] }) };
  };
  return { answer, logs };
}

/** Gives the newest row of a window at every gap. */
const copyOf = (window, changes = {}) =>
  onnxBytes({
    inputs: { [window]: ['P', 'rows', 6], gaps: ['P', 'G'] },
    outputs: COLUMNS,
    build: ({ cells, atEachGap }) => ({ columns: atEachGap(cells(window, 0, 1, 6)) }),
    ...changes,
  });
const columnsIn = (names, categories) =>
  names.map((name) => ({ name, ...(name === 'move' && { categories }) }));

describe('a file that fits', () => {
  test('gives the same answer whatever sizes it fixes', async () => {
    const size = (name) => fc.oneof(fc.constant(name), fc.integer({ min: 1, max: 5 }));
    const sizes = fc.record({ P: size('P'), G: size('G'), R: fc.constantFrom('R', 2, 8, 64) });
    const gapLists = fc.array(fc.integer({ min: 1, max: 90 }), { minLength: 1, maxLength: 7 });
    const property = fc.asyncProperty(
      sizes,
      fc.integer({ min: 1, max: 7 }),
      gapLists,
      async (fixed, players, gaps) => {
        const { answer, logs } = await open(linearModel(LAYOUT, fixed));
        const each = (value) => range(players).flatMap((n) => gaps.map((gap) => value(n, gap)));
        expect([await answer(scenesOf(players, gaps)), logs]).toEqual([
          { x: each((n, gap) => (n + 1) * gap), y: each((_, gap) => -gap), radii: each((_, gap) => gap) },
          [],
        ]);
      },
    );
    await fc.assert(property, { ...SEEDED, numRuns: 30 });
  });

  test('gets the nearest player from the same origin, and gives positions through "columns"', async () => {
    const { answer } = await open(copyOf('nearest'));
    expect(await answer(scenesOf(3, [1]))).toEqual({ x: [1000, -1000, -3000], y: [0, 0, 0] });
    expect(await answer(scenesOf(1, [1]))).toEqual({ x: [NaN], y: [NaN] });
  });

  test('gets the origin less the centre, in its own order of axes, and may take no gaps', async () => {
    const { answer } = await open(
      onnxBytes({
        inputs: { origin: ['P', 2] },
        outputs: { position: ['P', 1, 2] },
        build: ({ op, ints }) => ({ position: op('Unsqueeze', ['origin', ints(1)]) }),
        metadata: { columns: columnsIn(NAMES.toReversed()), centre: [5, FAR - 1] },
      }),
    );
    expect(await answer(scenesOf(2, [1, 2]))).toEqual({ x: [1, 1, 1001, 1001], y: [2, 2, 2, 2] });
  });

  test("gets GSE-AI's inputs", async () => {
    const { answer } = await open(
      onnxBytes({
        inputs: { inputs: ['P', 'G', 1] },
        outputs: { radius: ['P', 'G'] },
        build: ({ op, ints }) => ({ radius: op('Squeeze', ['inputs', ints(2)]) }),
      }),
    );
    const stick = { name: 'stick', values: [1, 2, 3, 4], categories: [] };
    expect(await answer(scenesOf(2, [1, 2]), [stick])).toEqual({ radii: [1, 2, 3, 4] });
  });

  test("answers only for its AIM's columns, and a value that it passes through stays exact", async () => {
    const answerAs = async (aim) => (await open(copyOf('rows'), aim)).answer(scenesOf(1, [1]));
    expect(await answerAs('gse-ai')).toEqual({ stick: [0.5] });
    expect(await answerAs('re-ai')).toEqual({ score: [2 ** 24 + 1] });
  });

  test('reads and predicts categories by the list in its metadata', async () => {
    const metadata = {
      layout: LAYOUT,
      columns: columnsIn(['move', 'score', 'y', 'x', 'stick'], ['Idle', 'FALL ', 'run']),
    };
    const indexAsRadius = onnxBytes({
      inputs: { rows: ROWS, gaps: ['P', 'G'] },
      outputs: { radius: ['P', 'G'] },
      build: ({ op, ints, cells, atEachGap }) => ({
        radius: op('Squeeze', [atEachGap(cells('rows', 0, 1, 2)), ints(2)]),
      }),
      metadata,
    });
    const build = ({ op, float, cells, atEachGap }) => ({
      columns: atEachGap(op('Sub', [cells('rows', 0, 1, 6), float(1)])),
    });
    const scenes = scenesOf(3, [1]);
    expect(await (await open(indexAsRadius)).answer(scenes)).toEqual({ radii: [2, 1, 3] });
    const previous = await open(copyOf('rows', { metadata, build }), 'be-ai');
    expect(await previous.answer(scenes)).toEqual({ move: ['fall', 'idle', 'run'] });
  });

  test('may ask for a longer window in its metadata, and is told that scenes are shorter', async () => {
    const metadata = { columns: columnsIn(NAMES), windowRows: 128 };
    const { answer, logs } = await open(linearModel(LAYOUT, { R: 128, metadata }));
    for (const gap of [1, 2]) expect((await answer(scenesOf(1, [gap]))).x).toEqual([gap]);
    expect(logs).toEqual([expect.stringContaining('takes 128 rows, and a scene holds 64')]);
  });

  test('gets a warning for an output of another name, and for giving only NaN', async () => {
    const { logs } = await open(
      linearModel(LAYOUT, {
        outputs: { position: ['P', 'G', 2], radios: ['P', 'G'] },
        build: ({ cells, atEachGap }) => ({ position: atEachGap(cells('rows', 63, 2, 4)), radios: 'gaps' }),
      }),
    );
    expect(logs).toEqual([
      expect.stringContaining('the output "radios" is not used. Did you mean "radius"?'),
      expect.stringContaining('gave only NaN'),
    ]);
  });

  test('gets a warning for each output that is only NaN, though another has numbers', async () => {
    const outputs = { position: ['P', 'G', 2], radius: ['P', 'G'] };
    const build = ({ cells, atEachGap }) => ({
      position: atEachGap(cells('rows', 63, 2, 4)),
      radius: 'gaps',
    });
    const { logs } = await open(linearModel(LAYOUT, { outputs, build }));
    expect(logs).toEqual([expect.stringContaining('the output "position" gave only NaN')]);
  });
});

describe('a bad file', () => {
  const good = linearModel(LAYOUT);
  const withInputs = (inputs) => linearModel(LAYOUT, { inputs: { rows: ROWS, gaps: ['P', 'G'], ...inputs } });
  const withMetadata = (metadata) =>
    linearModel(LAYOUT, { metadata: { columns: columnsIn(NAMES), ...metadata } });
  const radiusOf = (radius, changes) =>
    onnxBytes({
      inputs: { gaps: ['P', 'G'] },
      outputs: { radius: {} },
      build: (graph) => ({ radius: radius(graph) }),
      ...changes,
    });
  const external = {
    name: 'weight',
    dataType: TensorProto_DataType.FLOAT,
    dataLocation: TensorProto_DataLocation.EXTERNAL,
    externalData: [{ key: 'location', value: 'mine.onnx.data' }],
  };

  test.each([
    [
      'a wrong width',
      withInputs({ rows: ['n', 64, 5] }),
      'the input "rows" has the shape [n, 64, 5], where [P, 64, 6] is expected. A row holds its age, and then stick, x, y, move, score.',
    ],
    [
      'a wrong rank',
      withInputs({ gaps: ['n'] }),
      'the input "gaps" has the shape [n], where [P, G] is expected',
    ],
    [
      'too long a window',
      withInputs({ rows: ['P', 128, 6] }),
      '[P, 128, 6], where [P, 64, 6] is expected. The window holds at most 64 rows.',
    ],
    [
      'two numbers of players',
      withInputs({ rows: [1, 64, 6], gaps: [2, 'G'] }),
      '"gaps" has the shape [2, G], where [1, G] is expected',
    ],
    [
      'a wrong type',
      withInputs({ gaps: { shape: ['P', 'G'], elemType: TensorProto_DataType.INT64 } }),
      'the input "gaps" is int64, where float32 is expected',
    ],
    [
      'an unknown input',
      withInputs({ 'input.1': ROWS }),
      'has the input "input.1", which PE-AI is not given',
    ],
    [
      'a wrong output',
      linearModel(LAYOUT, { outputs: { position: ['P', 'G', 3] } }),
      'the output "position" has the shape [P, G, 3], where [P, G, 2] is expected. The position columns are x, y.',
    ],
    [
      'a wrong shape that it does not declare',
      radiusOf(({ gaps }) => gaps()),
      'the output "radius" has the shape [2, 3, 1], where [2, 3] is expected',
    ],
    [
      'a size that was traced into it',
      radiusOf(({ op, ints }) => op('Reshape', ['gaps', ints(2, 3)])),
      'failed on "gaps" [1, 1]: ',
    ],
    [
      'no usable output',
      linearModel(LAYOUT, { outputs: { out: ['P'] } }),
      'It has "out", where "position" or "radius" or "columns" is expected',
    ],
    ['text', 'version https://git-lfs.github.com/spec/v1\n', 'is not an ONNX file'],
    ['nothing', '', 'is not an ONNX file'],
    ['its end cut off', good.subarray(0, 100), 'is truncated or damaged'],
    [
      'external data',
      linearModel(LAYOUT, { initializers: [external] }),
      'keeps the tensor "weight" as external data, in mine.onnx.data',
    ],
    [
      'an operator that the runtime lacks',
      radiusOf(({ op }) => op('Teleport', ['gaps'])),
      'cannot load it: No Op registered for Teleport',
    ],
    ['newer metadata', withMetadata({ version: 2 }), 'its metadata has version 2, and this release reads 1'],
    ['malformed metadata', withMetadata({ columns: 'x' }), 'its metadata "aif": columns'],
    [
      "another game's layout",
      withMetadata({ layout: { ...LAYOUT, name: 'run', tickRate: 30 } }),
      'was made for "run", and does not fit "walk": 30 ticks a second against 60',
    ],
    [
      "another game's columns",
      withMetadata({ columns: columnsIn(['x', 'z']) }),
      'its metadata has the columns x, z',
    ],
    ['an endless window', withMetadata({ windowRows: 1e9 }), 'its metadata "aif": windowRows'],
    ['a short centre', withMetadata({ centre: [1] }), 'a number for each of the 2 position columns'],
    [
      'a repeated category',
      withMetadata({ columns: columnsIn(NAMES, ['Run', 'run']) }),
      'lists "run" twice for move',
    ],
    ['only positions, as RE-AI', good, 'has no output that RE-AI can use', 're-ai'],
    [
      'no categories, as BE-AI',
      copyOf('rows'),
      'cannot predict move, because it lists no categories',
      'be-ai',
    ],
    [
      "GSE-AI's own output as an input",
      withInputs({ inputs: ['P', 'G', 1] }),
      'has the input "inputs", which GSE-AI is not given',
      'gse-ai',
    ],
  ])('is refused for %s', async (_, bytes, message, aim = 'pe-ai') => {
    const error = await open(bytes, aim).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(InputError);
    expect(error.message).toMatch(/^\S+mine\.onnx: /);
    expect(error.message).toContain(message);
  });

  test('is refused wherever it is cut off, and damage is never an internal error', () => {
    for (const length of range(good.length))
      expect(() => readOnnxFile('mine.onnx', good.subarray(0, length))).toThrow(InputError);
    const bytes = withMetadata({ layout: LAYOUT });
    const property = fc.property(fc.nat(bytes.length - 1), fc.nat(255), (at, byte) => {
      try {
        return readOnnxFile('mine.onnx', bytes.with(at, byte)).name === 'mine.onnx';
      } catch (error) {
        return error instanceof InputError;
      }
    });
    fc.assert(property, SEEDED);
  });

  test('leaves the answer to the classic method if only the scenes tell the game', async () => {
    const unknownGame = {};
    await expect(open(withInputs({ gaps: ['n'] }), 'pe-ai', unknownGame)).rejects.toThrow(
      '"gaps" has the shape',
    );
    const { answer, logs } = await open(withInputs({ rows: ['P', 64, 9] }), 'pe-ai', unknownGame);
    expect([await answer(scenesOf(1, [1])), await answer(scenesOf(1, [1]))]).toEqual([{}, {}]);
    expect(logs).toEqual([expect.stringContaining('[P, 64, 9], where [P, 64, 6] is expected')]);
    expect((await (await open(good, 'pe-ai', unknownGame)).answer(scenesOf(1, [3]))).x).toEqual([3]);
  });
});
