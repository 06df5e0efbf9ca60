import { posix } from 'node:path';
import { catchMissingColumns } from '../rows/read-files.js';
import type { SourceFile } from '../tables/read-table.js';
import { areTableParts, isNamedLikeMatch, partitionOfKey } from './find-paths.js';
import { type FileSample, type SampledColumn, sampleFile } from './sample.js';

const NEIGHBOURS_TRIED = 5;

/** Whether a file holds one player, and is named after them. */
function isNamedAfter(file: SourceFile, { filled }: SampledColumn): boolean {
  const words = (text: string): string =>
    ` ${text
      .toLowerCase()
      .match(/\p{L}+|\d+/gu)
      ?.join(' ')} `;
  return new Set(filled).size === 1 && words(file.name).includes(words(filled[0]!));
}

/** Whether the files of a folder each hold another player, over the same stretch of time. */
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
  for (const other of neighbours.slice(0, NEIGHBOURS_TRIED))
    await catchMissingColumns(sampleFile(other).then((taken) => void samples.push(taken)));
  const held = samples.flatMap(({ columns }) => {
    const [names, times] = [player, clock].map(({ name }) => columns.find((column) => column.name === name));
    const sorted = times?.values.filter(Number.isFinite).sort((a, b) => a - b) ?? [];
    return names && sorted.length > 0
      ? [{ names: [...new Set(names.filled)], start: sorted[0]!, end: sorted.at(-1)! }]
      : [];
  });
  const [own, ...others] = held;
  return (
    held.every(({ names }) => names.length === 1) &&
    new Set(held.map(({ names }) => names[0])).size === held.length &&
    others.some(({ start, end }) => start < own!.end && end > own!.start)
  );
}

/** Whether files that name their players, and no match, are each a player's and not each a match. */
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
