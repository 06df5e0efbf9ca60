// Reads the names of the match and the player from a file's path.
import { endingOf } from '../tables/read-table.js';

/** A pattern has one field, or two with some text between them, and then any text that all the paths end in. */
export const PATH_PATTERN = /^(?:(\{match\}|\{player\})([^{}]+))?(\{match\}|\{player\})([^{}]*)$/;
/** The match of files whose path names none. */
const DEFAULT_MATCH = '1';
/** A pattern ends in this if a folder's files are parts of one table, whose own names mean nothing. */
export const ANY_FILE = '/*';

export interface PathNames {
  match: string;
  player: string | undefined;
}

/** A file's folders, each without the "key=" that a partitioned table puts before its value. */
function partitionOf(path: string): string {
  return path
    .split('/')
    .slice(0, -1)
    .map((folder) => folder.slice(folder.indexOf('=') + 1))
    .join('/');
}

/**
 * Applies a pattern such as "{match}/{player}" to a path. The path is split at the last occurrence of the separator.
 */
export function namesInPath(path: string, pattern = '{match}'): PathNames {
  const [, first, between = '', second, end = ''] = PATH_PATTERN.exec(pattern)!;
  const significant =
    end === ANY_FILE && path.includes('/')
      ? partitionOf(path)
      : path.slice(0, path.length - endingOf(path).length);
  const stem = significant.endsWith(end)
    ? significant.slice(0, significant.length - end.length)
    : significant;
  const split = first === undefined ? -1 : stem.lastIndexOf(between);
  const before = split < 0 ? undefined : stem.slice(0, split);
  const after = split < 0 ? stem : stem.slice(split + between.length);
  const valueOf = (field: string): string | undefined => {
    if (field === second) return after;
    return field === first ? before : undefined;
  };
  return {
    match: valueOf('{match}') ?? DEFAULT_MATCH,
    player: pattern.includes('{player}') ? (valueOf('{player}') ?? stem) : undefined,
  };
}
