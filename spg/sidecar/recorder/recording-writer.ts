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

/** Where the rows of one live match go. */
export interface MatchFile {
  serial: string;
  header: string;
  /** In the `match` column. */
  name: string;
  /** The player who has each folded name. */
  owners: Map<string, string>;
  /** The name under which each player is being recorded. It saves a search of `owners` for each row. */
  names?: Map<string, string>;
}

type Pending = MatchLines & Pick<Heard, 'header'>;

const OWN_FILE = /^match-[a-z0-9-]*[0-9a-f]{16}\.csv$/;
const MAX_STEM_LENGTH = 40;
/** The owner of a name whose player has left. No player has this id. */
const NOBODY = '';

/** A recording cannot hold two names for which this is the same. */
function foldCase(name: string): string {
  return name.normalize('NFKC').toLowerCase();
}

/** Safe on any file system, whatever the name holds. */
function fileNameOf(name: string): string {
  const stem = foldCase(name)
    .replace(/[^a-z0-9]+/g, '-')
    .slice(0, MAX_STEM_LENGTH);
  const hash = createHash('sha256').update(foldCase(name)).digest('hex').slice(0, 16);
  return `match-${stem}-${hash}.csv`.replace(/-+/g, '-');
}

/** "bob" after "Bob", or after an earlier "bob" who left, is recorded as "bob#2". */
function recordedName(player: string, file: MatchFile): string {
  const known = (file.names ??= new Map<string, string>()).get(player);
  if (known !== undefined) return known;
  for (let use = 1; ; use++) {
    const name = use === 1 ? player : `${player}#${use}`;
    if ((file.owners.get(foldCase(name)) ?? player) !== player) continue;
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

function rowsOf({ players, lines }: Pending, file: MatchFile): string {
  let text = '';
  lines.forEach((line, at) => {
    if (line === '') freeId(players[at]!, file);
    else text += `${csvLine([file.name, recordedName(players[at]!, file)])},${line}\n`;
  });
  return text;
}

/** All of the text or none, so that a full disk leaves no half row. */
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
  /** By the servers' id. */
  files = new Map<string, MatchFile>();

  private readonly pending = new Map<string, Pending>();
  private readonly usedFileNames: Set<string>;
  /** The matches in someone else's files may have any id, so ours are then all numbered. */
  private readonly mustNumberAll: boolean;
  /** How the header of rows that can be marked as corrected ends. */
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

  /** The folder may have its own name for the last column. */
  private headerInFolder(header: string): string {
    if (!header.endsWith(this.headerEnd)) return header;
    return `${header.slice(0, -this.headerEnd.length)},${csvLine([this.prepared.corrected])}`;
  }

  private hasCorrections({ header, lines }: Pending): boolean {
    return header.endsWith(this.headerEnd) && lines.some((line) => line.endsWith(',1'));
  }

  private write(pending: Pending): void {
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
    if (pending.lines.every((line) => line === '')) return;
    for (let use = 1; ; use++) {
      const name = use === 1 && !this.mustNumberAll ? id : `${id}#${use}`;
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
        return void this.files.set(id, file);
      } catch (error) {
        // Another sidecar records here too.
        if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
      }
    }
  }
}
