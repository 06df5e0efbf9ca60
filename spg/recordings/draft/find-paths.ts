import { ANY_FILE } from '../mapping/path-names.js';
import { endingOf } from '../tables/read-table.js';
import { rankOf } from './vocabulary.js';

const MATCH_NAME =
  /^(match|game|round|race|session|run|lap|episode|replay|map|day|m|g)[\W_]*\d|^\d{4}-?\d\d-?\d\d/i;
const PLAYER_NAME = /^(player|peer|user|client|driver|agent|bot|p)[\W_]*\d/i;
/** Such as "match3_ann" and "round-2-player-7". */
const MATCH_THEN_PLAYER =
  /(?:^|[\W_])(?:match|game|round|race|session|episode|m|g|r)[_-]?\d+([_.-](?:(?:player|peer|user|client)[_-])?)[^_.-]+$/i;
const PLAYER_THEN_MATCH = /^.+?([_.-](?:match|game|round|race|session|episode)[_-]?)\d+$/i;
/** A part of a table as pandas, Spark or DuckDB write it: in a folder such as "steamid=7", or called "part-0". */
const TABLE_PART = /=[^/]*\/[^/]+$|\/part[-_.]?\d[^/]*$/i;

/** Whether the files' own names say nothing. */
export function areTableParts(paths: string[]): boolean {
  return paths.every((path) => TABLE_PART.test(path));
}

/** Which folder of a partitioned table names this key, counted back from the file's own as 0. Below 0 if none does. */
export function partitionOfKey(path: string, key: 'player' | 'match'): number {
  const folders = path.split('/').slice(0, -1).reverse();
  return folders.findIndex((folder) => folder.includes('=') && rankOf(folder.split('=')[0]!, key) >= 0);
}

export function isNamedLikeMatch(path: string): boolean {
  const name = path.slice(path.lastIndexOf('/') + 1, path.length - endingOf(path).length);
  return MATCH_NAME.test(name) && !MATCH_THEN_PLAYER.test(name);
}

/** The text that each name has in the pattern's group, if all have the same. */
function sharedPart(names: string[], pattern: RegExp): string | undefined {
  const parts = new Set(names.map((name) => pattern.exec(name)?.[1]));
  return parts.size === 1 ? [...parts][0] : undefined;
}

/** Where files that each hold one player have the names of the match and the player in their paths. */
export function playerPathPattern(paths: string[]): string {
  if (areTableParts(paths)) {
    const [player, match] = [partitionOfKey(paths[0]!, 'player'), partitionOfKey(paths[0]!, 'match')];
    const isMatchLast = player > 0 || (player < 0 && match === 0);
    return `${isMatchLast ? '{player}/{match}' : '{match}/{player}'}${ANY_FILE}`;
  }
  let stems = paths.map((path) => path.slice(0, path.length - endingOf(path).length));
  // A name that every file has says nothing, as in "ann/log.csv" and "bob/log.csv".
  const fileName = (stems.length > 1 && sharedPart(stems, /(\/[^/{}*]+)$/)) || '';
  stems = stems.map((stem) => stem.slice(0, stem.length - fileName.length));
  const [names, folders] = [
    stems.map((stem) => stem.split('/').at(-1)!),
    stems.map((stem) => stem.split('/').at(-2) ?? ''),
  ];
  const afterMatch = sharedPart(names, MATCH_THEN_PLAYER);
  if (afterMatch) return `{match}${afterMatch}{player}${fileName}`;
  const afterPlayer = sharedPart(names, PLAYER_THEN_MATCH);
  if (afterPlayer) return `{player}${afterPlayer}{match}${fileName}`;
  const areAll = (some: string[], pattern: RegExp): boolean => some.every((name) => pattern.test(name));
  const isPlayerFirst =
    areAll(folders, PLAYER_NAME) || (areAll(names, MATCH_NAME) && !areAll(folders, MATCH_NAME));
  return `${isPlayerFirst ? '{player}/{match}' : '{match}/{player}'}${fileName}`;
}
