// Reads a recording inside an AIM, through Access. Commands read from disk with open-recording.ts instead.
import { InputError, type Resource } from '../../aif/sdk/index.js';
import type { Layout } from '../game/layout.generated.js';
import { positionColumns } from '../game/layout.js';
import { LAYOUT_FILE, type LayoutFile, parseLayoutFile } from './layout-file.js';
import { sortForSeeding } from './rows/name-index.js';
import { readMatches } from './rows/read-matches.js';
import type { SourceFile } from './tables/read-table.js';

/** One player in one match, in order of tick. Ticks may be skipped, and an empty cell is NaN. */
export interface RecordedTrack {
  match: string;
  player: string;
  ticks: Float64Array;
  /** The columns are in the order in which they were requested. */
  columns: Float64Array[];
}

async function readLayoutFile(recording: Resource): Promise<LayoutFile> {
  if (!recording.isFolder || !recording.files.some(({ path }) => path === LAYOUT_FILE)) {
    const nested = recording.isFolder
      ? recording.files.find(({ path }) => path.endsWith(`/${LAYOUT_FILE}`))
      : undefined;
    const remedy = nested
      ? `Did you mean "${recording.describe(nested.path.slice(0, -LAYOUT_FILE.length - 1))}"?`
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
 * Reads some numeric columns of a recording. The tracks are sorted by match and player, whatever the order of the
 * files. If two rows have the same tick, the later one counts.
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
  // Nothing is spilled to disk, since all the rows end up in memory anyway and a worker may have no disk.
  const options = { limits: { memoryBytes: Infinity } };
  const { matches } = await readMatches(recording.name, filesOf(recording), spec, options);
  const tracks: RecordedTrack[] = [];
  for (const entry of matches) {
    for (const rows of (await entry.load()).players) tracks.push({ match: entry.name, ...rows });
  }
  return sortForSeeding(tracks, ({ match, player }) => [match, player]);
}
