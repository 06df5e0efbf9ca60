import { cpus } from 'node:os';
import { InputError, suggest } from '../../aif/sdk/index.js';
import type { Layout } from '../game/layout.generated.js';
import { positionColumns } from '../game/layout.js';
import type { Recording } from '../recordings/match.js';
import { sum } from '../statistics.js';
import { classicMethods, type ClassicTuning } from '../twin/classic/dead-reckoning.js';
import { describeSetAside, setOutliersAside } from '../twin/outliers.js';
import { NoAnswer } from '../twin/swapped-twin.js';
import type { InlineTwin } from '../twin/twin.js';
import { aheadsInTicks, MAX_VELOCITY_TICKS } from './aheads.js';
import { batchesOf, isSampled, loadTracks, samplePointsOf } from './batches.js';
import { RESAMPLES } from './bootstrap.js';
import { measureCost } from './cost.js';
import { type Evaluation, EVALUATION_VERSION, type TickCost, type Unit } from './evaluation.js';
import { ENOUGH_UNITS, secondsPerRow } from './evidence.js';
import { ExamplePicker } from './examples.js';
import { GapTally } from './gap-tally.js';
import { Examiner } from './moments.js';
import { notesOn } from './notes.js';
import { beyondTraining, type OpenTwin, openTwin, type TwinOptions } from './open-twin.js';
import { SampleTally } from './sample-tally.js';
import { surveyRecording } from './survey.js';
import { guessUnit, Units } from './units.js';
import { verdictOf } from './verdict.js';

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
  const { matches, setAside } = await setOutliersAside(source);
  const recording = { ...source, matches };
  const { layout } = recording;
  const { tickRate } = layout;
  const aheads = aheadsInTicks(options.ahead ?? twin.format.timing.aheads, tickRate);
  const axes = chooseAxes(layout, options.axes);
  const places = axes.map((axis) => positionColumns(twin.format.layout).indexOf(axis));
  const units = new Units(options.unit ?? guessUnit(matches));
  const survey = await surveyRecording(recording, twin, units.unit, options.signal);
  const { rows, trainedOn, unseen } = survey;
  const examiner = new Examiner(twin, tuningAsRun(survey.tuning, velocityTicks));
  const classics = classicMethods(examiner.tuning);
  const sampledRows = Math.min(sampleRows, rows);
  const secondsEachSample = secondsPerRow(twin.format) * Math.max(1, rows / sampleRows);
  const offTypical = (ahead: number): number => Math.abs(ahead / tickRate - TYPICAL_GAP_SECONDS);
  const typical = aheads.reduce((a, b) => (offTypical(b) < offTypical(a) ? b : a));

  const measured = new Set<number>();
  const gapTallies = aheads.map((ahead) => new GapTally(ahead, places, classics));
  const [own, newcomer] = [0, 1].map(
    () => new SampleTally(twin.format.columns, aheads, places, classics, secondsEachSample),
  ) as [SampleTally, SampleTally];
  const picker = new ExamplePicker(typical, places);
  let [done, failure] = [0, null as string | null];
  for await (const { match, player, samplePoints: all } of batchesOf(recording, twin, options.signal)) {
    const samplePoints = all.filter((samplePoint) => survey.isMeasured(match, samplePoint));
    if (samplePoints.length === 0) continue;
    const unit = units.numberOf(match, player);
    if (axes.length > 0) {
      const scenes = examiner.scenes(samplePoints, aheads, 'positions');
      const expected = await examiner.expectations(scenes, aheads);
      examiner.moments(samplePoints, scenes).forEach((moment, at) => {
        const { path } = expected[at]!;
        for (const tally of gapTallies) if (tally.add(unit, moment, path)) measured.add(unit);
        if (isSampled(done + at, EXAMPLE_ROWS, rows))
          picker.add({ match, player, row: moment.samplePoint.row }, moment, path);
      });
    }
    const sampled = samplePoints.filter((_, at) => isSampled(done + at, sampleRows, rows));
    done += samplePoints.length;
    options.onProgress?.(done / rows);
    if (sampled.length === 0) continue;
    const scenes = examiner.scenes(sampled, aheads, 'all');
    const moments = examiner.moments(sampled, scenes);
    for (const [at, expected] of (await examiner.expectations(scenes, aheads)).entries())
      if (own.add(unit, moments[at]!, expected)) measured.add(unit);
    try {
      if (swapped && failure === null)
        (await examiner.expectations(scenes, aheads, swapped)).forEach((expected, at) =>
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
    tuning: examiner.tuning,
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
    examples: await picker.pick(recording, examiner, gaps),
    cost: {
      processor: cpus()[0]?.model.trim() || 'an unknown processor',
      tickMs: 1000 / tickRate,
      ticks: await costOn(recording, twin, typical),
    },
  };
  const cautions = [
    ...setAside.map((outliers) => `The figures ${describeSetAside(outliers)}`),
    beyondTraining(twin, aheads),
    velocityTicks === undefined ? undefined : UNTUNED_BASELINES,
  ];
  return {
    ...figures,
    notes: [...notesOn(figures), ...cautions.filter((caution) => caution !== undefined)],
    verdict: verdictOf(figures),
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
