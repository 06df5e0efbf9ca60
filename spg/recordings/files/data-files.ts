import { LAYOUT_FILE } from '../layout-file.js';
import type { SetAsideCounter } from '../set-aside.js';
import { endingOf, isTableFile, type SourceFile } from '../tables/read-table.js';

/** Text that may be a table, or anything else. */
const LOOSE_TEXT = /\.(txt|log|dat|json)(\.gz)?$/i;
const OTHER_FORMAT =
  /\.(xls[xbm]?|ods|feather|arrow|avro|orc|h5|npz|pkl|db|sqlite3?|zip|7z|tar|tgz|gz|zst|bz2|xz|lz4)$|\.(csv|jsonl)\.\d+$/i;
const NO_PLAY = /(^|\/)(recording\.json$|(licen[sc]es?|copying|readme|notices?|notes|sources)(\W|$))/i;
/** A smaller file of loose text is taken for notes or settings. */
const MIN_LOOSE_BYTES = 4096;
const MODEL_FILE = 'twin.json';

const byNumber = new Intl.Collator('en', { numeric: true });

function foldersWith(files: SourceFile[], name: string): string[] {
  return files
    .filter((file) => file.name.endsWith(`/${name}`))
    .map((file) => file.name.slice(0, -name.length));
}

/** The files that are neither another recording's nor a model's. */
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

/** The ending of the largest file of loose text, for a logger that calls its tables ".log" or the like. */
export function looseEnding(files: SourceFile[]): string | undefined {
  const [largest] = ownFiles(files)
    .filter(({ name }) => LOOSE_TEXT.test(name) && !NO_PLAY.test(name))
    .sort((a, b) => b.size - a.size);
  return largest && endingOf(largest.name).toLowerCase().replace(/\.gz$/, '');
}

/** The files to read, with "part2" before "part10". Any other that may hold play is set aside. */
export function dataFiles(
  files: SourceFile[],
  ending: string | undefined,
  setAside?: SetAsideCounter,
): SourceFile[] {
  const sorted = files.toSorted((a, b) => byNumber.compare(a.name, b.name) || (a.name < b.name ? -1 : 1));
  const chosen: SourceFile[] = [];
  for (const file of ownFiles(sorted, setAside)) {
    const { name, size, shownAs } = file;
    const hasEnding =
      ending !== undefined && name.toLowerCase().replace(/\.gz$/, '').endsWith(ending.toLowerCase());
    if (isTableFile(name) || (hasEnding && !NO_PLAY.test(name))) chosen.push(file);
    else if (
      !NO_PLAY.test(name) &&
      (OTHER_FORMAT.test(name) || (LOOSE_TEXT.test(name) && size >= MIN_LOOSE_BYTES))
    )
      setAside?.add('otherFormat', shownAs);
  }
  return chosen;
}
