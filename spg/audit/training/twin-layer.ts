// Learns the twin's layer from honest play. It is a job of a training lane, so it takes and gives plain data.
import { setImmediate } from 'node:timers/promises';
import { createRandom, shuffled } from '../../../netcode/random.js';
import { type ForecastData, loadLearned } from '../../forecast/learned.js';
import type { Dataset } from '../../forecast/training/dataset.js';
import type { Fit, Pace } from '../../forecast/training/fit.js';
import { type Block, type Cadence, Footing } from '../footing.js';
import type { TwinLayer } from '../manifest.js';
import { peopleOf } from '../ranking.js';
import { allSigns } from '../signs/all.js';
import { type Account, fitNorms } from './norms.js';
import { buildTables, chooseColumns } from './tables.js';

export interface TwinLayerJob {
  forecast: ForecastData;
  dataset: Dataset;
  cadence: Cadence;
  falseAlarmHours: number;
  /** How many rows the norms are measured on. The tables are built from several times as many. */
  rows: number;
  seed: number;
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

function playersOf(footing: Footing, { training, validation }: Dataset, seed: number): Player[] {
  const random = createRandom(seed, 4);
  const stretches = [...shuffled(validation, random), ...shuffled(training, random)];
  const people = peopleOf(stretches.map(({ track }) => track.player));
  const places = new Map([...new Set(people)].map((person, at) => [person, at]));
  return stretches.map((stretch, at) => ({
    blocks: [...footing.blocksOf(stretch)],
    fold: places.get(people[at]!)! % FOLDS,
    isHeldOut: at < validation.length,
  }));
}

/** Each player is read with tables that were built without them, as a stranger would be. */
export async function learnTwinLayer(
  job: TwinLayerJob,
  pace: Pace,
): Promise<{ layer: TwinLayer | null; end: Fit['end'] }> {
  const networks = loadLearned(job.forecast);
  const { format } = networks;
  const footing = new Footing(format, job.cadence);
  const everyone = playersOf(footing, job.dataset, job.seed);
  const tabled = cutTo(everyone, Math.min(TABLE_ROWS.most, TABLE_ROWS.factor * job.rows) / footing.blockRows);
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
  const readers = Array.from({ length: FOLDS }, (_, own) =>
    allSigns(
      footing,
      networks,
      buildTables(
        format,
        blocksOf((fold) => fold !== own),
        columns,
      ),
    ),
  );

  const accounts: Account[] = [];
  const read = { all: 0, heldOut: 0 };
  let end: Fit['end'] = 'planned';
  for (const { blocks, fold, isHeldOut } of cutTo(
    everyone,
    Math.max(FEWEST_BLOCKS, job.rows / footing.blockRows),
  )) {
    const account: Account = { isHeldOut, readings: [], seconds: [] };
    for (let from = 0; from < blocks.length && end === 'planned'; from += BLOCKS_AT_ONCE) {
      const some = blocks.slice(from, from + BLOCKS_AT_ONCE);
      account.readings.push(...readers[fold]!.read(some));
      const real =
        some.reduce((sum, { runs }) => sum + runs.filter((run) => run > 0).length, 0) / footing.blockRows;
      [read.all, read.heldOut] = [read.all + real, read.heldOut + (isHeldOut ? real : 0)];
      await setImmediate();
      if (read.all >= FEWEST_BLOCKS && pace.timeShare() >= 1) end = 'clock';
    }
    const ends = blocks.map(({ track, to }) => track.ticks[to - 1]! / format.layout.tickRate);
    account.seconds = ends.map((time, at) => time - (ends[at - 1] ?? time));
    if (account.readings.length > 0) accounts.push(account);
  }
  networks.close();
  if (read.all < FEWEST_BLOCKS / 2) return { layer: null, end };
  const minutesOf = (blocks: number): number => (blocks * footing.blockTicks) / format.layout.tickRate / 60;
  const minutes = minutesOf(read.all);
  const norms = fitNorms(readers[0]!.signs, accounts, minutes / 60 / job.falseAlarmHours);
  return { layer: { tables, norms, minutes, heldOutMinutes: minutesOf(read.heldOut) }, end };
}
