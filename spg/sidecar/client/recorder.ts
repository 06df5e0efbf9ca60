import { randomUUID } from 'node:crypto';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { describeValue } from '../../game/describe-value.js';
import type { Layout } from '../../game/layout.generated.js';
import { layoutDifference } from '../../game/layout.js';
import type { ParsedJson } from '../../game/parsed-json.js';
import { playerName } from '../../game/player-name.js';
import { checkTick, RowReader, type RowValues } from '../../game/row-reader.js';
import { csvLine } from '../../recordings/csv/write-csv.js';
import type { PlayerId } from '../protocol.generated.js';
import { tryParse } from '../protocol.js';

export interface RecorderOptions {
  /** The recording's folder. Any number of recorders may share it. */
  folder: string;
  /** The game's columns, as in recording.json. A `mapping` in it is ignored, since the rows go by the declared names. */
  layout: ParsedJson<Layout | Pick<Layout, 'tickRate' | 'state'>>;
  /** Is called once if the file cannot be written, or rows are dropped. By default it is a process warning. */
  onError?: (error: Error) => void;
}

const LAYOUT_FILE = 'recording.json';
const KINDS = { inputs: ['analogue', 'digital'], state: ['position', 'angle', 'number', 'category'] };
/** Rows are dropped while the disk is this far behind. */
const MAX_UNWRITTEN_BYTES = 16 * 1024 * 1024;

/** A recording holds no control characters. */
function printable(text: string): string {
  return text.replace(/\p{Cc}/gu, ' ').trim();
}

function isLayout(value: unknown): value is Layout {
  const { tickRate, inputs, state } = (value ?? {}) as Partial<Layout>;
  return typeof tickRate === 'number' && [inputs, state].every((part) => part && typeof part === 'object');
}

/** A mapping describes another logger's files. The recorder's are plain, which is version 1. */
function plainLayout(given: RecorderOptions['layout']): Layout {
  const layout = { version: 1, ...given, inputs: (given as Partial<Layout>)?.inputs ?? {} };
  if (!isLayout(layout))
    throw new TypeError(
      'layout: give the "tickRate", "inputs" and "state" of a recording.json, as JSON.parse gives them.',
    );
  for (const part of ['inputs', 'state'] as const)
    for (const [name, column] of Object.entries<{ kind: string }>(layout[part]))
      if (!KINDS[part].includes(column?.kind))
        throw new TypeError(
          `layout.${part}.${name}.kind: is ${describeValue(column?.kind)}. Give one of ${KINDS[part].join(', ')}.`,
        );
  delete layout.mapping;
  return { ...layout, version: 1 };
}

/** Writes the folder's recording.json, unless it has one for this game. */
function prepareFolder(folder: string, layout: Layout): void {
  const path = join(folder, LAYOUT_FILE);
  fs.mkdirSync(folder, { recursive: true });
  if (!fs.existsSync(path)) {
    // Another process may be doing the same, and must not find half a file.
    const scratch = join(folder, `.${LAYOUT_FILE}.${randomUUID()}.tmp`);
    fs.writeFileSync(scratch, `${JSON.stringify(layout, null, 2)}\n`);
    return fs.renameSync(scratch, path);
  }
  const found = tryParse(fs.readFileSync(path, 'utf8').trim());
  const existing = typeof found === 'object' && { inputs: {}, ...found };
  if (existing && 'mapping' in existing)
    throw new Error(
      `${path}: has a "mapping", so the folder is for another logger's files. Record to another folder.`,
    );
  const difference = isLayout(existing) ? layoutDifference(existing, layout) : 'it is not a layout';
  if (difference)
    throw new Error(`${path}: is not this game's layout: ${difference}. Record to another folder.`);
}

/** Writes one match, or one round of a match, to a new CSV file of a recording that `aif train` takes. */
export class Recorder<Id extends PlayerId = string> {
  /** The path of the CSV file. */
  readonly file: string;
  private readonly match = `${new Date().toISOString().slice(0, 10)}-${randomUUID()}`;
  private readonly reader: RowReader;
  private readonly stream: fs.WriteStream;
  /** The name under which each id is being recorded. */
  private readonly names = new Map<string, string>();
  /** A recording cannot hold two names that differ only in case, so these are in lower case. */
  private readonly usedNames = new Set<string>();
  private onError: RecorderOptions['onError'];

  constructor({ folder, layout: given, onError = (error) => process.emitWarning(error) }: RecorderOptions) {
    const layout = plainLayout(given);
    this.reader = new RowReader(layout);
    this.onError = onError;
    prepareFolder(folder, layout);
    this.file = join(folder, `match-${this.match}.csv`);
    this.stream = fs.createWriteStream(this.file, { flags: 'ax' });
    this.stream.on('error', (cause) => this.report(`cannot be written: ${cause.message}.`, cause));
    this.stream.write(
      `${csvLine(['match', 'player', 'tick', ...this.reader.columns.map(({ name }) => name)])}\n`,
    );
  }

  /** Adds a player's real row, never a stand-in. It does not wait for the disk, and throws only if the row is invalid. */
  add(player: Id, tick: number, row: RowValues): void {
    checkTick(tick);
    const cells = this.reader.cellsOf(row).map((cell) => (typeof cell === 'string' ? printable(cell) : cell));
    const line = csvLine([this.match, this.nameOf(playerName(player)), tick, ...cells]);
    if (!this.stream.writable) this.report('is closed, so rows are dropped.');
    else if (this.stream.writableLength > MAX_UNWRITTEN_BYTES)
      this.report('the disk is too slow, so rows are dropped.');
    else this.stream.write(`${line}\n`);
  }

  /** The id's next row is someone else's, and is recorded as `ID#2`. */
  remove(player: Id): void {
    this.names.delete(playerName(player));
  }

  /** Resolves when the rows are in the file, or have failed to get there. */
  close(): Promise<void> {
    return new Promise((resolve) =>
      this.stream.closed ? resolve() : this.stream.once('close', resolve).end(),
    );
  }

  private nameOf(player: string): string {
    for (let suffix = 1; !this.names.has(player); suffix++) {
      const name = printable(player) + (suffix > 1 ? `#${suffix}` : '');
      const folded = name.normalize('NFKC').toLowerCase();
      if (name === '' || this.usedNames.has(folded)) continue;
      this.usedNames.add(folded);
      this.names.set(player, name);
    }
    return this.names.get(player)!;
  }

  private report(problem: string, cause?: Error): void {
    const { onError } = this;
    this.onError = undefined;
    onError?.(new Error(`${this.file}: ${problem}`, { cause }));
  }
}
