import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { packagePath } from '../../../aif/platform/paths.js';
import { Graph } from '../../../spg/twin/export/graph.js';
import { readTwin } from '../../../spg/twin/export/read-twin.js';
import { serialise } from '../../../spg/twin/export/serialise.js';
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
