import { calibrateView } from '../aim/view-calibration.js';
import type { Block, EvidenceFilter } from '../evidence-filter.js';
import type { LearnedTables } from '../signals/learned-tables.js';
import type { KeyColumns } from '../signals/movement-tables.js';
import { buildTables, chooseKeyColumns } from './build-tables.js';
import { ConstantFinder, isUseful } from './find-constants.js';
import { measureHazards } from './measure-hazards.js';

/** Learns the tables from all the players, and for each fold from the players outside it. */
export function learnTables(
  filter: EvidenceFilter,
  { forTables, forConstants }: Record<'forTables' | 'forConstants', { blocks: Block[]; fold: number }[]>,
  foldCount: number,
  knownColumns?: KeyColumns,
): { all: LearnedTables; withoutFold: LearnedTables[] } {
  const { format } = filter;
  const folds = [...Array(foldCount).keys()];
  const foldsWithout = (excluded: number): number[] => folds.filter((fold) => fold !== excluded);
  const blocksOf = (taken: number[], players = forTables): Block[] =>
    players.filter(({ fold }) => taken.includes(fold)).flatMap(({ blocks }) => blocks);
  const columns = knownColumns ?? chooseKeyColumns(format, blocksOf(foldsWithout(0)), blocksOf([0]));
  const view = calibrateView(filter, blocksOf(folds));
  const hazards = measureHazards(filter, blocksOf(folds), view);

  const finder = new ConstantFinder(filter, columns);
  const samples = folds.map((fold) => finder.sample(blocksOf([fold], forConstants)));
  const allConstants = finder.tablesOf(samples);
  const learn = (taken: number[]): LearnedTables => {
    const found = finder.tablesOf(taken.map((fold) => samples[fold]!));
    // Every fold must have the same signals, so all of the play decides which quantities are signals.
    const constants = allConstants.flatMap((table, at) =>
      isUseful(table, allConstants) ? { ...table, constants: found[at]!.constants } : [],
    );
    return { tables: buildTables(format, blocksOf(taken), columns), constants, hazards, view };
  };
  return { all: learn(folds), withoutFold: folds.map((fold) => learn(foldsWithout(fold))) };
}
