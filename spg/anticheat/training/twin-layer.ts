// Trains the twin layer on honest play: it builds the movement tables, and fits each signal's baseline.
import { setImmediate } from 'node:timers/promises';
import { createRandom, shuffled } from '../../../netcode/random.js';
import { sum } from '../../statistics.js';
import type { Dataset } from '../../twin/training/data/dataset.js';
import type { InlineTwin } from '../../twin/twin.js';
import { type Block, countUsableRows, type EvidenceFilter, lastTickOf } from '../evidence-filter.js';
import type { TwinLayer } from '../manifest.js';
import { numberPeople } from '../people.js';
import { SignalSet } from '../signals/signal-set.js';
import type { SignalSums } from '../signals/signal.js';
import { fitBaselines, type PlayerSeries } from './baselines.js';
import { learnTables } from './learn-tables.js';

export interface TwinLayerOptions {
  falseAlarmHours: number;
  /** How many rows the baselines are measured on. The tables are built from several times as many. */
  rows: number;
  seed: number;
  /** Says whether the given share of this layer's time has been used up. */
  isOverdue: (share: number) => boolean;
}

const FOLDS = 4;
const TABLE_ROWS = { factor: 4, max: 2_000_000 };
/** This many blocks are measured even when time is up. With fewer than half of them, there is no layer. */
const MIN_BLOCKS = 120;
const BLOCKS_PER_BATCH = 64;
/** If play must be left out, each player keeps at least this many blocks, and whole players are left out instead. */
const MIN_BLOCKS_PER_PLAYER = 90;
const SHUFFLE_STREAM = 4;

interface PlayerBlocks {
  blocks: Block[];
  fold: number;
  isHeldOut: boolean;
}

/** What was measured of the honest play. A partly usable block counts as that part of a block. */
interface Measurements {
  series: PlayerSeries[];
  usableBlocks: number;
  heldOutBlocks: number;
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
  return stretches.map((stretch, at) => ({
    blocks: [...filter.blocksOf(stretch)],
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
): Promise<Measurements> {
  const measured: Measurements = { series: [], usableBlocks: 0, heldOutBlocks: 0 };
  for (const { blocks, fold, isHeldOut } of players) {
    if (blocks.length === 0) continue;
    const endSeconds = blocks.map((block) => lastTickOf(block) / filter.format.layout.tickRate);
    const seconds = endSeconds.map((end, at) => end - (endSeconds[at - 1] ?? end));
    const sums: SignalSums[] = [];
    measured.series.push({ isHeldOut, sums, seconds });
    for (let from = 0; from < blocks.length; from += BLOCKS_PER_BATCH) {
      const batch = blocks.slice(from, from + BLOCKS_PER_BATCH);
      sums.push(...signalsByFold[fold]!.measure(batch));
      const usableBlocks = sum(batch.map(countUsableRows)) / filter.blockRows;
      measured.usableBlocks += usableBlocks;
      if (isHeldOut) measured.heldOutBlocks += usableBlocks;
      await setImmediate();
      if (measured.usableBlocks >= MIN_BLOCKS && isOverdue(1)) return measured;
    }
  }
  return measured;
}

/**
 * Returns null if there is too little play. The baselines are cross-validated: each player is measured with tables that
 * were built without them, as a new player will be.
 */
export async function trainTwinLayer(
  filter: EvidenceFilter,
  twin: InlineTwin,
  dataset: Dataset,
  { falseAlarmHours, rows, seed, isOverdue }: TwinLayerOptions,
): Promise<TwinLayer | null> {
  const { format, blockRows, blockTicks } = filter;
  const players = assignFolds(filter, dataset, seed);
  const tableBlocks = Math.min(TABLE_ROWS.max, TABLE_ROWS.factor * rows) / blockRows;
  const { all, withoutFold } = learnTables(filter, limitBlocks(players, tableBlocks), FOLDS);
  const signalsByFold = withoutFold.map((tables) => new SignalSet(filter, twin, tables));

  const baselinePlayers = limitBlocks(players, Math.max(MIN_BLOCKS, rows / blockRows));
  const { series, usableBlocks, heldOutBlocks } = await measurePlayers(
    filter,
    baselinePlayers,
    signalsByFold,
    isOverdue,
  );
  if (usableBlocks < MIN_BLOCKS / 2) return null;
  const toMinutes = (blocks: number): number => (blocks * blockTicks) / format.layout.tickRate / 60;
  const minutes = toMinutes(usableBlocks);
  const baselines = fitBaselines(signalsByFold[0]!.signals, series, minutes / 60 / falseAlarmHours);
  return { ...all, norms: baselines, minutes, heldOutMinutes: toMinutes(heldOutBlocks) };
}
