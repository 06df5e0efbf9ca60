// A recording as an AIM gets it, through Access. Commands use open-recording.ts.
import { InputError, type Resource } from '../../aif/sdk/index.js';
import type { Layout } from '../game/layout.generated.js';
import { positionColumns } from '../game/layout.js';
import { LAYOUT_FILE, type LayoutFile, parseLayoutFile } from './layout-file.js';
import { sortForSeeding } from './rows/name-index.js';
import { readMatches } from './rows/read-matches.js';
import type { SourceFile } from './tables/read-table.js';

export { LAYOUT_FILE };

/** One player in one match, in order of tick. Ticks may be skipped, and an empty cell is NaN. */
export interface RecordedTrack {
  match: string;
  player: string;
  ticks: Float64Array;
  /** In the order in which they were asked for. */
  columns: Float64Array[];
}

async function readLayoutFile(recording: Resource): Promise<LayoutFile> {
  if (!recording.isFolder || !recording.files.some(({ path }) => path === LAYOUT_FILE)) {
    const inner = recording.isFolder
      ? recording.files.find(({ path }) => path.endsWith(`/${LAYOUT_FILE}`))
      : undefined;
    const remedy = inner
      ? `Did you mean "${recording.describe(inner.path.slice(0, -LAYOUT_FILE.length - 1))}"?`
      : `Give a folder with ${LAYOUT_FILE} and CSV files.`;
    throw new InputError(`${recording.name}: is not a recording. ${remedy}`);
  }
  return parseLayoutFile(recording.describe(LAYOUT_FILE), await recording.read(LAYOUT_FILE));
}

export async function readLayout(recording: Resource): Promise<Layout> {
  return (await readLayoutFile(recording)).layout;
}

function filesOf(recording: Resource): SourceFile[] {
  return recording.files.map(({ path, size }) => ({
    name: path,
    shownAs: recording.describe(path),
    size,
    async *bytes() {
      yield await recording.read(path);
    },
  }));
}

/**
 * Reads some numeric columns of a recording. Tracks come sorted by match and player, however the files are. Of two
 * rows for one tick, the later counts.
 */
export async function readTracks(recording: Resource, columns: string[]): Promise<RecordedTrack[]> {
  const { layout, mapping } = await readLayoutFile(recording);
  const spec = {
    columns: columns.map((name) => ({ name })),
    positions: positionColumns(layout),
    mapping,
    tickRate: layout.tickRate,
    onConflict: 'later' as const,
  };
  // They all end up in memory, and a worker may have no disk.
  const options = { limits: { memoryBytes: Infinity } };
  const { matches } = await readMatches(recording.name, filesOf(recording), spec, options);
  const tracks: RecordedTrack[] = [];
  for (const entry of matches) {
    for (const rows of (await entry.load()).players) tracks.push({ match: entry.name, ...rows });
  }
  return sortForSeeding(tracks, ({ match, player }) => [match, player]);
}
