import { calibrateView } from '../aim/view-calibration.js';
import type { Block, EvidenceFilter } from '../evidence-filter.js';
import type { LearnedTables } from '../signals/learned-tables.js';
import { buildTables, chooseKeyColumns } from './build-tables.js';

/** Learns the tables from all the players, and for each fold from the players outside it. */
export function learnTables(
  filter: EvidenceFilter,
  players: { blocks: Block[]; fold: number }[],
  foldCount: number,
): { all: LearnedTables; withoutFold: LearnedTables[] } {
  const { format } = filter;
  const blocksOf = (isTaken: (fold: number) => boolean): Block[] =>
    players.filter(({ fold }) => isTaken(fold)).flatMap(({ blocks }) => blocks);
  const outside = (excluded: number): Block[] => blocksOf((fold) => fold !== excluded);
  const all = blocksOf(() => true);
  const columns = chooseKeyColumns(
    format,
    outside(0),
    blocksOf((fold) => fold === 0),
  );
  const view = calibrateView(filter, all);
  const learn = (blocks: Block[]): LearnedTables => ({ tables: buildTables(format, blocks, columns), view });
  return {
    all: learn(all),
    withoutFold: Array.from({ length: foldCount }, (_, fold) => learn(outside(fold))),
  };
}
