import { InputError } from '../../aif/sdk/index.js';
import { openResource } from '../../aif/sdk/tools.js';
import { isCsvFile, readCsv } from './csv.js';
import { Groups } from './groups.js';
import { categoryText, type PlayerRows, type RecordedMatch, type Recording } from './match.js';
import { readLayout } from './recording.js';

export interface ReadOptions {
  /** Reading then rejects with the signal's reason. */
  signal?: AbortSignal | undefined;
  /** With the share of the recording's bytes that has been read, from 0 to 1. */
  onProgress?: ((share: number) => void) | undefined;
  onWarning?: ((message: string) => void) | undefined;
}

/** Reads and checks a recording. Close it when done. */
export async function openRecording(path: string, options: ReadOptions = {}): Promise<Recording> {
  const source = await openResource(path);
  const layout = await readLayout(source);
  const names = [...Object.keys(layout.inputs), ...Object.keys(layout.state)];
  const isCategory = names.map((name) => layout.state[name]?.kind === 'category');
  const groups = new Groups<(number | string)[]>();
  const files = source.files.filter((file) => isCsvFile(file.path) && !file.path.includes('/'));
  for (const [done, { path: file }] of files.entries()) {
    options.signal?.throwIfAborted();
    const wanted = { required: ['player', 'tick', ...names], optional: ['match'] };
    readCsv(source.describe(file), await source.read(file), wanted, (row) => {
      const match = row.text('match') || file.replace(/\.[ct]sv(\.gz)?$/i, '');
      const cells = names.map((name, at) =>
        isCategory[at] ? categoryText(row.text(name)) : (row.number(name) ?? NaN),
      );
      groups.itemsOf([match, row.text('player')], row, 'player').push([...cells, row.requiredNumber('tick')]);
    });
    options.onProgress?.((done + 1) / files.length);
  }
  const tracks = groups.sorted();
  if (tracks.length === 0) throw new InputError(`${path}: holds no rows. Add .csv or .csv.gz files to it.`);
  const matches = [...new Set(tracks.map(({ names }) => names[0]!))].map((name) => {
    const own = tracks.filter(({ names }) => names[0] === name);
    const all = own.flatMap(({ items }) => items);
    const categories = names.map((_, at) =>
      isCategory[at] ? [...new Set(all.map((row) => row[at] as string))].filter(Boolean).sort() : [],
    );
    const players = own.map(({ names: [, player], items }): PlayerRows => {
      items.sort((a, b) => (a.at(-1) as number) - (b.at(-1) as number));
      const value = (cell: number | string, at: number): number =>
        typeof cell === 'number' ? cell : cell === '' ? NaN : categories[at]!.indexOf(cell);
      const columns = names.map((_, at) => Float32Array.from(items, (row) => value(row[at]!, at)));
      return { player: player!, ticks: Float64Array.from(items, (row) => row.at(-1) as number), columns };
    });
    const load = (): Promise<RecordedMatch> => Promise.resolve({ name, players, categories });
    return { name, players: players.map(({ player }) => player), rows: all.length, load };
  });
  return { name: path, layout, matches, close: () => Promise.resolve() };
}
