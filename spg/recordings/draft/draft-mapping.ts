import type { Mapping } from '../../game/layout.generated.js';
import { columnKey } from '../csv-header.js';
import type { SourceFile } from '../tables/table.js';
import { type Clocks, findClocks } from './find-clock.js';
import { playerPathPattern } from './find-paths.js';
import { findKeys } from './find-players.js';
import { findVectors } from './find-vectors.js';
import { findWide } from './find-wide.js';
import { Grouping } from './grouping.js';
import { namedLikePosition, type SampledColumn, sampleOf, samplePlay } from './sample.js';
import { rankOf } from './vocabulary.js';

export interface MappingDraft {
  /** With no unit of time yet, which may take the whole recording to tell. */
  mapping: Mapping;
  clocks: Clocks;
  /** The columns that are named like a position. A file that has none of them holds something else. */
  positions: string[];
  /** What the row of units says of each column. */
  units: Map<string, string>;
}

/** Whether a file holds one player, and is named after them. */
function isNamedAfter(file: SourceFile, { filled }: SampledColumn): boolean {
  const words = (text: string): string =>
    ` ${text
      .toLowerCase()
      .match(/\p{L}+|\d+/gu)
      ?.join(' ')} `;
  return new Set(filled).size === 1 && words(file.name).includes(words(filled[0]!));
}

/** Works out, from the start of one file, where a logger keeps what a plain recording has. */
export async function draftMapping(name: string, files: SourceFile[]): Promise<MappingDraft> {
  let sample = await samplePlay(name, files);
  const hasPlayers = sample.header.some(
    (column) => rankOf(column, 'player') >= 0 && !/^(id|name)$/i.test(column),
  );
  const wide = hasPlayers ? undefined : findWide(sample.header);
  if (wide) sample = await sampleOf(sample.file, { wide });
  const clocks = findClocks(sample);
  const clockColumns = [clocks.tick ?? [], clocks.time ?? []].flat();
  const { match, round, player } = findKeys(sample, clockColumns, wide !== undefined);
  const keys = [match ?? [], round ?? [], player ?? []].flat();
  if (clocks.tick && clocks.time && new Grouping(sample, clocks.tick).movesWithinTicks(keys))
    clocks.tick = undefined;
  const isFileAPlayer =
    !wide && (!player || (!match && files.length > 1 && isNamedAfter(sample.file, player)));
  const columns = findVectors(sample, [...clockColumns, ...keys]);

  const unlessPlain = (column: SampledColumn | undefined, plain: string): string | undefined =>
    column && columnKey(column.name) !== plain ? column.name : undefined;
  const fields = {
    match: unlessPlain(match, 'match'),
    round: round?.name,
    player: isFileAPlayer ? player?.name : unlessPlain(player, 'player'),
    tick: unlessPlain(clocks.tick, 'tick'),
    time: clocks.tick ? undefined : clocks.time?.name,
    path: isFileAPlayer ? playerPathPattern(files.map((file) => file.name)) : undefined,
    wide,
    columns: Object.keys(columns).length > 0 ? columns : undefined,
  };
  return {
    mapping: Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined)),
    clocks,
    positions: namedLikePosition(sample).map((column) => column.name),
    units: new Map(sample.columns.map((column) => [column.name, column.unit])),
  };
}
