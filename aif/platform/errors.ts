import { distance } from 'fastest-levenshtein';

/** A fault in what the user gave us. The message names the place and the cause; the command exits with 2. */
export class InputError extends Error {
  override readonly name: string = 'InputError';
}

/** A run or a check that failed although its input was sound. The command exits with 1. */
export class RunError extends Error {
  override readonly name: string = 'RunError';
}

/** Goes by name, since an AIM may bring its own copy of this package. */
export function isInputError(error: unknown): boolean {
  return (error as Error | undefined)?.name === 'InputError';
}

export function messageOf(error: unknown): string {
  const message = (error as Error | undefined)?.message;
  return typeof message === 'string' ? message : String(error);
}

export function codeOf(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}

const FILE_FAULTS: Record<string, string> = {
  ENOENT: 'no such file or folder',
  EISDIR: 'this is a folder, and a file is needed',
  ENOTDIR: 'part of this path is a file, and a folder is needed',
  EEXIST: 'this is a file, and a folder is needed',
  EACCES: 'permission denied',
  EROFS: 'the file system is read-only',
  ENOSPC: 'the disk is full',
  EFBIG: 'the file has reached the limit on its size',
};

/** The cause of a failed file operation, in words and without the system call. */
export function describeFileError(error: unknown): string {
  return FILE_FAULTS[codeOf(error) ?? ''] ?? messageOf(error);
}

/** Edit distance, in which two letters typed in the wrong order are one slip and not two. */
function slipsBetween(a: string, b: string): number {
  const edits = distance(a, b);
  const letters = (text: string): string => [...text].sort().join('');
  return edits === 2 && letters(a) === letters(b) ? 1 : edits;
}

/** The candidate that `given` is most likely a slip for, if one is near enough. */
export function nearest(given: string, candidates: Iterable<string>): string | undefined {
  let best: string | undefined;
  let bestDistance = Math.max(1, Math.floor(given.length / 3)) + 1;
  for (const candidate of candidates) {
    const apart = slipsBetween(given.slice(0, 200).toLowerCase(), candidate.toLowerCase());
    if (apart < bestDistance) [best, bestDistance] = [candidate, apart];
  }
  return best;
}

const MAX_LISTED = 20;

/** A sentence that offers the nearest candidate, or else lists them. */
export function suggest(given: string, candidates: Iterable<string>): string {
  const all = [...candidates];
  const best = nearest(given, all);
  if (best !== undefined) return `Did you mean "${best}"?`;
  if (all.length === 0) return 'There are none.';
  return `Choose from: ${all.slice(0, MAX_LISTED).join(', ')}${all.length > MAX_LISTED ? ', ...' : '.'}`;
}
