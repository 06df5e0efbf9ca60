// Learns the twin's layer from honest play.
import { setImmediate } from 'node:timers/promises';
import { createRandom, shuffled } from '../../../netcode/random.js';
import type { Dataset } from '../../twin/training/data/dataset.js';
import type { InlineTwin } from '../../twin/twin.js';
import { personIds } from '../auc.js';
import type { Block, EvidenceFilter } from '../evidence-filter.js';
import type { TwinLayer } from '../manifest.js';
import { SignalSet } from '../signals/signal-set.js';
import { fitBaselines, type PlayerSeries } from './baselines.js';
import { buildTables, chooseColumns } from './build-tables.js';

export interface TwinLayerOptions {
  falseAlarmHours: number;
  /** How many rows the norms are measured on. The tables are built from several times as many. */
  rows: number;
  seed: number;
  /** Asked with the share of the time that the work so far may have taken. */
  isOverdue: (share: number) => boolean;
}

const FOLDS = 4;
const TABLE_ROWS = { factor: 4, most: 2_000_000 };
/** So many blocks are read even when time is up, and fewer than half of that are too few. */
const FEWEST_BLOCKS = 120;
const BLOCKS_AT_ONCE = 64;
/** Where play has to be cut, each player keeps at least so many blocks, and players are left out instead. */
const SHORTEST_CUT = 90;

interface Player {
  blocks: Block[];
  fold: number;
  isHeldOut: boolean;
}

/** The start of each player's blocks, about `most` in all. Held-out players come first, and keep more. */
function cutTo(players: Player[], most: number): Player[] {
  const share = most / players.reduce((sum, { blocks }) => sum + blocks.length, 0);
  const kept: Player[] = [];
  for (const player of players) {
    const wanted = Math.max(SHORTEST_CUT, player.blocks.length * share * (player.isHeldOut ? 2 : 1));
    if (most > 0) kept.push({ ...player, blocks: player.blocks.slice(0, wanted) });
    most -= Math.min(wanted, player.blocks.length);
  }
  return kept;
}

function playersOf(filter: EvidenceFilter, { training, validation }: Dataset, seed: number): Player[] {
  const random = createRandom(seed, 4);
  const stretches = [...shuffled(validation, random), ...shuffled(training, random)];
  const people = personIds(stretches.map(({ track }) => track.player));
  const places = new Map([...new Set(people)].map((person, at) => [person, at]));
  return stretches.map((stretch, at) => ({
    blocks: [...filter.blocksOf(stretch)],
    fold: places.get(people[at]!)! % FOLDS,
    isHeldOut: at < validation.length,
  }));
}

/** Each player is read with tables that were built without them, as a stranger would be. */
export async function trainTwinLayer(
  filter: EvidenceFilter,
  twin: InlineTwin,
  dataset: Dataset,
  options: TwinLayerOptions,
): Promise<TwinLayer | null> {
  const { format } = filter;
  const everyone = playersOf(filter, dataset, options.seed);
  const tabled = cutTo(
    everyone,
    Math.min(TABLE_ROWS.most, TABLE_ROWS.factor * options.rows) / filter.blockRows,
  );
  const blocksOf = (isWanted: (fold: number) => boolean): Block[] =>
    tabled.filter(({ fold }) => isWanted(fold)).flatMap(({ blocks }) => blocks);
  const columns = chooseColumns(
    format,
    blocksOf((fold) => fold > 0),
    blocksOf((fold) => fold === 0),
  );
  const tables = buildTables(
    format,
    blocksOf(() => true),
    columns,
  );
  const readers = Array.from(
    { length: FOLDS },
    (_, own) =>
      new SignalSet(
        filter,
        twin,
        buildTables(
          format,
          blocksOf((fold) => fold !== own),
          columns,
        ),
      ),
  );

  const accounts: PlayerSeries[] = [];
  const read = { all: 0, heldOut: 0 };
  let isCut = false;
  for (const { blocks, fold, isHeldOut } of cutTo(
    everyone,
    Math.max(FEWEST_BLOCKS, options.rows / filter.blockRows),
  )) {
    const account: PlayerSeries = { isHeldOut, readings: [], seconds: [] };
    for (let from = 0; from < blocks.length && !isCut; from += BLOCKS_AT_ONCE) {
      const some = blocks.slice(from, from + BLOCKS_AT_ONCE);
      account.readings.push(
        ...readers[fold]!.read(some, Array.from(readers[fold]!.questions(some), twin.predict)),
      );
      const real =
        some.reduce((sum, { runs }) => sum + runs.filter((run) => run > 0).length, 0) / filter.blockRows;
      [read.all, read.heldOut] = [read.all + real, read.heldOut + (isHeldOut ? real : 0)];
      await setImmediate();
      isCut = read.all >= FEWEST_BLOCKS && options.isOverdue(1);
    }
    const ends = blocks.map(({ track, to }) => track.ticks[to - 1]! / format.layout.tickRate);
    account.seconds = ends.map((time, at) => time - (ends[at - 1] ?? time));
    if (account.readings.length > 0) accounts.push(account);
  }

  if (read.all < FEWEST_BLOCKS / 2) return null;
  const minutesOf = (blocks: number): number => (blocks * filter.blockTicks) / format.layout.tickRate / 60;
  const minutes = minutesOf(read.all);
  const norms = fitBaselines(readers[0]!.signals, accounts, minutes / 60 / options.falseAlarmHours);
  return { tables, norms, minutes, heldOutMinutes: minutesOf(read.heldOut) };
}
