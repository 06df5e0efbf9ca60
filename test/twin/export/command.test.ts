import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { toBinary } from '@bufbuild/protobuf';
import { ModelProtoSchema } from 'onnx-buf';
import { packagePath } from '../../../aif/platform/paths.js';
import { readModel } from '../../../spg/twin/export/export-twin.js';
import { Graph } from '../../../spg/twin/export/graph.js';
import { parseOnnx, readTwin } from '../../../spg/twin/export/read-twin.js';
import { serialise } from '../../../spg/twin/export/serialise.js';
import { writeSmallTwin } from '../../../spg/twin/export/small-twin.js';
import { folderWith } from '../../support/files.js';
import { aif } from '../../support/processes.js';

const v1 = (name) => packagePath('test/fixtures/released/v1', name);

test('aif export writes a released model into a new folder, and prints the metadata that the file holds', async () => {
  const out = join(folderWith(), 'new', 'twin.onnx');
  const { status, stdout } = await aif(['export', v1('forecast'), '--out', out, '--json']);
  const bytes = readFileSync(out);
  expect([status, JSON.parse(stdout)]).toEqual([
    0,
    { file: out, bytes: bytes.length, metadata: readTwin(bytes).metadata },
  ]);

  const small = await aif(['export', v1('forecast'), '--out', out, '--small']);
  expect(small.stdout).toMatch(/^Wrote version 9e9261dff4ae2794 to .*twin\.onnx \([\d.]+ MB\)\.\n$/);
  expect(Object.keys(readTwin(readFileSync(out)).weights)).toEqual(['motion']);
  expect(() => readTwin(bytes.subarray(0, -9))).toThrow('is not an ONNX file, or is cut short');
});

test.each([
  ['a file of another kind', 'forecast', 'notes.onnx', 'notes.onnx: '],
  ['another extension', 'forecast', 'twin.json', 'Give --out a file that ends in .onnx'],
  ['a path below a file', 'forecast', 'notes.onnx/twin.onnx', 'cannot be written'],
  ['a folder that is no model', 'recording', 'twin.onnx', 'is not a model folder'],
  ['a model for game servers alone', 'model', 'twin.onnx', 'Train it again'],
])('aif export refuses %s, and loses nothing', async (_, model, out, message) => {
  const cwd = folderWith({ 'notes.onnx': 'notes' });
  const { status, stderr } = await aif(['export', v1(model), '--out', out], { cwd });
  expect([status, stderr]).toEqual([2, expect.stringContaining(message)]);
  expect(readFileSync(join(cwd, 'notes.onnx'), 'utf8')).toBe('notes');
});

test.each([
  [{}, 'was not written by "aif export"'],
  [{ aif: '{' }, 'its metadata "aif" is not JSON'],
  [{ aif: 'null' }, 'must have "format": "aif-onnx"'],
  [{ aif: '{"format":"aif-onnx","version":2}' }, 'has version 2, and this release reads 1'],
  [
    { aif: '{"format":"aif-onnx","version":1}', 'aif.twin': '{"format":"aif-twin","version":99}' },
    'version 99',
  ],
])('a file with the metadata %j is not read as a twin', (metadata, message) => {
  const graph = new Graph();
  graph.output('radius', graph.input('gaps', ['players', 'gaps']), ['players', 'gaps']);
  expect(() => readTwin(serialise(graph, 'test', metadata))).toThrow(message);
});

describe('a file whose manifest has been changed is refused', () => {
  let bytes;
  beforeAll(async () => ({ bytes } = writeSmallTwin(await readModel(v1('forecast')))));

  test.each([
    ['an enormous layer', ({ motion }) => (motion.shape.widths[1] = 1e9)],
    ['a negative layer', ({ motion }) => (motion.shape.widths[1] = -1)],
    ['no layers', ({ motion }) => (motion.shape.widths = [])],
    ['longer embeddings', ({ motion }) => motion.shape.vectorSize++],
    ['an enormous window', (manifest) => (manifest.windowRows = 1e8)],
    ['no list of networks', (manifest) => delete manifest.columns],
    ['no motion', (manifest) => delete manifest.motion],
    ['no features', (manifest) => (manifest.features = null)],
    ['a version that was never exported', (manifest) => (manifest.version = 1)],
  ])('with %s', (_, change) => {
    const model = parseOnnx(bytes);
    const entry = model.metadataProps.find(({ key }) => key === 'aif.twin');
    const manifest = JSON.parse(entry.value);
    change(manifest);
    entry.value = JSON.stringify(manifest);
    expect(() => readTwin(toBinary(ModelProtoSchema, model))).toThrow(
      'has been changed. Export the model again',
    );
  });
});
