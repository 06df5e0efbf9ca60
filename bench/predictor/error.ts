// Measures the error of exported files in the predictor, beside the model folder's on TensorFlow.js, on the same gaps.
import { openResource } from '../../aif/sdk/tools.js';
import { loadTracks } from '../../spg/evaluation/batches.js';
import { aheadsInTicks } from '../../spg/evaluation/gap-lengths.js';
import { Predictor, type Twin } from '../../spg/predictor/index.js';
import { openRecording } from '../../spg/recordings/open-recording.js';
import { sum } from '../../spg/statistics.js';
import type { SamplePoint } from '../../spg/twin/history/track.js';
import { truePosition } from '../../spg/twin/history/truth.js';
import { selectBackend } from '../../spg/twin/layers/backend.js';
import { createPredictors } from '../../spg/twin/layers/create-predictors.js';
import { Network } from '../../spg/twin/layers/network.js';
import { openTwinModel } from '../../spg/twin/model-files/model.js';
import { Prediction } from '../../spg/twin/prediction.js';
import { gapsForEach } from '../../spg/twin/scenes.js';
import { InlineTwin } from '../../spg/twin/twin.js';
import { rowsOf } from './rows.js';

export interface GapErrors {
  ahead: string;
  gaps: number;
  /** The mean distance from the truth: of the model folder, and then of each file. */
  means: number[];
}

const AHEADS = ['100ms', '200ms', '500ms'];
const SAMPLED_ROWS = 20_000;

async function openFullModel(folder: string): Promise<InlineTwin> {
  const model = await openTwinModel(await openResource(folder));
  const weights = { motion: await model.stored!.read('motion') };
  await selectBackend('wasm');
  return new InlineTwin(model, createPredictors(model.stored!.manifest, weights, Network));
}

export async function measureErrors(model: string, files: Twin[], folder: string): Promise<GapErrors[]> {
  const full = await openFullModel(model);
  const { format } = full;
  const recording = await openRecording(folder);
  const aheads = AHEADS.map((ahead) => aheadsInTicks([ahead], format.layout.tickRate)[0]!);
  const totals = AHEADS.map((ahead) => ({ ahead, gaps: 0, sums: [full, ...files].map(() => 0) }));
  const sampleEvery = Math.ceil(sum(recording.matches.map(({ rows }) => rows)) / SAMPLED_ROWS);

  function score(points: SamplePoint[], tick: number, predictors: Predictor[]): void {
    const wanted = [...predictors[0]!.positions];
    const scenes = full.scenes(points, { gaps: gapsForEach(points.length, aheads), wanted });
    const prediction = new Prediction(full.predict(scenes), format.columns);
    const players = points.map(({ track }) => track.player);
    aheads.forEach((ahead, gap) => {
      const estimates = predictors.map((predictor) => predictor.predict(tick + ahead, { players }));
      points.forEach((point, scene) => {
        const truth = wanted.map(() => NaN);
        const own = prediction.estimate(scene * aheads.length + gap)?.position;
        if (!own || !truePosition(format, point, ahead, truth)) return;
        totals[gap]!.gaps++;
        [own, ...estimates.map((each) => each[scene]!.position!)].forEach((position, method) => {
          totals[gap]!.sums[method]! += Math.hypot(...position.map((value, axis) => value - truth[axis]!));
        });
      });
    });
  }

  let tickCount = 0;
  for (const entry of recording.matches) {
    const recorded = await entry.load();
    const match = await loadTracks(recording, entry, full);
    const rows = recorded.players.map((player) => rowsOf(recording.layout, recorded, player));
    const predictors = files.map((twin) => new Predictor(twin));
    const next = match.map(() => 0);
    for (const tick of new Set(Float64Array.from(match.flatMap(({ ticks }) => [...ticks])).sort())) {
      const points: SamplePoint[] = [];
      match.forEach((track, at) => {
        if (track.ticks[next[at]!] !== tick) return;
        const row = next[at]!++;
        for (const predictor of predictors) predictor.add(track.player, tick, rows[at]![row]!);
        points.push({ track, row, match });
      });
      if (tickCount++ % sampleEvery === 0) score(points, tick, predictors);
    }
  }
  await recording.close();
  full.close();
  return totals.map(({ ahead, gaps, sums }) => ({ ahead, gaps, means: sums.map((total) => total / gaps) }));
}
