import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import Papa from 'papaparse';
import { packagePath } from '../../aif/platform/paths.js';
import { folderWith } from '../support/files.js';
import { aif } from '../support/processes.js';

export const MODEL = packagePath('test/fixtures/released/v1/forecast');
export const RECORDING = packagePath('test/fixtures/released/v1/recording');
export const LAYOUT = JSON.parse(readFileSync(join(RECORDING, 'recording.json'), 'utf8'));

export const parseCsv = (text) =>
  Papa.parse(text, { header: true, dynamicTyping: true, skipEmptyLines: true }).data;

const pick = (line, part) => Object.fromEntries(Object.keys(part).map((name) => [name, line[name]]));

/** The rows of the recording's first match, in order of tick. */
export const ROWS = parseCsv(readFileSync(join(RECORDING, 'play.csv'), 'utf8'))
  .filter(({ match }) => match === 'm001')
  .map((line) => ({
    player: line.player,
    tick: line.tick,
    inputs: pick(line, LAYOUT.inputs),
    state: pick(line, LAYOUT.state),
  }));

/** Returns the path of the file. */
export async function exportModel() {
  const file = join(folderWith(), 'twin.onnx');
  expect(await aif(['export', MODEL, '--out', file])).toMatchObject({ status: 0 });
  return file;
}
