import { posix } from 'node:path';
import { MissingColumnsError } from '../csv/csv-header.js';
import type { SourceFile } from '../tables/read-table.js';
import { areTableParts, isNamedLikeMatch, partitionOfKey } from './find-paths.js';
import { type FileSample, type SampledColumn, trySampleFile } from './sample.js';

const NEIGHBOURS_TRIED = 5;

/** Whether a file holds one player, and is named after them. */
function isNamedAfter(file: SourceFile, { filled }: SampledColumn): boolean {
  const words = (text: string): string => {
    const found = text.toLowerCase().match(/\p{L}+|\d+/gu);
    return ` ${found?.join(' ')} `;
  };
  return new Set(filled).size === 1 && words(file.name).includes(words(filled[0]!));
}

/** The players in a sample, and the span of its times. It is undefined if the sample has no players or no times. */
function contentsOf(
  { columns }: FileSample,
  playerName: string,
  clockName: string,
): { players: string[]; start: number; end: number } | undefined {
  const player = columns.find(({ name }) => name === playerName);
  const clock = columns.find(({ name }) => name === clockName);
  const times = clock?.values.filter(Number.isFinite).sort((a, b) => a - b) ?? [];
  if (!player || times.length === 0) return undefined;
  return { players: [...new Set(player.filled)], start: times[0]!, end: times.at(-1)! };
}

/** Whether the files of a folder each hold a different player, over the same stretch of time. */
async function holdPlayersOfOneMatch(
  sample: FileSample,
  files: SourceFile[],
  player: SampledColumn,
  clock: SampledColumn,
): Promise<boolean> {
  const { file } = sample;
  if (new Set(player.filled).size > 1 || isNamedLikeMatch(file.name)) return false;
  const samples = [sample];
  const neighbours = files.filter(
    (other) => other !== file && posix.dirname(other.name) === posix.dirname(file.name),
  );
  for (const other of neighbours.slice(0, NEIGHBOURS_TRIED)) {
    const otherSample = await trySampleFile(other);
    if (!(otherSample instanceof MissingColumnsError)) samples.push(otherSample);
  }
  const contents = samples.flatMap((each) => contentsOf(each, player.name, clock.name) ?? []);
  const [first, ...others] = contents;
  return (
    contents.every(({ players }) => players.length === 1) &&
    new Set(contents.map(({ players }) => players[0])).size === contents.length &&
    others.some(({ start, end }) => start < first!.end && end > first!.start)
  );
}

/** For files that name their players but no match: whether each file holds one player, as opposed to one match. */
export async function isFileForEachPlayer(
  sample: FileSample,
  files: SourceFile[],
  player: SampledColumn,
  clock: SampledColumn,
): Promise<boolean> {
  if (files.length === 1) return false;
  if (areTableParts(files.map(({ name }) => name))) return partitionOfKey(sample.file.name, 'player') >= 0;
  return isNamedAfter(sample.file, player) || holdPlayersOfOneMatch(sample, files, player, clock);
}
