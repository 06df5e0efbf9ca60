import { InputError } from '../../aif/sdk/index.js';
import { prepareModelFolder, saveModel } from '../../aif/sdk/tools.js';
import { sortByLabels, type SortedPlay } from '../audit/training/honest-play.js';
import { type DetectorFigures, DetectorTraining } from '../audit/training/train-detector.js';
import { DEFAULT_FALSE_ALARM_HOURS } from '../audit/training/budget.js';
import { type ForecastFigures, forecastFigures } from '../forecast/figures.js';
import { type Lane, localLane, threadLane } from '../forecast/training/lanes.js';
import {
  FEWEST_ROWS,
  hasPredictedColumns,
  nothingToPredict,
  prepareForecast,
} from '../forecast/training/prepare.js';
import { DEFAULT_RECIPE, type Recipe } from '../forecast/training/recipe.js';
import { trainForecast } from '../forecast/training/train-forecast.js';
import type { Layout } from '../game/layout.generated.js';
import { layoutDifference } from '../game/layout.js';
import { type Backend, type BackendChoice, selectBackend } from './backend.js';
import { openSource, type Source } from './source.js';
import { prepareSteps, trainSteps } from './train-steps.js';
import type { Manifest, ModelName, Purpose } from './twin-model.js';

export interface TrainOptions {
  /** A recording's folder, or a trace of a match. */
  source: string;
  /** The model folder, which gets a new version. */
  model: string;
  minutes?: number;
  /** How many samples each network is trained on. By default, as many as `minutes` should allow. */
  samples?: number;
  seed?: number;
  backend?: BackendChoice;
  /** By default `both` for a trace, or for a recording of one of `serverLayouts`, and else `sidecar`. */
  for?: Purpose;
  /** The games that spg-online can run. */
  serverLayouts?: Layout[];
  /** The one game that the source must be of, in place of `serverLayouts`. */
  gameLayout?: Layout;
  /** What the forecast's networks may use. */
  recipe?: Recipe;
  /** The cheat detector's budget: one false flag in so many player-hours. */
  falseAlarmHours?: number;
  /** Ends training early. The best weights so far are still saved. */
  signal?: AbortSignal;
  onBackend?: (backend: Backend) => void;
  onProgress?: (share: number, model: ModelName) => void;
  onWarning?: (message: string) => void;
  nowMs?: () => number;
}

export interface TrainResult {
  model: string;
  version: string;
  /** The version that was current until now, which stays in the folder. */
  previous?: string;
  backend: Backend['name'];
  seconds: number;
  /** False if the clock or a stop cut training short, so that the same seed may give another model. */
  isRepeatable: boolean;
  /** Of spg-online's networks if they were trained, and else of the forecast's. */
  models: Manifest['models'];
  forecast?: ForecastFigures;
  /** Absent with too little play, or for `server` alone. */
  detector?: DetectorFigures;
}

/** Of the time allowed, left for calibrating and saving. */
const RESERVE = { share: 0.05, seconds: 2 };
/** What the plan expects starting and reading to take. It cannot use the time that they did take, and still repeat. */
const START = { seconds: 4, cellsPerSecond: 2_000_000 };

/** Of the time allowed: the most for the classifier beside a forecast, and what is kept for the detector's twin layer. */
const DETECTOR_SHARE = { labels: 0.25, twin: 0.1 };

/** The play that the forecast learns from, which leaves out labelled players if there is enough without them. */
async function playToLearn(
  source: Source,
  warn: (message: string) => void,
): Promise<SortedPlay & { isHonest: boolean }> {
  const { honest, labelled } = await sortByLabels(source);
  const isHonest = labelled === 0 || honest.reduce((sum, { rows }) => sum + rows, 0) >= FEWEST_ROWS;
  if (!isHonest)
    warn(
      `${source.name}: nearly every player has a label in "${source.layout.label}", so no cheat detector is trained. Leave it empty for honest play.`,
    );
  if (source.layout.label && labelled === 0)
    warn(
      `${source.name}: no player has a label in "${source.layout.label}", so all play is learned as honest. If some is not, check that column's name in the files.`,
    );
  if (!hasPredictedColumns(source.layout) && !(isHonest && labelled > 0)) throw nothingToPredict(source.name);
  return { honest: isHonest ? honest : source.matches, labelled, isHonest };
}

/** The layout of the game that the source is of, if spg-online can run it. */
function servedLayout(source: Source, { gameLayout, serverLayouts }: TrainOptions): Layout | undefined {
  const differenceFrom = (game: Layout): string | undefined =>
    layoutDifference(source.layout, game, 'any order');
  if (!gameLayout) return serverLayouts?.find((game) => differenceFrom(game) === undefined);
  const difference = differenceFrom(gameLayout);
  if (difference === undefined) return gameLayout;
  throw new InputError(`${source.name}: is of another game: ${difference}. Give its own game, or none.`);
}

async function trainOn(
  source: Source,
  options: TrainOptions & Required<Pick<TrainOptions, 'nowMs' | 'onWarning'>>,
  startMs: number,
): Promise<TrainResult> {
  const {
    model,
    minutes = 2,
    samples,
    seed = 1,
    recipe = DEFAULT_RECIPE,
    falseAlarmHours = DEFAULT_FALSE_ALARM_HOURS,
    signal,
    nowMs,
    onWarning,
  } = options;
  const { layout } = source;
  const served = servedLayout(source, options);
  const purpose = options.for ?? (source.isTrace || served ? 'both' : 'sidecar');
  const course =
    purpose === 'sidecar'
      ? undefined
      : prepareSteps(source.name, await source.episodes(served ?? layout), seed);
  const play = purpose === 'server' ? undefined : await playToLearn(source, onWarning);
  const dataset =
    play && (await prepareForecast({ ...source, matches: play.honest }, { seed, recipe, onWarning }));
  const previous = (await prepareModelFolder(model)).at(-1);
  const backend = await selectBackend(options.backend ?? 'auto');
  options.onBackend?.(backend);

  const seconds = minutes * 60;
  const usable = seconds - Math.max(RESERVE.share * seconds, Math.min(RESERVE.seconds, seconds / 2));
  const cells =
    source.matches.reduce((sum, { rows }) => sum + rows, 0) *
    Object.keys({ ...layout.inputs, ...layout.state }).length;
  const left = Math.max(usable / 10, usable - START.seconds - cells / START.cellsPerSecond);
  const common = { seed, nowMs, endMs: startMs + usable * 1000 };
  const hasForecast = dataset !== undefined && hasPredictedColumns(layout);
  const budget = samples === undefined ? { seconds: left } : { samples };
  const detection =
    dataset && play.isHonest
      ? new DetectorTraining(source, dataset, { seed, falseAlarmHours, budget, nowMs, signal, onWarning })
      : undefined;
  if (play?.labelled)
    await detection?.learnLabels(
      nowMs() + (common.endMs - nowMs()) * (hasForecast ? DETECTOR_SHARE.labels : 1),
    );
  const progress = { shares: [course && 0, dataset && 0], name: 'pe-ai' as ModelName };
  const report = (part: number, share: number, name = progress.name): void => {
    progress.shares[part] = share;
    progress.name = name;
    const shares = progress.shares.filter((each) => each !== undefined);
    options.onProgress?.(shares.reduce((sum, each) => sum + each, 0) / shares.length, name);
  };

  // Two cores: one for spg-online's networks and one for the forecast, or both for the forecast.
  const thread = hasForecast ? threadLane({ nowMs, signal }) : undefined;
  const lanes = thread && ([course ? thread : localLane({ nowMs, signal }), thread] satisfies [Lane, Lane]);
  const [steps, forecast] = await Promise.all([
    course &&
      trainSteps(course, {
        ...common,
        backend: backend.name,
        budget: samples === undefined ? { seconds } : { samples },
        signal,
        onProgress: (share, name) => report(0, share, name),
      }),
    lanes &&
      trainForecast(layout, dataset!, {
        ...common,
        endMs: common.endMs - DETECTOR_SHARE.twin * usable * 1000,
        backend: course ? 'wasm' : backend.name,
        budget,
        recipe,
        lanes,
        onProgress: (share) => report(1, share),
      }).then(async (trained) => {
        await detection?.learnTwin(trained.data, thread, common.endMs);
        return trained;
      }),
  ]).finally(() => thread?.close());

  const detector = detection?.result();
  if (!steps && !forecast && !detector) throw nothingToPredict(source.name);
  const version = await saveModel(model, { ...steps?.files, ...forecast?.files, ...detector?.files });
  const figures = forecast && forecastFigures(forecast.data.manifest);
  return {
    model,
    version,
    previous: previous === version ? undefined : previous,
    backend: backend.name,
    seconds: (nowMs() - startMs) / 1000,
    isRepeatable: !steps?.wasCut && !forecast?.wasCut && !detection?.wasCut,
    models: steps?.models ?? figures?.models ?? {},
    forecast: figures,
    detector: detector?.figures,
  };
}

/** Trains the twin on a recording or a trace, and saves it as a new version of a model. */
export async function trainTwin(options: TrainOptions): Promise<TrainResult> {
  const { signal, nowMs = () => performance.now(), onWarning = () => {} } = options;
  const startMs = nowMs();
  const source = await openSource(options.source, { signal, onWarning });
  try {
    return await trainOn(source, { ...options, nowMs, onWarning }, startMs);
  } finally {
    await source.close();
  }
}
