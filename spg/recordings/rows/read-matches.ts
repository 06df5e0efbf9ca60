import { setImmediate } from 'node:timers/promises';
import { InputError } from '../../../aif/sdk/index.js';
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
  /** Reading then rejects with the signal's reason. */
  signal?: AbortSignal | undefined;
  /** With the share of the recording's bytes that has been read, from 0 to 1. */
  onProgress?: ((share: number) => void) | undefined;
  onWarning?: ((message: string) => void) | undefined;
  limits?: Partial<RecordingLimits>;
}

export interface LoadableMatches extends Pick<Recording, 'matches' | 'close'> {
  setAside: SetAsideCount[];
}

/** With more ticks in dispute than both of these, the rows are not repeats: they are several matches under one name. */
const MAX_CONFLICTS = { count: 100, share: 0.1 };

/** The same files, whose reading minds the signal and the progress. */
export function withProgress(files: SourceFile[], { signal, onProgress }: ReadOptions): SourceFile[] {
  const total = files.reduce((sum, { size }) => sum + size, 0);
  let earlier = 0;
  return files.map((file) => {
    const start = earlier;
    earlier += file.size;
    async function* bytes(): AsyncGenerator<Uint8Array> {
      let done = start;
      for await (const chunk of file.bytes()) {
        signal?.throwIfAborted();
        yield chunk;
        done += chunk.length;
        onProgress?.(Math.min(1, done / total));
      }
    }
    return { ...file, bytes };
  });
}

function reportConflicts(
  name: string,
  found: (Conflicts & { match: string })[],
  rows: number,
  options: ReadOptions,
): void {
  if (!found[0]?.first) return;
  const { match, first } = found[0];
  const count = found.reduce((sum, conflicts) => sum + conflicts.count, 0);
  const example = `match "${match}", player "${first.player}", tick ${first.tick}, column "${first.column}"`;
  const fact = `${name}: a player has rows that disagree at ${count} ${count === 1 ? 'tick' : 'ticks'}, such as ${example}.`;
  if (count > MAX_CONFLICTS.count && count > rows * MAX_CONFLICTS.share)
    throw new InputError(
      `${fact} If they are of different rounds or players, name each in the column "match" or "player".`,
    );
  options.onWarning?.(`${fact} Those cells count as empty. Keep one row for each tick.`);
}

/** In order of name. */
async function settleAll(
  name: string,
  collector: RowCollector,
  { signal, onWarning }: ReadOptions,
): Promise<NormalisedMatch[]> {
  const [settled, wrapped, restarted]: [NormalisedMatch[][], string[], string[]] = [[], [], []];
  for (const collected of collector.matches.sorted()) {
    await setImmediate();
    signal?.throwIfAborted();
    const { matches, hasWrapped } = normaliseClock(collector, collected);
    settled.push(matches);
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
  return settled.flat().sort((a, b) => (a.name < b.name ? -1 : 1));
}

async function listMatches(
  name: string,
  collector: RowCollector,
  onConflict: OnConflict,
  options: ReadOptions,
): Promise<MatchEntry[]> {
  const entries: MatchEntry[] = [];
  const found: (Conflicts & { match: string })[] = [];
  for (const collected of await settleAll(name, collector, options)) {
    let { rows } = collected;
    // Only sorting shows whether a tick is repeated.
    if (!collected.isInOrder) {
      await setImmediate();
      options.signal?.throwIfAborted();
      const { match, conflicts } = assembleMatch(collector, collected, onConflict);
      rows = match.players.reduce((sum, { ticks }) => sum + ticks.length, 0);
      if (conflicts.first) found.push({ ...conflicts, match: match.name });
    }
    entries.push({
      name: collected.name,
      players: collected.players.map((player) => player.name),
      rows,
      // The turn of the event loop lets a loop over matches notice Ctrl-C.
      load: () => setImmediate().then(() => assembleMatch(collector, collected, onConflict).match),
    });
  }
  reportConflicts(
    name,
    found,
    entries.reduce((sum, { rows }) => sum + rows, 0),
    options,
  );
  return entries;
}

/** Reads and checks every row of those of a recording's files that hold play, and keeps the wanted columns by match. */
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
