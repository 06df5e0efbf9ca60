// Trains a whole model: the twin's networks, and then the cheat detector, which builds on them.
// If nothing in a labelled recording is predicted, the model's version holds only a detector.
import { InputError, openModel } from '../aif/sdk/index.js';
import { type ModelFiles, openResource, prepareModelFolder, saveModel } from '../aif/sdk/tools.js';
import { DETECTOR_FILE, type DetectorManifest, readDetectorManifest } from './anticheat/manifest.js';
import { withVerdicts } from './anticheat/moderator-verdicts.js';
import type { KeyColumns } from './anticheat/signals/movement-tables.js';
import { type LabelSplit, splitByLabel } from './anticheat/training/label-split.js';
import { DEFAULT_FALSE_ALARM_HOURS } from './anticheat/training/threshold.js';
import { detectorCost, type DetectorFigures, trainDetector } from './anticheat/training/train-detector.js';
import type { Layout } from './game/layout.generated.js';
import { layoutDifference } from './game/layout.js';
import { openSource } from './recordings/open-source.js';
import type { Recording } from './recordings/recording.js';
import { sum } from './statistics.js';
import { type Backend, type BackendChoice, selectBackend } from './twin/layers/backend.js';
import { loadNetworks } from './twin/layers/load-networks.js';
import { MANIFEST_FILE, weightsFile, type WeightsName } from './twin/model-files/manifest.js';
import { checkFit, hasPart } from './twin/model-files/model-part.js';
import { auditCost } from './twin/training/audit/train-audit-networks.js';
import {
  hasPredictedColumns,
  MIN_TRAINING_ROWS,
  nothingToPredictError,
  prepareDataset,
} from './twin/training/data/prepare.js';
import { computeTwinMetrics, type TwinMetrics } from './twin/training/metrics.js';
import { type TrainedTwin, trainNetworks } from './twin/training/train-networks.js';
import {
  type CatchUp,
  describeCatchUp,
  type EarlierModel,
  extendProfile,
  inColumnOrderOf,
  readEarlierModel,
} from './twin/training/warm-start/earlier-model.js';
import { InlineTwin } from './twin/twin.js';

export interface TrainOptions {
  /** A recording's folder, or a trace of a match. */
  source: string;
  /** The model folder, which gets a new version. */
  model: string;
  /** A model of the same game to go on from, as after a patch. It may be the folder `model` itself. */
  from?: string;
  /** The time to take, in minutes. By default it is 2, or with `samples` as long as those need. */
  minutes?: number;
  /** Ends training after this many samples. An earlier result's `samples` gives its model again, byte for byte. */
  samples?: number;
  seed?: number;
  backend?: BackendChoice;
  /** The layout of the game that the source must be from. */
  gameLayout?: Layout;
  /** A file of moderators' verdicts, which label the source's players. */
  verdicts?: string;
  /** False leaves the cheat detector out. */
  detector?: boolean;
  /** The cheat detector's budget: one false flag in this many player-hours. */
  falseAlarmHours?: number;
  /** Ends training early. The best weights so far are still saved. */
  signal?: AbortSignal;
  onBackend?: (backend: Backend) => void;
  onProgress?: (share: number) => void;
  onWarning?: (message: string) => void;
  nowMs?: () => number;
}

export interface TrainResult {
  /** The model folder. */
  model: string;
  /** The new version in that folder, which is a hash of its files. */
  version: string;
  /** The version that was current before, which stays in the folder. */
  previous?: string;
  /** With `from`: what training went on from, and what the new play added and lacked. */
  from?: CatchUp;
  /** The TensorFlow.js backend that trained the model. A model from either runs on both. */
  backend: Backend['name'];
  /** How long training took, including reading the source. */
  seconds: number;
  /** How many samples each network was trained on. */
  samples: number;
  /** Whether `samples` and the same seed give this model again. False if training was stopped, or the detector ran out of time. */
  isRepeatable: boolean;
  /** Each AI AIM's error on the held-out play, against its best classic method. */
  models: TwinMetrics['models'];
  /** The twin's errors for each gap length and column. Absent for a game that declares nothing to predict. */
  forecast?: TwinMetrics;
  /** What the cheat detector was trained on. Absent with `--no-detector`, or with too little play. */
  detector?: DetectorFigures;
}

const DEFAULT_MINUTES = 2;
/**
 * The time of calibrating and saving, counted in training samples: a fixed number plus a share of those trained on, up
 * to a limit.
 */
const FINISHING = { samples: 25_000, share: 0.04, maxSamples: 110_000 };
/**
 * The detector's effort follows from the number of samples. With no networks to train, each minute counts as this many.
 */
const SAMPLES_PER_MINUTE = 400_000;

/** Selects the play to train on. Labelled players are left out, if enough rows remain without them. */
async function selectTrainingPlay(
  source: Recording,
  warn: (message: string) => void,
): Promise<LabelSplit & { isHonest: boolean }> {
  const { honest, labelled } = await splitByLabel(source);
  const isHonest = labelled === 0 || sum(honest.map(({ rows }) => rows)) >= MIN_TRAINING_ROWS;
  if (!isHonest)
    warn(
      `${source.name}: nearly every player has a label in "${source.layout.label}", so no cheat detector is trained. Leave it empty for honest play.`,
    );
  if (source.layout.label && labelled === 0)
    warn(
      `${source.name}: no player has a label in "${source.layout.label}", so all play is learned as honest. If some is not, check that column's name in the files.`,
    );
  if (!hasPredictedColumns(source.layout) && !(isHonest && labelled > 0))
    throw nothingToPredictError(source.name);
  return { honest: isHonest ? honest : source.matches, labelled, isHonest };
}

function checkGame({ name, layout }: Recording, game: Layout): void {
  const difference = layoutDifference(layout, game);
  if (difference !== undefined)
    throw new InputError(`${name}: is of another game: ${difference}. Give its own game, or none.`);
}

/** The model to go on from, with its cheat detector if it has one. */
async function openEarlier(path: string): Promise<EarlierModel & { detector?: DetectorManifest }> {
  const folder = await openResource(path);
  const twin = await readEarlierModel(folder);
  const stored = await openModel(folder);
  return hasPart(folder, stored, DETECTOR_FILE)
    ? { ...twin, detector: await readDetectorManifest(stored) }
    : twin;
}

function keyColumnsOf(detector: DetectorManifest | undefined): KeyColumns | undefined {
  const { state = null, context = null } = detector?.twin?.tables ?? {};
  // With no context, the earlier play may have had only one character, and the new play may bring a second.
  return context === null ? undefined : { state, context };
}

/** The detector is measured on the new play alone, so it may lack a layer that the earlier one had. */
function warnOfLostLayers(
  earlier: DetectorManifest,
  figures: DetectorFigures | undefined,
  warn: (message: string) => void,
): void {
  if (earlier.twin && !figures?.twin)
    warn(
      'the new play is too little for a cheat detector, and the earlier one is not kept. Give it some minutes of honest play.',
    );
  if (earlier.labels && !figures?.labels)
    warn(
      'the earlier classifier of labelled cheats is not kept. To train one again, add labelled play to the new play.',
    );
}

function twinFiles({ manifest, weights }: TrainedTwin): ModelFiles {
  const files: ModelFiles = { [MANIFEST_FILE]: `${JSON.stringify(manifest, null, 2)}\n` };
  for (const [name, { buffer, byteOffset, byteLength }] of Object.entries(weights))
    files[weightsFile(name as WeightsName)] = new Uint8Array(buffer, byteOffset, byteLength);
  return files;
}

async function trainOn(
  source: Recording & { isReviewed?: boolean },
  options: TrainOptions & Required<Pick<TrainOptions, 'nowMs' | 'onWarning'>>,
  startMs: number,
  from: Awaited<ReturnType<typeof openEarlier>> | undefined,
): Promise<TrainResult> {
  const { model, seed = 1, signal, nowMs, onWarning } = options;
  const falseAlarmHours =
    options.falseAlarmHours ?? from?.detector?.falseAlarmHours ?? DEFAULT_FALSE_ALARM_HOURS;
  const maxSamples = options.samples ?? Infinity;
  const minutes = options.minutes ?? (maxSamples < Infinity ? Infinity : DEFAULT_MINUTES);
  const { layout } = source;
  if (options.gameLayout) checkGame(source, options.gameLayout);
  const play = await selectTrainingPlay(source, onWarning);
  const keyColumns = keyColumnsOf(from?.detector);
  // Only the detector's tables need new play of a value. Where they did not depend on a column, it judges every value.
  const needsNewPlay = (column: number): boolean => !keyColumns || Object.values(keyColumns).includes(column);
  const dataset = await prepareDataset(
    { ...source, matches: play.honest },
    { seed, onWarning, extendProfile: from && ((measured) => extendProfile(from, measured, needsNewPlay)) },
  );
  const previous = (await prepareModelFolder(model)).at(-1);
  const backend = await selectBackend(options.backend ?? 'auto');
  options.onBackend?.(backend);

  const wantsDetector = options.detector !== false && play.isHonest;
  const hasLabels = play.labelled > 0;
  const allowedMs = minutes * 60_000;
  // Training must stop early enough for the work that follows it, whose cost is estimated in samples.
  const timeShare = (samples: number, sampleMs: number): number => {
    const finishing = Math.min(FINISHING.maxSamples, FINISHING.samples + FINISHING.share * samples);
    const detecting = auditCost(samples) + detectorCost(samples, dataset.rows, hasLabels);
    const remainingWork = finishing + (wantsDetector ? detecting : 0);
    return signal?.aborted ? Infinity : (nowMs() - startMs + remainingWork * sampleMs) / allowedMs;
  };
  const schedule = {
    maxSamples,
    timeShare,
    nowMs,
    onProgress: (share: number) => options.onProgress?.(Math.min(1, share)),
  };
  const trained = hasPredictedColumns(layout)
    ? await trainNetworks(
        layout,
        dataset,
        { seed, backend: backend.name, isForAudits: wantsDetector, from, signal },
        schedule,
      )
    : undefined;
  const samples =
    trained?.manifest.training.samples ?? options.samples ?? Math.ceil(minutes * SAMPLES_PER_MINUTE);

  const twin =
    trained &&
    new InlineTwin({ layout, measured: trained.manifest }, loadNetworks(trained.manifest, trained.weights));
  const endMs = startMs + allowedMs;
  const detection = {
    twin,
    hasLabels,
    isReviewed: source.isReviewed,
    keyColumns,
    samples,
    seed,
    falseAlarmHours,
    nowMs,
    endMs,
    signal,
    onWarning,
  };
  const detector = wantsDetector ? await trainDetector(source, dataset, detection) : undefined;
  twin?.close();
  if (!trained && !detector?.figures) throw nothingToPredictError(source.name);

  if (from?.detector && wantsDetector) warnOfLostLayers(from.detector, detector?.figures, onWarning);
  const version = await saveModel(model, { ...(trained && twinFiles(trained)), ...detector?.files });
  const figures = trained && computeTwinMetrics(trained.manifest);
  return {
    model,
    version,
    previous: previous === version ? undefined : previous,
    from: from && describeCatchUp(from, dataset.profile),
    backend: backend.name,
    seconds: (nowMs() - startMs) / 1000,
    samples,
    isRepeatable: !signal?.aborted && !detector?.wasCut,
    models: figures?.models ?? {},
    forecast: figures,
    detector: detector?.figures,
  };
}

/** Trains the twin on a recording or a trace, and saves it as a new version of a model. */
export async function trainTwin(options: TrainOptions): Promise<TrainResult> {
  const { signal, nowMs = () => performance.now(), onWarning = () => {} } = options;
  const startMs = nowMs();
  const from = options.from === undefined ? undefined : await openEarlier(options.from);
  const source = await openSource(options.source, { signal, onWarning });
  try {
    const labelled = options.verdicts ? await withVerdicts(source, options.verdicts, onWarning) : source;
    if (from) checkFit(from, from.manifest.layout, source.layout);
    const play = from ? inColumnOrderOf(from.manifest.layout, labelled) : labelled;
    return await trainOn(play, { ...options, nowMs, onWarning }, startMs, from);
  } finally {
    await source.close();
  }
}
