// Trains the twin layer on honest play: it builds the movement tables, and fits each signal's baseline.
import { setImmediate } from 'node:timers/promises';
import { createRandom, shuffled } from '../../../netcode/random.js';
import { sum } from '../../statistics.js';
import type { Track } from '../../twin/history/track.js';
import type { Dataset } from '../../twin/training/data/dataset.js';
import type { InlineTwin } from '../../twin/twin.js';
import type { FalseFlagCheck } from '../budget.js';
import { type Block, countUsableRows, type EvidenceFilter, lastTickOf } from '../evidence-filter.js';
import type { TwinLayer } from '../manifest.js';
import { numberPeople } from '../people.js';
import type { KeyColumns } from '../signals/movement-tables.js';
import { SignalSet } from '../signals/signal-set.js';
import { crossValidate, findFarOutliers, fitBaselines } from './baselines.js';
import { learnTables } from './learn-tables.js';
import { byPerson, type PlayerSeries } from './signal-baseline.js';

export interface TwinLayerOptions {
  falseAlarmHours: number;
  /** How many rows the baselines are measured on. The tables are built from several times as many. */
  rows: number;
  seed: number;
  /** An earlier detector's columns. A few minutes of play cannot tell a character's effect from a map's. */
  keyColumns?: KeyColumns;
  /** Whether nobody has declared the play honest. If so, far outliers do not set the baselines. */
  mayHoldCheats: boolean;
  /** Says whether the given share of this layer's time has been used up. */
  isOverdue: (share: number) => boolean;
}

/** A player who is too far from the others on a signal to have set its limit. */
export interface Outlier {
  track: Track;
  match: readonly Track[];
  signal: string;
}

const FOLDS = 4;
/** The constants get more rows than the other tables, since they cost less and a rare character needs all of its play. */
const TABLE_ROWS = { factor: 4, constantsFactor: 12, max: 2_000_000 };
/** This many blocks are measured even when time is up. With fewer than half of them, there is no layer. */
const MIN_BLOCKS = 120;
const BLOCKS_PER_BATCH = 64;
/** If play must be left out, each player keeps at least this many blocks, and whole players are left out instead. */
const MIN_BLOCKS_PER_PLAYER = 90;
const SHUFFLE_STREAM = 4;

interface PlayerBlocks {
  blocks: Block[];
  person: number;
  fold: number;
  isHeldOut: boolean;
}

interface MeasuredSeries extends PlayerSeries, Omit<Outlier, 'signal'> {
  /** How much of the play was evidence. A partly usable block counts as that part of a block. */
  usableBlocks: number;
}

const blocksOf = (series: MeasuredSeries[]): number => sum(series.map(({ usableBlocks }) => usableBlocks));

function minutesOf({ blockTicks, format }: EvidenceFilter, series: MeasuredSeries[]): number {
  return (blocksOf(series) * blockTicks) / format.layout.tickRate / 60;
}

/** Cuts the play into blocks and assigns each person to a fold. The held-out players come first. */
function assignFolds(
  filter: EvidenceFilter,
  { training, validation }: Dataset,
  seed: number,
): PlayerBlocks[] {
  const random = createRandom(seed, SHUFFLE_STREAM);
  const stretches = [...shuffled(validation, random), ...shuffled(training, random)];
  const people = numberPeople(stretches.map(({ track }) => track.player));
  // Where the ends of play are held out, a track has two stretches, which are still one person's.
  const personOf = new Map(stretches.map(({ track }, at) => [track, people[at]!]));
  return stretches.map((stretch, at) => ({
    blocks: [...filter.blocksOf(stretch)],
    person: personOf.get(stretch.track)!,
    fold: people[at]! % FOLDS,
    isHeldOut: at < validation.length,
  }));
}

/** Keeps the start of each player's play, until about `maxBlocks` are taken. Held-out players keep twice the share. */
function limitBlocks(players: PlayerBlocks[], maxBlocks: number): PlayerBlocks[] {
  const share = maxBlocks / sum(players.map(({ blocks }) => blocks.length));
  const limited: PlayerBlocks[] = [];
  let remaining = maxBlocks;
  for (const player of players) {
    if (remaining <= 0) break;
    const quota = Math.max(MIN_BLOCKS_PER_PLAYER, player.blocks.length * share * (player.isHeldOut ? 2 : 1));
    limited.push({ ...player, blocks: player.blocks.slice(0, quota) });
    remaining -= Math.min(quota, player.blocks.length);
  }
  return limited;
}

/** Measures each player with the signals of their fold, until time is up. */
async function measurePlayers(
  filter: EvidenceFilter,
  players: PlayerBlocks[],
  signalsByFold: SignalSet[],
  isOverdue: TwinLayerOptions['isOverdue'],
): Promise<MeasuredSeries[]> {
  const measured: MeasuredSeries[] = [];
  let totalBlocks = 0;
  for (const { blocks, person, fold, isHeldOut } of players) {
    if (blocks.length === 0) continue;
    const { track, match } = blocks[0]!;
    const endSeconds = blocks.map((block) => lastTickOf(block) / filter.format.layout.tickRate);
    const seconds = endSeconds.map((end, at) => end - (endSeconds[at - 1] ?? end));
    const series: MeasuredSeries = { track, match, person, isHeldOut, sums: [], seconds, usableBlocks: 0 };
    measured.push(series);
    for (let from = 0; from < blocks.length; from += BLOCKS_PER_BATCH) {
      const batch = blocks.slice(from, from + BLOCKS_PER_BATCH);
      series.sums.push(...signalsByFold[fold]!.measure(batch));
      const usableBlocks = sum(batch.map(countUsableRows)) / filter.blockRows;
      series.usableBlocks += usableBlocks;
      totalBlocks += usableBlocks;
      await setImmediate();
      if (totalBlocks >= MIN_BLOCKS && isOverdue(1)) return measured;
    }
  }
  return measured;
}

/** Sums up a cross-validation. Returns undefined if it could judge nobody. */
function countFalseFlags(
  filter: EvidenceFilter,
  { judged, flagged }: Record<'judged' | 'flagged', MeasuredSeries[]>,
): FalseFlagCheck | undefined {
  const withEvidence = judged.filter(({ usableBlocks }) => usableBlocks > 0);
  if (withEvidence.length === 0) return undefined;
  return {
    people: byPerson(withEvidence).length,
    hours: minutesOf(filter, withEvidence) / 60,
    flags: new Set(flagged.map(({ track }) => track)).size,
  };
}

/**
 * Returns null if there is too little play. The baselines are cross-validated: each player is measured with tables that
 * were built without them, as a new player will be.
 */
export async function trainTwinLayer(
  filter: EvidenceFilter,
  twin: InlineTwin,
  dataset: Dataset,
  { falseAlarmHours, rows, seed, keyColumns, mayHoldCheats, isOverdue }: TwinLayerOptions,
): Promise<{ layer: TwinLayer; outliers: Outlier[] } | null> {
  const { blockRows } = filter;
  const players = assignFolds(filter, dataset, seed);
  const limitedTo = (factor: number): PlayerBlocks[] =>
    limitBlocks(players, Math.min(TABLE_ROWS.max, factor * rows) / blockRows);
  const play = {
    forTables: limitedTo(TABLE_ROWS.factor),
    forConstants: limitedTo(TABLE_ROWS.constantsFactor),
  };
  const { all, withoutFold } = learnTables(filter, play, FOLDS, keyColumns);
  const signalsByFold = withoutFold.map((tables) => new SignalSet(filter, twin, tables));

  const baselinePlayers = limitBlocks(players, Math.max(MIN_BLOCKS, rows / blockRows));
  const series = await measurePlayers(filter, baselinePlayers, signalsByFold, isOverdue);
  if (blocksOf(series) < MIN_BLOCKS / 2) return null;

  const minutes = minutesOf(filter, series);
  const { signals } = signalsByFold[0]!;
  const allowedFlags = minutes / 60 / falseAlarmHours;
  const norms = fitBaselines(signals, series, allowedFlags, { mayHoldCheats });
  const check = countFalseFlags(filter, crossValidate(signals, series, allowedFlags, { mayHoldCheats }));
  const heldOutMinutes = minutesOf(
    filter,
    series.filter(({ isHeldOut }) => isHeldOut),
  );
  const outliers = mayHoldCheats ? findFarOutliers(signals, series, norms) : [];
  return {
    layer: { ...all, norms, minutes, heldOutMinutes, check },
    outliers: outliers.map(({ series: { track, match }, signal }) => ({ track, match, signal })),
  };
}
