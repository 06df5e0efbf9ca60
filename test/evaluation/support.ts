import { evaluateOpenTwin } from '../../spg/evaluation/evaluate.js';
import { PredictionRunner } from '../../spg/evaluation/metrics/prediction-runner.js';
import { openRecording } from '../../spg/recordings/open-recording.js';
import { MOTION_METHODS } from '../../spg/twin/classic/dead-reckoning.js';
import { InlineTwin } from '../../spg/twin/twin.js';
import { folderWith } from '../support/files.js';

export const PLANE = { x: { kind: 'position' }, y: { kind: 'position' } };

const quoted = (cell) => `"${String(cell ?? '').replaceAll('"', '""')}"`;

/** A recording at ten ticks a second. Each row is match, player, tick and the cells. */
export function recordingOf({ inputs = {}, state = PLANE, name = 'synthetic' }, rows) {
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
  return (sample, ahead, last) => {
    const truth = sample.truePosition(ahead) ?? [];
    const moves = truth.map((value, axis) => value + offset(sample, ahead)[axis] - last[axis]);
    return { ...Object.fromEntries(moves.map((move, axis) => [axis, move])), radius };
  };
}

/** A twin with no model, whose answers `guess` overrides: a column by its name, and a position by its axis number. */
function scriptedTwin(layout, guess, measured) {
  const twin = new InlineTwin({ layout, measured, version: measured && 'synthetic' });
  const write = twin.scenes.bind(twin);
  const classic = twin.predict;
  const pointsByScenes = new WeakMap();
  const runner = new PredictionRunner(twin, twin.tuning);
  twin.scenes = (points, question) => {
    const scenes = write(points, question);
    pointsByScenes.set(scenes.own, points);
    return scenes;
  };
  twin.predict = (scenes) => {
    const answer = classic(scenes);
    if (!guess) return answer;
    const samples = runner.samples(pointsByScenes.get(scenes.own), scenes);
    const gapsEach = scenes.gaps.length / samples.length;
    for (let at = 0; at < scenes.gaps.length; at++) {
      const scene = Math.floor(at / gapsEach);
      const { radius, ...values } = guess(
        samples[scene],
        scenes.gaps[at],
        scenes.place.map(({ values }) => values[scene]),
      );
      if (radius) {
        answer.radii[at] = radius;
        answer.methods[at] = MOTION_METHODS.indexOf('learned');
      }
      for (const series of answer.columns) {
        const value =
          values[series.name] ?? values[scenes.place.findIndex(({ name }) => name === series.name)];
        if (value !== undefined)
          series.values[at] = typeof value === 'string' ? series.categories.push(value) - 1 : value;
      }
    }
    return answer;
  };
  return twin;
}

/** A clock by which the twin is so slow that its cost is timed only once, which saves most of an evaluation's time. */
function slowClock() {
  let nowMs = 0;
  return () => (nowMs += 5000);
}

/** Evaluates a twin that answers as `guess` says. `measured` is what its model would hold. */
export async function evaluated(folder, options = {}, guess = undefined, measured = undefined) {
  const recording = await openRecording(folder);
  try {
    return await evaluateOpenTwin(
      { recording, twin: scriptedTwin(recording.layout, guess, measured) },
      { model: 'model', trafficRows: 0, ...options },
      slowClock(),
    );
  } finally {
    await recording.close();
  }
}
