import { cpus } from 'node:os';
import { InputError, suggest } from '../../aif/sdk/index.js';
import type { ClassicTuning, Forecaster, Moment } from '../forecast/forecast.js';
import type { Layout } from '../game/layout.generated.js';
import { positionColumns } from '../game/layout.js';
import { MODEL_NAMES, type ModelName } from '../learning/twin-model.js';
import type { Recording } from '../recordings/match.js';
import { aheadsInTicks } from './aheads.js';
import { AimTally } from './aim-tally.js';
import { batchesOf, isSampled } from './batches.js';
import { RESAMPLES } from './bootstrap.js';
import { measureCost } from './cost.js';
import {
  type AimFigures,
  type Evaluation,
  EVALUATION_VERSION,
  type TickCost,
  type Unit,
} from './evaluation.js';
import { ExamplePicker } from './examples.js';
import { GapTally } from './gap-tally.js';
import { beyondTraining, openTwin, type TwinOptions } from './open-twin.js';
import { guessUnit, Units } from './units.js';
import { verdictOf } from './verdict.js';
import { counted, ticksListed } from './wording.js';

export interface EvaluateOptions extends TwinOptions {
  /** The position columns that distance is measured on. All by default. */
  axes?: readonly string[];
  /** The fewest ticks that the linear and quadratic baselines take a velocity over. As tuned by default. */
  velocityTicks?: number;
  /** What the bootstrap draws. Guessed from the ids by default. */
  unit?: Unit;
  /** Of the bootstrap. */
  seed?: number;
  /** How many rows the columns that are no positions are measured on. */
  sampleRows?: number;
  onProgress?: (share: number) => void;
}

const SAMPLE_ROWS = 5000;
const EXAMPLE_ROWS = 10_000;
/** The gap length nearest to this is drawn and timed. */
const TYPICAL_GAP_SECONDS = 0.25;
/** With fewer units than this, a bootstrap's intervals are too narrow. */
const ENOUGH_UNITS = 10;
const COST_MOMENTS = 4096;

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

/** Runs all four AI AIMs on some of a player's moments. Returns whether any had a truth. */
function tallyAims(
  forecaster: Forecaster,
  tallies: AimTally[],
  unit: number,
  moments: Moment[],
  aheads: number[],
): boolean {
  const queries = moments.flatMap((moment) =>
    aheads.flatMap((ahead) => {
      const truth = moment.trueCells(ahead);
      return truth ? { moment, ahead, truth } : [];
    }),
  );
  if (queries.length === 0) return false;
  forecaster.predict(queries).forEach(({ cells }, at) => {
    const { moment, ahead, truth } = queries[at]!;
    const outcome = { ahead, last: moment.cells(), predicted: cells, truth };
    for (const tally of tallies) tally.add(unit, outcome);
  });
  return true;
}

/** On the match with the most players, where looking at the others costs most. */
async function costOn({ matches }: Recording, forecaster: Forecaster, ahead: number): Promise<TickCost[]> {
  if (matches.length === 0) return [];
  const entry = matches.reduce((a, b) =>
    (b.players.length - a.players.length || b.rows - a.rows) > 0 ? b : a,
  );
  const match = await entry.load();
  const history = forecaster.replay(match);
  const moments: Moment[] = [];
  let index = 0;
  for (const { player, ticks } of match.players)
    for (let row = 0; row < ticks.length; row++)
      if (isSampled(index++, COST_MOMENTS, entry.rows)) moments.push(history.moment(player, row)!);
  return moments.length > 0 ? measureCost(forecaster, moments, ahead) : [];
}

function notesOn({ axes, aheads, gaps, bootstrap }: Omit<Evaluation, 'notes' | 'verdict'>): string[] {
  const unmeasured = aheads.filter((ahead) => !gaps.some((gap) => gap.ahead === ahead));
  const notes: string[] = [];
  if (axes.length === 0) notes.push('The game has no position column, so there is no position error.');
  else if (unmeasured.length > 0)
    notes.push(`No row has a true position ${ticksListed(unmeasured)} later, so those gaps are left out.`);
  if (bootstrap.units === 1) notes.push(`One ${bootstrap.unit} is too few for confidence intervals.`);
  else if (bootstrap.units > 1 && bootstrap.tooFew) {
    const units = counted(bootstrap.units, bootstrap.unit);
    notes.push(
      `${units} are too few for sound confidence intervals: with under ${ENOUGH_UNITS}, they come out too narrow.`,
    );
  }
  return notes;
}

/** As `evaluateTwin`, for a recording and a twin that are open. */
export async function evaluateForecaster(
  recording: Recording,
  forecaster: Forecaster,
  options: Omit<EvaluateOptions, 'recording'>,
): Promise<Evaluation> {
  const { velocityTicks, seed = 1, sampleRows = SAMPLE_ROWS } = options;
  const { layout, matches } = recording;
  const { tickRate } = layout;
  const aheads = aheadsInTicks(options.ahead ?? forecaster.aheads, tickRate);
  const axes = chooseAxes(layout, options.axes);
  const ruler = { axes: axes.map((axis) => positionColumns(layout).indexOf(axis)), velocityTicks };
  const rows = matches.reduce((sum, match) => sum + match.rows, 0);
  const offTypical = (ahead: number): number => Math.abs(ahead / tickRate - TYPICAL_GAP_SECONDS);
  const typical = aheads.reduce((a, b) => (offTypical(b) < offTypical(a) ? b : a));

  const units = new Units(options.unit ?? guessUnit(matches));
  const measured = new Set<number>();
  const gapTallies = aheads.map((ahead) => new GapTally(ahead, ruler));
  const aimTallies = MODEL_NAMES.map((aim) => new AimTally(aim, forecaster.columns, aheads));
  const picker = new ExamplePicker(typical, ruler);
  let done = 0;
  for await (const { match, player, firstRow, moments } of batchesOf(recording, forecaster, options.signal)) {
    const unit = units.numberOf(match, player);
    const sampled = moments.filter((_, at) => isSampled(done + at, sampleRows, rows));
    let hasTruth = tallyAims(forecaster, aimTallies, unit, sampled, aheads);
    const paths = axes.length > 0 ? forecaster.paths(moments) : [];
    for (const tally of gapTallies)
      paths.forEach((path, at) => (hasTruth = tally.add(unit, moments[at]!, path) || hasTruth));
    paths.forEach((path, at) => {
      if (isSampled(done + at, EXAMPLE_ROWS, rows))
        picker.add({ match, player, row: firstRow + at }, moments[at]!, path);
    });
    if (hasTruth) measured.add(unit);
    done += moments.length;
    options.onProgress?.(done / rows);
  }

  const aims = MODEL_NAMES.map((aim, at) => [aim, aimTallies[at]!.figures(seed)]);
  const figures: Omit<Evaluation, 'notes' | 'verdict'> = {
    format: 'aif-evaluation',
    version: EVALUATION_VERSION,
    recording: { path: recording.name, game: layout.name ?? null, tickRate, matches: matches.length, rows },
    model: { path: options.model, version: forecaster.version ?? null },
    aheads,
    axes,
    tuning: tuningAsRun(forecaster.tuning, velocityTicks),
    bootstrap: {
      unit: units.unit,
      units: measured.size,
      tooFew: measured.size < ENOUGH_UNITS,
      resamples: RESAMPLES,
      seed,
    },
    gaps: gapTallies.flatMap((tally) => tally.figures(tickRate, seed) ?? []),
    sampledRows: Math.min(sampleRows, rows),
    aims: Object.fromEntries(aims) as Record<ModelName, AimFigures>,
    examples: await picker.pick(recording, forecaster),
    cost: {
      processor: cpus()[0]?.model.trim() || 'an unknown processor',
      tickMs: 1000 / tickRate,
      ticks: await costOn(recording, forecaster, typical),
    },
  };
  const caution = beyondTraining(forecaster, aheads);
  return {
    ...figures,
    notes: [...notesOn(figures), ...(caution ? [caution] : [])],
    verdict: verdictOf(figures),
  };
}

export async function evaluateTwin(options: EvaluateOptions): Promise<Evaluation> {
  for (const name of ['velocityTicks', 'sampleRows'] as const) {
    const value = options[name];
    if (value !== undefined && !(Number.isInteger(value) && value >= 1))
      throw new InputError(`${name}: is ${value}. Give a whole number of at least 1.`);
  }
  const twin = await openTwin(options, (layout) => chooseAxes(layout, options.axes));
  try {
    return await evaluateForecaster(twin.recording, twin.forecaster, options);
  } finally {
    await twin.close();
  }
}
