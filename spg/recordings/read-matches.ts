import { setImmediate } from 'node:timers/promises';
import { InputError } from '../../aif/sdk/index.js';
import { assembleMatch, type Conflicts, type OnConflict } from './assemble-match.js';
import { RECORDING_LIMITS, type RecordingLimits, RowCollector, type Wanted } from './collect-rows.js';
import type { CsvColumns } from './csv-header.js';
import { readCsv, withoutCsvEnding } from './csv.js';
import type { MatchEntry, Recording } from './match.js';

export interface SourceFile {
  /** Without its folder. */
  name: string;
  /** For messages. */
  shownAs: string;
  size: number;
  bytes(): AsyncIterable<Uint8Array>;
}

export interface ReadOptions {
  /** Reading then rejects with the signal's reason. */
  signal?: AbortSignal | undefined;
  /** With the share of the recording's bytes that has been read, from 0 to 1. */
  onProgress?: ((share: number) => void) | undefined;
  onWarning?: ((message: string) => void) | undefined;
  limits?: Partial<RecordingLimits>;
}

export const KEY_COLUMNS: CsvColumns = {
  required: ['player', 'tick'],
  optional: ['match'],
  otherNames: new Map([
    [
      'player',
      /^((player|user|client|entity|actor|agent|session|driver)_?(id|name|index|slot)?|p?id|uid|name)$/,
    ],
    [
      'tick',
      /^((server_?|game_?)?(tick|frame|step)s?_?(id|no|num|number|index|count)?|t|time(stamp)?(_?ms)?)$/,
    ],
  ]),
};

/** With more ticks in dispute than both of these, the rows are not repeats: they are several matches under one name. */
const MAX_CONFLICTS = { count: 100, share: 0.1 };

/** Gives each file's bytes in turn, and minds the signal and the progress. */
export function watchedBytes(
  files: SourceFile[],
  { signal, onProgress }: ReadOptions,
): (file: SourceFile) => AsyncIterable<Uint8Array> {
  const total = files.reduce((sum, { size }) => sum + size, 0);
  let done = 0;
  return async function* (file) {
    for await (const chunk of file.bytes()) {
      signal?.throwIfAborted();
      yield chunk;
      done += chunk.length;
      onProgress?.(Math.min(1, done / total));
    }
  };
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
      `${fact} If ticks start again with each round, give each round a name in the column "match".`,
    );
  options.onWarning?.(`${fact} Those cells count as empty. Keep one row for each tick.`);
}

async function listMatches(
  name: string,
  collector: RowCollector,
  onConflict: OnConflict,
  options: ReadOptions,
): Promise<MatchEntry[]> {
  const entries: MatchEntry[] = [];
  const found: (Conflicts & { match: string })[] = [];
  for (const collected of collector.matches.sorted()) {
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
      players: collected.players.sorted().map((player) => player.name),
      rows,
      // The turn of the event loop lets a loop over matches notice Ctrl-C.
      load: () => setImmediate().then(() => assembleMatch(collector, collected, onConflict).match),
    });
  }
  if (entries.length === 0) throw new InputError(`${name}: holds no rows. Add .csv or .csv.gz files to it.`);
  reportConflicts(
    name,
    found,
    entries.reduce((sum, { rows }) => sum + rows, 0),
    options,
  );
  return entries;
}

/** Reads and checks every row of some CSV files, and keeps the wanted columns by match. */
export async function readMatches(
  name: string,
  files: SourceFile[],
  wanted: Wanted & { onConflict?: OnConflict },
  options: ReadOptions = {},
): Promise<Pick<Recording, 'matches' | 'close'>> {
  const limits = { ...RECORDING_LIMITS, ...options.limits };
  if (wanted.columns.length > limits.columns)
    throw new InputError(
      `${name}: has ${wanted.columns.length} columns, and the most is ${limits.columns}. Leave some out.`,
    );
  const collector = new RowCollector(wanted, limits, options.onWarning);
  const columns = {
    ...KEY_COLUMNS,
    required: [...KEY_COLUMNS.required, ...wanted.columns.map((column) => column.name)],
  };
  const bytesOf = watchedBytes(files, options);
  try {
    for (const file of files) {
      const fileMatch = withoutCsvEnding(file.name);
      await readCsv(file.shownAs, bytesOf(file), columns, (row) => collector.readerOf(row, fileMatch));
    }
    collector.store.flush();
    const matches = await listMatches(name, collector, wanted.onConflict ?? 'empty', options);
    return { matches, close: () => Promise.resolve(collector.store.close()) };
  } catch (error) {
    collector.store.close();
    throw error;
  }
}
