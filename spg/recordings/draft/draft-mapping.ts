import { columnKey } from '../../game/column-names.js';
import type { Mapping } from '../../game/layout.generated.js';
import { ANY_FILE } from '../mapping/path-names.js';
import type { SourceFile } from '../tables/read-table.js';
import { type ClockColumns, findClocks } from './find-clock.js';
import { findCountdown } from './find-countdown.js';
import { findKeys } from './find-keys.js';
import { areTableParts, playerPathPattern } from './find-paths.js';
import { findVectors } from './find-vectors.js';
import { findWide } from './find-wide.js';
import { GroupingScorer } from './grouping-scorer.js';
import { isFileForEachPlayer } from './player-files.js';
import { namedLikePosition, type SampledColumn, sampleFile, sampleMainFile } from './sample.js';
import { rankOf } from './vocabulary.js';

export interface MappingDraft {
  /** The mapping has no unit of time yet, since finding that may take the whole recording. */
  mapping: Mapping;
  clocks: ClockColumns;
  /** The columns that are named like a position. A file that has none of them holds something else. */
  positions: string[];
  /** What the row of units says of each column. */
  units: Map<string, string>;
  /** Questions for the user. */
  checks: string[];
}

export function withoutUndefined(mapping: Mapping): Mapping {
  return Object.fromEntries(Object.entries(mapping).filter(([, value]) => value !== undefined));
}

/**
 * Drafts the mapping from the start of one file: where the logger keeps the match, the player, the clock and any
 * vectors.
 */
export async function draftMapping(name: string, files: SourceFile[]): Promise<MappingDraft> {
  let sample = await sampleMainFile(name, files);
  const hasPlayerColumn = sample.header.some(
    (column) => rankOf(column, 'player') >= 0 && !/^(id|name)$/i.test(column),
  );
  const wide = hasPlayerColumn ? undefined : findWide(sample.header);
  if (wide) sample = await sampleFile(sample.file, { wide });
  const clocks = findClocks(sample);
  const clockColumns = [clocks.tick, clocks.time].filter((column) => column !== undefined);
  const { match, round, player, qualifier } = findKeys(sample, clockColumns, { isWide: wide !== undefined });
  const keys = [match, round, qualifier, player].filter((column) => column !== undefined);
  // If players move within a tick, each drawn frame was logged, and the time is the finer clock.
  if (clocks.tick && clocks.time && new GroupingScorer(sample, clocks.tick).movesWithinTicks(keys))
    clocks.tick = undefined;
  const paths = files.map((file) => file.name);
  const hasFilePerPlayer =
    !wide && (!player || (!match && (await isFileForEachPlayer(sample, files, player, clockColumns[0]!))));
  const matchPath = !match && areTableParts(paths) ? `{match}${ANY_FILE}` : undefined;
  const playerKeys = keys.filter((key) => key !== round);
  const countdown = clocks.time && !clocks.tick ? findCountdown(sample, clocks.time, playerKeys) : undefined;
  const columns = findVectors(sample, [...clockColumns, ...keys]);

  const nameUnlessDefault = (column: SampledColumn | undefined, defaultName: string): string | undefined =>
    column && columnKey(column.name) !== defaultName ? column.name : undefined;
  const playerName = hasFilePerPlayer ? player?.name : nameUnlessDefault(player, 'player');
  const fields = {
    match: nameUnlessDefault(match, 'match'),
    round: round?.name,
    player: qualifier ? [qualifier.name, player!.name] : playerName,
    tick: nameUnlessDefault(clocks.tick, 'tick'),
    time: clocks.tick ? undefined : clocks.time?.name,
    countsDown: countdown?.countsDown || undefined,
    path: hasFilePerPlayer ? playerPathPattern(paths) : matchPath,
    wide,
    columns: Object.keys(columns).length > 0 ? columns : undefined,
  };
  return {
    mapping: withoutUndefined(fields),
    clocks,
    positions: namedLikePosition(sample).map((column) => column.name),
    units: new Map(sample.columns.map((column) => [column.name, column.unit])),
    checks: countdown?.checks ?? [],
  };
}
