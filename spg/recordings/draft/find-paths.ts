// Guesses what the paths of a recording's files say about their matches and players.
import { ANY_FILE } from '../mapping/path-names.js';
import { endingOf } from '../tables/read-table.js';
import { rankOf } from './vocabulary.js';

const MATCH_NAME =
  /^(match|game|round|race|session|run|lap|episode|replay|map|day|m|g)[\W_]*\d|^\d{4}-?\d\d-?\d\d/i;
const PLAYER_NAME = /^(player|peer|user|client|driver|agent|bot|p)[\W_]*\d/i;
/** This fits names such as "match3_ann" and "round-2-player-7", and captures the text between the two parts. */
const MATCH_THEN_PLAYER =
  /(?:^|[\W_])(?:match|game|round|race|session|episode|m|g|r)[_-]?\d+([_.-](?:(?:player|peer|user|client)[_-])?)[^_.-]+$/i;
const PLAYER_THEN_MATCH = /^.+?([_.-](?:match|game|round|race|session|episode)[_-]?)\d+$/i;
/** A part of a table as pandas, Spark or DuckDB write it: in a folder such as "steamid=7", or called "part-0". */
const TABLE_PART = /=[^/]*\/[^/]+$|\/part[-_.]?\d[^/]*$/i;

/** Whether the files are parts of a partitioned table, so that their own names mean nothing. */
export function areTableParts(paths: string[]): boolean {
  return paths.every((path) => TABLE_PART.test(path));
}

/**
 * Which folder of a partitioned table names this key, counted back from the file's own as 0. Returns -1 if none does.
 */
export function partitionOfKey(path: string, key: 'player' | 'match'): number {
  const folders = path.split('/').slice(0, -1).reverse();
  return folders.findIndex((folder) => folder.includes('=') && rankOf(folder.split('=')[0]!, key) >= 0);
}

export function isNamedLikeMatch(path: string): boolean {
  const name = path.slice(path.lastIndexOf('/') + 1, path.length - endingOf(path).length);
  return MATCH_NAME.test(name) && !MATCH_THEN_PLAYER.test(name);
}

/** The text that the pattern captures, if it is the same for all the names. */
function sharedPart(names: string[], pattern: RegExp): string | undefined {
  const parts = new Set(names.map((name) => pattern.exec(name)?.[1]));
  return parts.size === 1 ? [...parts][0] : undefined;
}

function partitionPattern(path: string): string {
  const playerDepth = partitionOfKey(path, 'player');
  const matchDepth = partitionOfKey(path, 'match');
  const isMatchLast = playerDepth > 0 || (playerDepth < 0 && matchDepth === 0);
  return `${isMatchLast ? '{player}/{match}' : '{match}/{player}'}${ANY_FILE}`;
}

/** Guesses the path pattern, such as "{match}/{player}", for files that each hold one player. */
export function playerPathPattern(paths: string[]): string {
  if (areTableParts(paths)) return partitionPattern(paths[0]!);
  const fullStems = paths.map((path) => path.slice(0, path.length - endingOf(path).length));
  // A name that every file has says nothing, as in "ann/log.csv" and "bob/log.csv".
  const sharedName = paths.length > 1 ? (sharedPart(fullStems, /(\/[^/{}*]+)$/) ?? '') : '';
  const stems = fullStems.map((stem) => stem.slice(0, stem.length - sharedName.length));
  const names = stems.map((stem) => stem.split('/').at(-1)!);
  const folders = stems.map((stem) => stem.split('/').at(-2) ?? '');

  const afterMatch = sharedPart(names, MATCH_THEN_PLAYER);
  if (afterMatch) return `{match}${afterMatch}{player}${sharedName}`;
  const afterPlayer = sharedPart(names, PLAYER_THEN_MATCH);
  if (afterPlayer) return `{player}${afterPlayer}{match}${sharedName}`;
  const allMatch = (texts: string[], pattern: RegExp): boolean => texts.every((text) => pattern.test(text));
  const isPlayerFirst =
    allMatch(folders, PLAYER_NAME) || (allMatch(names, MATCH_NAME) && !allMatch(folders, MATCH_NAME));
  return `${isPlayerFirst ? '{player}/{match}' : '{match}/{player}'}${sharedName}`;
}
