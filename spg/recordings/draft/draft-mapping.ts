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
  /** With no unit of time yet, which may take the whole recording to tell. */
  mapping: Mapping;
  clocks: ClockColumns;
  /** The columns that are named like a position. A file that has none of them holds something else. */
  positions: string[];
  /** What the row of units says of each column. */
  units: Map<string, string>;
  /** What to confirm. */
  checks: string[];
}

/** Works out, from the start of one file, where a logger keeps what a plain recording has. */
export async function draftMapping(name: string, files: SourceFile[]): Promise<MappingDraft> {
  let sample = await sampleMainFile(name, files);
  const hasPlayers = sample.header.some(
    (column) => rankOf(column, 'player') >= 0 && !/^(id|name)$/i.test(column),
  );
  const wide = hasPlayers ? undefined : findWide(sample.header);
  if (wide) sample = await sampleFile(sample.file, { wide });
  const clocks = findClocks(sample);
  const clockColumns = [clocks.tick ?? [], clocks.time ?? []].flat();
  const { match, round, player, qualifier } = findKeys(sample, clockColumns, wide !== undefined);
  const keys = [match ?? [], round ?? [], qualifier ?? [], player ?? []].flat();
  if (clocks.tick && clocks.time && new GroupingScorer(sample, clocks.tick).movesWithinTicks(keys))
    clocks.tick = undefined;
  const paths = files.map((file) => file.name);
  const isFileAPlayer =
    !wide && (!player || (!match && (await isFileForEachPlayer(sample, files, player, clockColumns[0]!))));
  const matchPath = !match && areTableParts(paths) ? `{match}${ANY_FILE}` : undefined;
  const players = keys.filter((key) => key !== round);
  const countdown = clocks.time && !clocks.tick ? findCountdown(sample, clocks.time, players) : undefined;
  const columns = findVectors(sample, [...clockColumns, ...keys]);

  const unlessPlain = (column: SampledColumn | undefined, plain: string): string | undefined =>
    column && columnKey(column.name) !== plain ? column.name : undefined;
  const playerName = isFileAPlayer ? player?.name : unlessPlain(player, 'player');
  const fields = {
    match: unlessPlain(match, 'match'),
    round: round?.name,
    player: qualifier ? [qualifier.name, player!.name] : playerName,
    tick: unlessPlain(clocks.tick, 'tick'),
    time: clocks.tick ? undefined : clocks.time?.name,
    countsDown: countdown?.countsDown || undefined,
    path: isFileAPlayer ? playerPathPattern(paths) : matchPath,
    wide,
    columns: Object.keys(columns).length > 0 ? columns : undefined,
  };
  return {
    mapping: Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined)),
    clocks,
    positions: namedLikePosition(sample).map((column) => column.name),
    units: new Map(sample.columns.map((column) => [column.name, column.unit])),
    checks: countdown?.checks ?? [],
  };
}
