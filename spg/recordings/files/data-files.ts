// Decides which of a folder's files hold the recording's rows.
import { LAYOUT_FILE } from '../layout-file.js';
import type { SetAsideCounter } from '../set-aside.js';
import { endingOf, isTableFile, type SourceFile } from '../tables/read-table.js';

/** A file with one of these endings may hold a table, or anything else. */
const GENERIC_TEXT = /\.(txt|log|dat|json)(\.gz)?$/i;
const OTHER_FORMAT =
  /\.(xls[xbm]?|ods|feather|arrow|avro|orc|h5|npz|pkl|db|sqlite3?|zip|7z|tar|tgz|gz|zst|bz2|xz|lz4)$|\.(csv|jsonl)\.\d+$/i;
const NEVER_DATA = /(^|\/)(recording\.json$|(licen[sc]es?|copying|readme|notices?|notes|sources)(\W|$))/i;
/** A smaller generic text file is assumed to hold notes or settings, and is not reported. */
const MIN_GENERIC_TEXT_BYTES = 4096;
const MODEL_FILE = 'twin.json';

const naturalOrder = new Intl.Collator('en', { numeric: true });

function foldersWith(files: SourceFile[], name: string): string[] {
  return files
    .filter((file) => file.name.endsWith(`/${name}`))
    .map((file) => file.name.slice(0, -name.length));
}

/** Leaves out the files that belong to a nested recording or to a model. */
function ownFiles(files: SourceFile[], setAside?: SetAsideCounter): SourceFile[] {
  const recordings = foldersWith(files, LAYOUT_FILE);
  for (const file of files) {
    if (file.name.endsWith(`/${LAYOUT_FILE}`))
      setAside?.add('otherRecording', file.shownAs.slice(0, -LAYOUT_FILE.length - 1));
  }
  const models = foldersWith(files, MODEL_FILE);
  const isIn = (folders: string[], { name }: SourceFile): boolean =>
    folders.some((folder) => name.startsWith(folder));
  return files.filter((file) => !isIn(recordings, file) && (isTableFile(file.name) || !isIn(models, file)));
}

/** The ending of the largest generic text file, for a logger that calls its tables ".log" or the like. */
export function findGenericEnding(files: SourceFile[]): string | undefined {
  const [largest] = ownFiles(files)
    .filter(({ name }) => GENERIC_TEXT.test(name) && !NEVER_DATA.test(name))
    .sort((a, b) => b.size - a.size);
  return largest && endingOf(largest.name).toLowerCase().replace(/\.gz$/, '');
}

/** The files to read, with "part2" before "part10". Any other file that might hold play is set aside. */
export function dataFiles(
  files: SourceFile[],
  ending: string | undefined,
  setAside?: SetAsideCounter,
): SourceFile[] {
  const sorted = files.toSorted((a, b) => naturalOrder.compare(a.name, b.name) || (a.name < b.name ? -1 : 1));
  const chosen: SourceFile[] = [];
  for (const file of ownFiles(sorted, setAside)) {
    const { name, size, shownAs } = file;
    const hasEnding =
      ending !== undefined && name.toLowerCase().replace(/\.gz$/, '').endsWith(ending.toLowerCase());
    const isUnreadData =
      OTHER_FORMAT.test(name) || (GENERIC_TEXT.test(name) && size >= MIN_GENERIC_TEXT_BYTES);
    if (isTableFile(name) || (hasEnding && !NEVER_DATA.test(name))) chosen.push(file);
    else if (isUnreadData && !NEVER_DATA.test(name)) setAside?.add('otherFormat', shownAs);
  }
  return chosen;
}
