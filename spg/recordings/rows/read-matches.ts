// The pipeline that reads a recording: collect the rows by match, normalise each match's clock, and list the matches
// so that each can be loaded on demand.
import { setImmediate } from 'node:timers/promises';
import { InputError } from '../../../aif/sdk/index.js';
import { counted } from '../../wording.js';
import { normaliseClock, type NormalisedMatch } from '../clock/normalise-clock.js';
import { dataFiles } from '../files/data-files.js';
import type { MatchEntry, Recording } from '../recording.js';
import { describeSetAside, type SetAsideCount, SetAsideCounter } from '../set-aside.js';
import type { SourceFile } from '../tables/read-table.js';
import { assembleMatch, type Conflicts, type OnConflict } from './assemble-match.js';
import type { ReadSpec } from './cell-readers.js';
import { readFiles } from './read-files.js';
import { RECORDING_LIMITS, type RecordingLimits, RowCollector } from './row-collector.js';

export interface ReadOptions {
  /** If this is aborted, reading rejects with the signal's reason. */
  signal?: AbortSignal | undefined;
  /** This is called with the share of the recording's bytes that has been read, from 0 to 1. */
  onProgress?: ((share: number) => void) | undefined;
  onWarning?: ((message: string) => void) | undefined;
  limits?: Partial<RecordingLimits>;
}

export interface LoadableMatches extends Pick<Recording, 'matches' | 'close'> {
  setAside: SetAsideCount[];
}

/** If more ticks have conflicting rows than both of these, several matches or players must share one name. */
const MAX_CONFLICTS = { count: 100, share: 0.1 };

/** Wraps the files so that reading them reports progress and can be aborted. */
export function withProgress(files: SourceFile[], { signal, onProgress }: ReadOptions): SourceFile[] {
  const total = files.reduce((sum, { size }) => sum + size, 0);
  let earlierBytes = 0;
  return files.map((file) => {
    const start = earlierBytes;
    earlierBytes += file.size;
    async function* bytes(): AsyncGenerator<Uint8Array> {
      let bytesRead = start;
      for await (const chunk of file.bytes()) {
        signal?.throwIfAborted();
        yield chunk;
        bytesRead += chunk.length;
        onProgress?.(Math.min(1, bytesRead / total));
      }
    }
    return { ...file, bytes };
  });
}

function reportConflicts(
  name: string,
  conflicting: (Conflicts & { match: string })[],
  rows: number,
  options: ReadOptions,
): void {
  if (!conflicting[0]?.first) return;
  const { match, first } = conflicting[0];
  const count = conflicting.reduce((sum, conflicts) => sum + conflicts.count, 0);
  const example = `match "${match}", player "${first.player}", tick ${first.tick}, column "${first.column}"`;
  const problem = `${name}: a player has rows that disagree at ${counted(count, 'tick')}, such as ${example}.`;
  if (count > MAX_CONFLICTS.count && count > rows * MAX_CONFLICTS.share)
    throw new InputError(
      `${problem} If they are of different rounds or players, name each in the column "match" or "player".`,
    );
  options.onWarning?.(`${problem} Those cells count as empty. Keep one row for each tick.`);
}

/** Normalises the clock of every match, warns of wraps and restarts, and returns the matches sorted by name. */
async function normaliseClocks(
  name: string,
  collector: RowCollector,
  { signal, onWarning }: ReadOptions,
): Promise<NormalisedMatch[]> {
  const normalised: NormalisedMatch[][] = [];
  const wrapped: string[] = [];
  const restarted: string[] = [];
  for (const collected of collector.matches.sorted()) {
    await setImmediate();
    signal?.throwIfAborted();
    const { matches, hasWrapped } = normaliseClock(collector, collected);
    normalised.push(matches);
    if (hasWrapped) wrapped.push(collected.name);
    if (matches.length > 1) restarted.push(collected.name);
  }
  const where = ([first, ...others]: string[]): string =>
    `in match "${first}"${others.length > 0 ? ` and ${others.length} more` : ''}`;
  if (wrapped.length > 0)
    onWarning?.(`${name}: the clock wraps round ${where(wrapped)}. Its ticks count on across each wrap.`);
  if (restarted.length > 0)
    onWarning?.(
      `${name}: the clock starts again ${where(restarted)}. Each later round is a match of its own, such as "${restarted[0]}#2".`,
    );
  return normalised.flat().sort((a, b) => (a.name < b.name ? -1 : 1));
}

async function listMatches(
  name: string,
  collector: RowCollector,
  onConflict: OnConflict,
  options: ReadOptions,
): Promise<MatchEntry[]> {
  const entries: MatchEntry[] = [];
  const conflicting: (Conflicts & { match: string })[] = [];
  for (const collected of await normaliseClocks(name, collector, options)) {
    let { rows } = collected;
    // Only sorting shows whether a tick is repeated.
    if (!collected.isInOrder) {
      await setImmediate();
      options.signal?.throwIfAborted();
      const { match, conflicts } = assembleMatch(collector, collected, onConflict);
      rows = match.players.reduce((sum, { ticks }) => sum + ticks.length, 0);
      if (conflicts.first) conflicting.push({ ...conflicts, match: match.name });
    }
    entries.push({
      name: collected.name,
      players: collected.players.map((player) => player.name),
      rows,
      // Yielding to the event loop lets a loop over matches notice Ctrl-C.
      load: () => setImmediate().then(() => assembleMatch(collector, collected, onConflict).match),
    });
  }
  const totalRows = entries.reduce((sum, { rows }) => sum + rows, 0);
  reportConflicts(name, conflicting, totalRows, options);
  return entries;
}

/** Reads and validates every row of a recording's data files, and stores the columns that `spec` asks for by match. */
export async function readMatches(
  name: string,
  files: SourceFile[],
  spec: ReadSpec & { onConflict?: OnConflict },
  options: ReadOptions = {},
): Promise<LoadableMatches> {
  const limits = { ...RECORDING_LIMITS, ...options.limits };
  if (spec.columns.length > limits.columns)
    throw new InputError(
      `${name}: has ${spec.columns.length} columns, and the most is ${limits.columns}. Leave some out.`,
    );
  const setAside = new SetAsideCounter();
  const collector = new RowCollector(spec, limits, setAside, options.onWarning);
  try {
    await readFiles(withProgress(dataFiles(files, spec.mapping.ending, setAside), options), collector);
    collector.store.flush();
    const matches = await listMatches(name, collector, spec.onConflict ?? 'empty', options);
    const reports = setAside.counts.map(describeSetAside);
    if (matches.length === 0)
      throw new InputError(
        [`${name}: holds no rows. Add .csv, .jsonl or .parquet files to it.`, ...reports].join('\n'),
      );
    for (const report of reports) options.onWarning?.(report);
    return { matches, setAside: setAside.counts, close: () => Promise.resolve(collector.store.close()) };
  } catch (error) {
    collector.store.close();
    throw error;
  }
}
