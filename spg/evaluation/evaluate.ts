import { cpus } from 'node:os';
import { InputError, suggest } from '../../aif/sdk/index.js';
import type { Layout } from '../game/layout.generated.js';
import { positionColumns } from '../game/layout.js';
import type { Recording } from '../recordings/recording.js';
import { sum } from '../statistics.js';
import { classicMethods, type ClassicTuning } from '../twin/classic/dead-reckoning.js';
import { describeOutliers, removeOutliers } from '../twin/outliers.js';
import { NoAnswer } from '../twin/swapped-twin.js';
import type { InlineTwin } from '../twin/twin.js';
import { batchesOf, isSampled, loadTracks, samplePointsOf } from './batches.js';
import { aheadsInTicks, MAX_VELOCITY_TICKS } from './gap-lengths.js';
import { measureCost } from './metrics/cost.js';
import { ExamplePicker } from './metrics/examples.js';
import { PositionErrorAccumulator } from './metrics/position-errors.js';
import { PredictionRunner } from './metrics/prediction-runner.js';
import { TwinErrorAccumulator } from './metrics/twin-errors.js';
import { extrapolationWarning, type OpenTwin, openTwin, type TwinOptions } from './open-twin.js';
import { conclude } from './report/conclusion.js';
import { notesOn } from './report/notes.js';
import { type Evaluation, EVALUATION_VERSION, type TickCost, type Unit } from './result.js';
import { scanRecording } from './scan-recording.js';
import { RESAMPLES } from './statistics/bootstrap.js';
import { ENOUGH_UNITS, secondsPerRow } from './statistics/significance.js';
import { guessUnit, UnitIndex } from './statistics/units.js';

export interface EvaluateOptions extends TwinOptions {
  /** The position columns that distance is measured on. All by default. */
  axes?: readonly string[];
  /** The fewest ticks that the linear and quadratic baselines take a velocity over. As tuned by default. */
  velocityTicks?: number;
  /** What the bootstrap draws. Guessed from the ids by default. */
  unit?: Unit;
  /** Of the bootstrap. */
  seed?: number;
  /** How many rows a swapped twin, and the columns that are no positions, are measured on. */
  sampleRows?: number;
  onProgress?: (share: number) => void;
}

const SAMPLE_ROWS = 5000;
const EXAMPLE_ROWS = 10_000;
/** The gap length nearest to this is drawn and timed. */
const TYPICAL_GAP_SECONDS = 0.25;
const COST_MOMENTS = 4096;
const UNTUNED_BASELINES =
  'Linear and quadratic ran with --velocity-ticks, and may be weaker than as they were tuned.';

function chooseAxes(layout: Layout, wanted: readonly string[] | undefined): string[] {
  const all = positionColumns(layout);
  if (!wanted) return all;
  const stray = wanted.length === 0 ? '' : wanted.find((axis) => !all.includes(axis));
  if (stray === undefined) return all.filter((axis) => wanted.includes(axis));
  throw new InputError(
    `--axes: the game has no position column ${JSON.stringify(stray)}. ${suggest(stray, all)}`,
  );
}

function tuningAsRun(tuning: ClassicTuning, velocityTicks: number | undefined): ClassicTuning {
  return velocityTicks === undefined
    ? tuning
    : { ...tuning, linear: { velocityTicks }, quadratic: { velocityTicks } };
}

/** On the match with the most players, where looking at the others costs most. */
async function costOn(recording: Recording, twin: InlineTwin, ahead: number): Promise<TickCost[]> {
  const { matches } = recording;
  if (matches.length === 0) return [];
  const entry = matches.reduce((a, b) =>
    (b.players.length - a.players.length || b.rows - a.rows) > 0 ? b : a,
  );
  const tracks = await loadTracks(recording, entry, twin);
  const samplePoints = tracks
    .flatMap((track) => samplePointsOf(track, tracks))
    .filter((_, at) => isSampled(at, COST_MOMENTS, entry.rows));
  return samplePoints.length > 0 ? measureCost(twin, samplePoints, ahead) : [];
}

/** As `evaluateTwin`, for a recording and a twin that are open. */
export async function evaluateOpenTwin(
  { recording: source, twin, swapped }: Omit<OpenTwin, 'close'>,
  options: Omit<EvaluateOptions, 'recording'>,
): Promise<Evaluation> {
  const { velocityTicks, seed = 1, sampleRows = SAMPLE_ROWS } = options;
  const { matches, outliers } = await removeOutliers(source);
  const recording = { ...source, matches };
  const { layout } = recording;
  const { tickRate } = layout;
  const aheads = aheadsInTicks(options.ahead ?? twin.format.timing.horizons, tickRate);
  const axes = chooseAxes(layout, options.axes);
  const places = axes.map((axis) => positionColumns(twin.format.layout).indexOf(axis));
  const units = new UnitIndex(options.unit ?? guessUnit(matches));
  const survey = await scanRecording(recording, twin, units.unit, options.signal);
  const { rows, trainedOn, unseen } = survey;
  const runner = new PredictionRunner(twin, tuningAsRun(survey.tuning, velocityTicks));
  const classics = classicMethods(runner.tuning);
  const sampledRows = Math.min(sampleRows, rows);
  const secondsEachSample = secondsPerRow(twin.format) * Math.max(1, rows / sampleRows);
  const offTypical = (ahead: number): number => Math.abs(ahead / tickRate - TYPICAL_GAP_SECONDS);
  const typical = aheads.reduce((a, b) => (offTypical(b) < offTypical(a) ? b : a));

  const measured = new Set<number>();
  const gapTallies = aheads.map((ahead) => new PositionErrorAccumulator(ahead, places, classics));
  const [own, newcomer] = [0, 1].map(
    () => new TwinErrorAccumulator(twin.format.columns, aheads, places, classics, secondsEachSample),
  ) as [TwinErrorAccumulator, TwinErrorAccumulator];
  const picker = new ExamplePicker(typical, places);
  let [done, failure] = [0, null as string | null];
  for await (const { match, player, samplePoints: all } of batchesOf(recording, twin, options.signal)) {
    const samplePoints = all.filter((samplePoint) => survey.isMeasured(match, samplePoint));
    if (samplePoints.length === 0) continue;
    const unit = units.numberOf(match, player);
    if (axes.length > 0) {
      const scenes = runner.scenes(samplePoints, aheads, 'positions');
      const expected = await runner.predictions(scenes, aheads);
      runner.samples(samplePoints, scenes).forEach((sample, at) => {
        const { path } = expected[at]!;
        for (const tally of gapTallies) if (tally.add(unit, sample, path)) measured.add(unit);
        if (isSampled(done + at, EXAMPLE_ROWS, rows))
          picker.add({ match, player, row: sample.samplePoint.row }, sample, path);
      });
    }
    const sampled = samplePoints.filter((_, at) => isSampled(done + at, sampleRows, rows));
    done += samplePoints.length;
    options.onProgress?.(done / rows);
    if (sampled.length === 0) continue;
    const scenes = runner.scenes(sampled, aheads, 'all');
    const moments = runner.samples(sampled, scenes);
    for (const [at, expected] of (await runner.predictions(scenes, aheads)).entries())
      if (own.add(unit, moments[at]!, expected)) measured.add(unit);
    try {
      if (swapped && failure === null)
        (await runner.predictions(scenes, aheads, swapped)).forEach((expected, at) =>
          newcomer.add(unit, moments[at]!, expected),
        );
    } catch (error) {
      if (!(error instanceof NoAnswer)) throw error;
      failure = error.message;
    }
  }

  const gaps = gapTallies.flatMap((tally) => tally.figures(twin.format, seed) ?? []);
  const figures: Omit<Evaluation, 'notes' | 'verdict'> = {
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
      units: measured.size,
      tooFew: measured.size < ENOUGH_UNITS,
      resamples: RESAMPLES,
      seed,
    },
    gaps,
    sampledRows,
    aims: own.figures(seed),
    ...(swapped && {
      swap: {
        implementations: options.swap!,
        failure,
        ...own.compare(failure === null ? newcomer : undefined, seed),
      },
    }),
    examples: await picker.pick(recording, runner, gaps),
    cost: {
      processor: cpus()[0]?.model.trim() || 'an unknown processor',
      tickMs: 1000 / tickRate,
      ticks: await costOn(recording, twin, typical),
    },
  };
  const cautions = [
    ...outliers.map((summary) => `The figures ${describeOutliers(summary)}`),
    extrapolationWarning(twin, aheads),
    velocityTicks === undefined ? undefined : UNTUNED_BASELINES,
  ];
  return {
    ...figures,
    notes: [...notesOn(figures), ...cautions.filter((caution) => caution !== undefined)],
    verdict: conclude(figures),
  };
}

export async function evaluateTwin(options: EvaluateOptions): Promise<Evaluation> {
  for (const [name, most] of [
    ['velocityTicks', MAX_VELOCITY_TICKS],
    ['sampleRows', 1e9],
  ] as const) {
    const value = options[name];
    if (value !== undefined && !(Number.isInteger(value) && value >= 1 && value <= most))
      throw new InputError(`${name}: is ${value}. Give a whole number of at least 1, and at most ${most}.`);
  }
  const twin = await openTwin(options, (layout) => chooseAxes(layout, options.axes));
  try {
    return await evaluateOpenTwin(twin, options);
  } finally {
    await twin.close();
  }
}
