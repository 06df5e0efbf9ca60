import { createHash } from 'node:crypto';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { InputError } from '../../../aif/sdk/index.js';
import { describeFileError } from '../../../aif/sdk/tools.js';
import type { Layout } from '../../game/layout.generated.js';
import { isCsvFile } from '../../recordings/csv/read-csv.js';
import { csvLine } from '../../recordings/csv/write-csv.js';
import type { Heard, MatchLines } from '../wire.generated.js';
import {
  correctedColumn,
  declareCorrected,
  prepareFolder,
  type RecordingFolder,
} from './recording-folder.js';

/** The file that one live match is recorded to. It is stored in snapshots, so its keys must not change. */
export interface MatchFile {
  serial: string;
  header: string;
  /** The value of the `match` column. */
  name: string;
  /** For each case-folded name in the file, the id of the player who has it. */
  owners: Map<string, string>;
  /** The name under which each player id is being recorded. It saves a search of `owners` for each row. */
  names?: Map<string, string>;
}

type PendingLines = MatchLines & Pick<Heard, 'header'>;

const OWN_FILE = /^match-[a-z0-9-]*[0-9a-f]{16}\.csv$/;
const MAX_STEM_LENGTH = 40;
/** The owner of a name whose player has left. No player has this id. */
const NOBODY = '';

/** A recording cannot hold two names that are equal after this folding. */
function foldCase(name: string): string {
  return name.normalize('NFKC').toLowerCase();
}

/** A file name that is safe on any file system, whatever the match's name holds. */
function fileNameOf(name: string): string {
  const stem = foldCase(name)
    .replace(/[^a-z0-9]+/g, '-')
    .slice(0, MAX_STEM_LENGTH);
  const hash = createHash('sha256').update(foldCase(name)).digest('hex').slice(0, 16);
  return `match-${stem}-${hash}.csv`.replace(/-+/g, '-');
}

/**
 * A name that is unique in the file: "bob" is recorded as "bob#2" after "Bob", or after an earlier "bob" who
 * left.
 */
function recordedName(player: string, file: MatchFile): string {
  file.names ??= new Map();
  const known = file.names.get(player);
  if (known !== undefined) return known;
  for (let suffix = 1; ; suffix++) {
    const name = suffix === 1 ? player : `${player}#${suffix}`;
    const owner = file.owners.get(foldCase(name));
    if (owner !== undefined && owner !== player) continue;
    file.owners.set(foldCase(name), player);
    file.names.set(player, name);
    return name;
  }
}

function freeId(player: string, file: MatchFile): void {
  const name = file.names?.get(player) ?? player;
  if (file.owners.get(foldCase(name)) === player) file.owners.set(foldCase(name), NOBODY);
  file.names?.delete(player);
}

/** The CSV text of the pending lines. An empty line marks a departure, and frees the player's id. */
function rowsOf({ players, lines }: PendingLines, file: MatchFile): string {
  let text = '';
  lines.forEach((line, at) => {
    if (line === '') freeId(players[at]!, file);
    else text += `${csvLine([file.name, recordedName(players[at]!, file)])},${line}\n`;
  });
  return text;
}

/** Writes all of the text or none of it, so that a full disk leaves no half row. */
function append(path: string, text: string, flags: 'ax' | 'a'): void {
  const file = fs.openSync(path, flags);
  const { size } = fs.fstatSync(file);
  try {
    fs.writeFileSync(file, text);
  } catch (error) {
    if (size === 0) fs.rmSync(path);
    else fs.ftruncateSync(file, size);
    throw error;
  } finally {
    fs.closeSync(file);
  }
}

/** Adds matches to a recording, one file each. It never writes to a file that it did not make. */
export class RecordingWriter {
  /** The open files, by the match id that servers use. */
  files = new Map<string, MatchFile>();

  private readonly pending = new Map<string, PendingLines>();
  private readonly usedFileNames: Set<string>;
  /** Files that another program wrote may hold any match id, so every match of ours then gets a number. */
  private readonly mustNumberAll: boolean;
  /** The end of a header that has the column for corrections. */
  private readonly headerEnd: string;

  private constructor(
    private readonly folder: string,
    layout: Layout,
    private readonly prepared: RecordingFolder,
  ) {
    const { files } = prepared;
    this.usedFileNames = new Set(files);
    this.headerEnd = `,${csvLine([correctedColumn(layout)])}`;
    this.mustNumberAll = files.some((file) => isCsvFile(file) && !OWN_FILE.test(file));
  }

  /** Makes the folder a recording, unless it is one with this layout already. */
  static async open(folder: string, layout: Layout): Promise<RecordingWriter> {
    try {
      return new RecordingWriter(folder, layout, await prepareFolder(folder, layout));
    } catch (error) {
      if (error instanceof InputError) throw error;
      throw new InputError(`${folder}: cannot hold a recording: ${describeFileError(error)}.`, {
        cause: error,
      });
    }
  }

  add({ header, matches }: Heard): void {
    for (const each of matches) {
      const key = `${each.match}\n${each.serial}\n${header}`;
      const pending = this.pending.get(key) ?? { ...each, header, players: [], lines: [] };
      each.lines.forEach((line, at) => {
        pending.players.push(each.players[at]!);
        pending.lines.push(line);
      });
      this.pending.set(key, { ...pending, hasEnded: each.hasEnded });
    }
  }

  flush(): void {
    for (const [key, pending] of this.pending) {
      this.pending.delete(key);
      try {
        if (pending.lines.length > 0) this.write(pending);
      } catch (error) {
        throw new Error(`${this.folder}: cannot be written to: ${describeFileError(error)}.`, {
          cause: error,
        });
      }
      if (pending.hasEnded) this.files.delete(pending.match);
    }
  }

  /** Renames the column for corrections, if the folder's recording.json has its own name for it. */
  private headerInFolder(header: string): string {
    if (!header.endsWith(this.headerEnd)) return header;
    return `${header.slice(0, -this.headerEnd.length)},${csvLine([this.prepared.corrected])}`;
  }

  private hasCorrections({ header, lines }: PendingLines): boolean {
    return header.endsWith(this.headerEnd) && lines.some((line) => line.endsWith(',1'));
  }

  private write(pending: PendingLines): void {
    const { match: id, serial, header } = pending;
    const { prepared } = this;
    if (!prepared.isDeclared && this.hasCorrections(pending)) {
      declareCorrected(this.folder, prepared.corrected);
      prepared.isDeclared = true;
    }
    const known = this.files.get(id);
    if (known?.serial === serial && known.header === header) {
      const path = join(this.folder, fileNameOf(known.name));
      // A file that has been moved away is not made again without its header.
      if (fs.existsSync(path)) return append(path, rowsOf(pending, known), 'a');
    }
    if (pending.lines.some((line) => line !== '')) this.createFile(pending);
  }

  /** Writes the lines to a new file, under the first name for the match that is free. */
  private createFile(pending: PendingLines): void {
    const { match: id, serial, header } = pending;
    for (let suffix = 1; ; suffix++) {
      const name = suffix === 1 && !this.mustNumberAll ? id : `${id}#${suffix}`;
      const fileName = fileNameOf(name);
      if (this.usedFileNames.has(fileName)) continue;
      this.usedFileNames.add(fileName);
      const file: MatchFile = { serial, header, name, owners: new Map() };
      try {
        append(
          join(this.folder, fileName),
          `match,player,${this.headerInFolder(header)}\n${rowsOf(pending, file)}`,
          'ax',
        );
        this.files.set(id, file);
        return;
      } catch (error) {
        // The file exists if another sidecar records to this folder too.
        if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
      }
    }
  }
}
