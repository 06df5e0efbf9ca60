// The work of `aif evaluate`: it measures a twin's errors on a recording, beside those of the classic methods.
import { cpus } from 'node:os';
import { InputError, suggest } from '../../aif/sdk/index.js';
import type { Layout } from '../game/layout.generated.js';
import { positionColumns } from '../game/layout.js';
import { sum } from '../statistics.js';
import { type ClassicTuning } from '../twin/classic/dead-reckoning.js';
import { describeOutliers, removeOutliers } from '../twin/outliers.js';
import { SENDING_FORMS, type SendingSettings } from '../twin/sending/settings.js';
import { batchesOf } from './batches.js';
import { aheadsInTicks, MAX_VELOCITY_TICKS } from './gap-lengths.js';
import { measureCostOnLargestMatch } from './metrics/cost.js';
import { ErrorMeasurement } from './metrics/error-measurement.js';
import { PredictionRunner } from './metrics/prediction-runner.js';
import { extrapolationWarning, type OpenTwin, openTwin, type TwinOptions } from './open-twin.js';
import { conclude, type EvaluationFigures } from './report/conclusion.js';
import { notesOn } from './report/notes.js';
import { type Evaluation, EVALUATION_VERSION, type Unit } from './result.js';
import { scanRecording } from './scan-recording.js';
import { RESAMPLES } from './statistics/bootstrap.js';
import { ENOUGH_UNITS } from './statistics/significance.js';
import { guessUnit, UnitIndex } from './statistics/units.js';
import { measureTraffic } from './traffic/measure-traffic.js';
import { sampleRuns } from './traffic/sample.js';

export interface EvaluateOptions extends TwinOptions {
  /** The position columns that distance is measured on. The default is all of them. */
  axes?: readonly string[];
  /** The fewest ticks over which the linear and quadratic baselines measure velocity. The default is as tuned in training. */
  velocityTicks?: number;
  /** What the bootstrap resamples. The default is guessed from the players' ids. */
  unit?: Unit;
  /** The seed of the bootstrap. */
  seed?: number;
  /** How many rows a swapped twin, and the columns other than positions, are measured on. */
  sampleRows?: number;
  /** How many rows traffic is measured on. With 0 it is not measured. */
  trafficRows?: number;
  /** The form of the twin's updates whose traffic is measured. The default is `path`. */
  trafficForm?: SendingSettings['form'];
  onProgress?: (share: number) => void;
}

const DEFAULT_SAMPLE_ROWS = 5000;
const DEFAULT_TRAFFIC_ROWS = 20_000;
/** The examples and the cost are measured at the gap length nearest to this. */
const TYPICAL_GAP_SECONDS = 0.25;
const UNTUNED_BASELINES =
  'Linear and quadratic ran with --velocity-ticks, and may be weaker than as they were tuned.';

function chooseAxes(layout: Layout, requested: readonly string[] | undefined): string[] {
  const all = positionColumns(layout);
  if (!requested) return all;
  const unknown = requested.length === 0 ? '' : requested.find((axis) => !all.includes(axis));
  if (unknown === undefined) return all.filter((axis) => requested.includes(axis));
  throw new InputError(
    `--axes: the game has no position column ${JSON.stringify(unknown)}. ${suggest(unknown, all)}`,
  );
}

function checkCount(name: string, value: number | undefined, max: number, min = 1): void {
  if (value !== undefined && !(Number.isInteger(value) && value >= min && value <= max))
    throw new InputError(`${name}: is ${value}. Give a whole number of at least ${min}, and at most ${max}.`);
}

function withVelocityTicks(tuning: ClassicTuning, velocityTicks: number | undefined): ClassicTuning {
  if (velocityTicks === undefined) return tuning;
  return { ...tuning, linear: { velocityTicks }, quadratic: { velocityTicks } };
}

function typicalAhead(aheads: number[], tickRate: number): number {
  const offBy = (ahead: number): number => Math.abs(ahead / tickRate - TYPICAL_GAP_SECONDS);
  return aheads.reduce((best, ahead) => (offBy(ahead) < offBy(best) ? ahead : best));
}

/** Like `evaluateTwin`, for a recording and a twin that are already open. `nowMs` is the clock that times the twin. */
export async function evaluateOpenTwin(
  { recording: source, twin, swapped }: Omit<OpenTwin, 'close'>,
  options: Omit<EvaluateOptions, 'recording'>,
  nowMs?: () => number,
): Promise<Evaluation> {
  const { velocityTicks, seed = 1, sampleRows = DEFAULT_SAMPLE_ROWS } = options;
  const { matches, outliers } = await removeOutliers(source);
  const recording = { ...source, matches };
  const { layout } = recording;
  const { tickRate } = layout;
  const aheads = aheadsInTicks(options.ahead ?? twin.format.timing.horizons, tickRate);
  const exampleAhead = typicalAhead(aheads, tickRate);
  const axes = chooseAxes(layout, options.axes);
  const axisIndexes = axes.map((axis) => positionColumns(twin.format.layout).indexOf(axis));
  const units = new UnitIndex(options.unit ?? guessUnit(matches));
  const scan = await scanRecording(recording, twin, units.unit, options.signal);
  const { rows, trainedOn, unseen } = scan;

  const runner = new PredictionRunner(twin, withVelocityTicks(scan.tuning, velocityTicks));
  const measurement = new ErrorMeasurement(runner, {
    aheads,
    exampleAhead,
    axes: axisIndexes,
    rows,
    sampleRows,
    swapped,
  });
  for await (const batch of batchesOf(recording, twin, options.signal)) {
    const samplePoints = batch.samplePoints.filter((point) => scan.isMeasured(batch.match, point));
    if (samplePoints.length === 0) continue;
    await measurement.add(units.numberOf(batch.match, batch.player), { ...batch, samplePoints });
    options.onProgress?.(measurement.rowsDone / rows);
  }

  const { trafficRows: maxRows = DEFAULT_TRAFFIC_ROWS, trafficForm: form = 'path', signal } = options;
  let traffic = null;
  if (maxRows > 0 && axes.length > 0) {
    const sample = await sampleRuns(recording, twin, { ...scan, maxRows, units, signal });
    traffic = await measureTraffic(sample, {
      form,
      sources: scan.tuning.velocity?.sources ?? [],
      seed,
      signal,
    });
  }

  const { positionErrors, ownErrors, swappedErrors, swapFailure, measuredUnits } = measurement;
  const gaps = positionErrors.flatMap((errors) => errors.figures(twin.format, seed) ?? []);
  const swap = swapped && {
    implementations: options.swap!,
    failure: swapFailure,
    ...ownErrors.compare(swapFailure === null ? swappedErrors : undefined, seed),
  };
  const figures: EvaluationFigures = {
    format: 'aif-evaluation',
    version: EVALUATION_VERSION,
    recording: {
      path: recording.name,
      game: layout.name ?? null,
      tickRate,
      matches: matches.length,
      rows: sum(matches.map((match) => match.rows)),
    },
    model: { path: options.model, version: twin.version ?? null },
    trainedOn,
    unseen,
    aheads,
    axes,
    tuning: runner.tuning,
    bootstrap: {
      unit: units.unit,
      units: measuredUnits.size,
      tooFew: measuredUnits.size < ENOUGH_UNITS,
      resamples: RESAMPLES,
      seed,
    },
    gaps,
    sampledRows: Math.min(sampleRows, rows),
    aims: ownErrors.figures(seed),
    traffic,
    ...(swap && { swap }),
    examples: await measurement.examples.pick(recording, runner, gaps),
    cost: {
      processor: cpus()[0]?.model.trim() || 'an unknown processor',
      tickMs: 1000 / tickRate,
      ticks: await measureCostOnLargestMatch(recording, twin, exampleAhead, nowMs),
    },
  };

  const notes = [
    ...notesOn(figures),
    ...outliers.map((summary) => `The figures ${describeOutliers(summary)}`),
  ];
  const extrapolation = extrapolationWarning(twin, aheads);
  if (extrapolation) notes.push(extrapolation);
  if (velocityTicks !== undefined) notes.push(UNTUNED_BASELINES);
  return { ...figures, notes, verdict: conclude(figures) };
}

export async function evaluateTwin(options: EvaluateOptions): Promise<Evaluation> {
  checkCount('velocityTicks', options.velocityTicks, MAX_VELOCITY_TICKS);
  checkCount('sampleRows', options.sampleRows, 1e9);
  checkCount('trafficRows', options.trafficRows, 1e6, 0);
  const { trafficForm = 'path' } = options;
  if (!SENDING_FORMS.includes(trafficForm))
    throw new InputError(
      `trafficForm: is ${JSON.stringify(trafficForm)}. ${suggest(trafficForm, [...SENDING_FORMS])}`,
    );
  const opened = await openTwin(options, (layout) => chooseAxes(layout, options.axes));
  try {
    return await evaluateOpenTwin(opened, options);
  } finally {
    await opened.close();
  }
}
