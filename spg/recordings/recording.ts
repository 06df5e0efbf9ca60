import { InputError, parseDocument, type Resource } from '../../aif/sdk/index.js';
import schema from '../../schemas/recording.schema.json' with { type: 'json' };
import type { Layout } from '../game/layout.generated.js';
import { inputSpecs } from '../game/layout.js';
import { isCsvFile, readCsv } from './csv.js';
import { type Group, Groups } from './groups.js';

export const LAYOUT_FILE = 'recording.json';

/** One player in one match, in order of tick. Ticks may be skipped, and an empty cell is NaN. */
export interface Track {
  match: string;
  player: string;
  ticks: Float64Array;
  /** In the order in which they were asked for. */
  columns: Float32Array[];
}

export async function readLayout(recording: Resource): Promise<Layout> {
  if (!recording.isFolder || !recording.files.some(({ path }) => path === LAYOUT_FILE)) {
    const inner = recording.isFolder
      ? recording.files.find(({ path }) => path.endsWith(`/${LAYOUT_FILE}`))
      : undefined;
    const remedy = inner
      ? `Did you mean "${recording.describe(inner.path.slice(0, -LAYOUT_FILE.length - 1))}"?`
      : `Give a folder with ${LAYOUT_FILE} and CSV files.`;
    throw new InputError(`${recording.name}: is not a recording. ${remedy}`);
  }
  const name = recording.describe(LAYOUT_FILE);
  const layout = parseDocument<Layout>(name, await recording.read(LAYOUT_FILE), schema);
  const flat = inputSpecs(layout).find(({ min, max }) => !(min < max));
  if (flat) throw new InputError(`${name}: inputs.${flat.name}: "min" must be below "max".`);
  return layout;
}

/** Of two rows for one tick, the later in the file counts. */
function toTrack({ names: [match = '', player = ''], items: cells }: Group<number>, width: number): Track {
  const starts = Array.from({ length: cells.length / width }, (_, row) => row * width);
  starts.sort((a, b) => cells[a]! - cells[b]!);
  const kept = starts.filter((start, at) => cells[start] !== cells[starts[at + 1] ?? -1]);
  const columns = Array.from(
    { length: width - 1 },
    (_, at) => new Float32Array(kept.map((start) => cells[start + 1 + at]!)),
  );
  return { match, player, ticks: new Float64Array(kept.map((start) => cells[start]!)), columns };
}

/** Reads some numeric columns of a recording. Tracks come sorted by match and player, however the files are. */
export async function readTracks(recording: Resource, columns: string[]): Promise<Track[]> {
  const groups = new Groups<number>();
  for (const { path } of recording.files.filter((file) => isCsvFile(file.path) && !file.path.includes('/'))) {
    const wanted = { required: ['player', 'tick', ...columns], optional: ['match'] };
    const fileMatch = path.replace(/\.[ct]sv(\.gz)?$/i, '');
    readCsv(recording.describe(path), await recording.read(path), wanted, (row) => {
      const player =
        row.text('player') || row.fail('player', 'the cell is empty. Fill it in, or remove the row');
      const tick = row.requiredNumber('tick');
      if (!Number.isSafeInteger(tick))
        row.fail('tick', `${row.text('tick')} is not a whole number. Write it like 1234`);
      const cells = groups.itemsOf([row.text('match') || fileMatch, player], row, 'player');
      cells.push(tick);
      for (const name of columns) cells.push(row.number(name) ?? NaN);
    });
  }
  const tracks = groups.sorted().map((group) => toTrack(group, columns.length + 1));
  if (tracks.length === 0)
    throw new InputError(`${recording.name}: holds no rows. Add .csv or .csv.gz files to it.`);
  return tracks;
}
