import { evaluateForecaster } from '../../spg/evaluation/evaluate.js';
import { classicForecaster } from '../../spg/forecast/open-forecaster.js';
import { openRecording } from '../../spg/recordings/open-recording.js';
import { folderWith } from '../support/files.js';

export const PLANE = { x: { kind: 'position' }, y: { kind: 'position' } };

const quoted = (cell) => `"${String(cell ?? '').replaceAll('"', '""')}"`;

/** A recording at ten ticks a second. Each row is match, player, tick and the cells. */
export function recordingOf({ inputs = {}, state = PLANE, name = 'made' }, rows) {
  const header = ['match', 'player', 'tick', ...Object.keys(inputs), ...Object.keys(state)];
  return folderWith({
    'recording.json': { name, tickRate: 10, inputs, state },
    'play.csv': [header, ...rows].map((row) => `${row.map(quoted).join(',')}\n`).join(''),
  });
}

export function track(match, player, length, cellsAt) {
  return Array.from({ length }, (_, tick) => [match, player, tick, ...cellsAt(tick)]);
}

/** A twin whose errors are known beforehand: it answers the truth, moved by `offset`. */
export function offBy(offset, radius = 1) {
  const path = (moment) => (ahead) => {
    const position = moment.truePosition(ahead)?.map((value, axis) => value + offset(moment, ahead)[axis]);
    return position && { position, radius, method: 'learned' };
  };
  return { paths: (moments) => moments.map(path) };
}

/** Evaluates the classic forecaster, with the methods of `twin` in place of its own. */
export async function evaluated(folder, options = {}, twin = {}) {
  const recording = await openRecording(folder);
  try {
    const forecaster = { ...classicForecaster(recording.layout), ...twin };
    return await evaluateForecaster(recording, forecaster, { model: 'model', ...options });
  } finally {
    await recording.close();
  }
}
