import { endingOf } from '../tables/read-table.js';

/** One field, or two with some text between them, and then any text that all paths end in. */
export const PATH_PATTERN = /^(?:(\{match\}|\{player\})([^{}]+))?(\{match\}|\{player\})([^{}]*)$/;
/** The match of files whose path names none. */
const ONLY_MATCH = '1';
/** Ends a pattern where the files of a folder are parts of one table, and their own names say nothing. */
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

/** What a file's path says by a pattern such as "{match}/{player}". The text between the fields counts where it last comes. */
export function namesInPath(path: string, pattern = '{match}'): PathNames {
  const [, first, between = '', second, end = ''] = PATH_PATTERN.exec(pattern)!;
  const whole =
    end === ANY_FILE && path.includes('/')
      ? partitionOf(path)
      : path.slice(0, path.length - endingOf(path).length);
  const stem = whole.endsWith(end) ? whole.slice(0, whole.length - end.length) : whole;
  const at = first === undefined ? -1 : stem.lastIndexOf(between);
  const [before, after] = at < 0 ? [undefined, stem] : [stem.slice(0, at), stem.slice(at + between.length)];
  const valueOf = (field: string): string | undefined =>
    second === field ? after : first === field ? before : undefined;
  return {
    match: valueOf('{match}') ?? ONLY_MATCH,
    player: pattern.includes('{player}') ? (valueOf('{player}') ?? stem) : undefined,
  };
}
