import { streamText } from '../../text-stream.js';
import type { CsvColumns } from '../csv/csv-header.js';
import { isCsvFile, readCsv, type RowHandlerFactory } from '../csv/read-csv.js';
import type { ReadContext } from '../set-aside.js';
import { readJsonLines } from './json-lines.js';
import { readParquet } from './parquet.js';
import { RecordTable } from './record-table.js';

export interface SourceFile {
  /** The path within the recording, with "/" between folders. */
  name: string;
  /** How messages name the file. */
  shownAs: string;
  size: number;
  bytes(): AsyncIterable<Uint8Array>;
}

const JSON_LINES = /\.(jsonl|ndjson)(\.gz)?$/i;
const PARQUET = /\.(parquet|pq)$/i;

export function isTableFile(path: string): boolean {
  return isCsvFile(path) || JSON_LINES.test(path) || PARQUET.test(path);
}

/** A file's whole ending, such as ".csv.gz". It is empty if the name has none. */
export function endingOf(path: string): string {
  return /(\.(snappy|zstd|gz)(?=\.parquet$))?\.[^./]+(\.gz)?$/i.exec(path)?.[0] ?? '';
}

/** An ending such as ".log" does not tell the format, so the start of the file decides. */
async function holdsJson(file: SourceFile): Promise<boolean> {
  if (isTableFile(file.name)) return JSON_LINES.test(file.name);
  for await (const text of streamText(file.shownAs, file.bytes())) return /^\s*(\[\s*)?\{/.test(text);
  return false;
}

/** Reads CSV, JSON Lines or Parquet, each as rows of cells under named columns. */
export async function readTable(
  file: SourceFile,
  columns: CsvColumns,
  createHandler: RowHandlerFactory,
  context: ReadContext,
): Promise<void> {
  const { shownAs } = file;
  if (PARQUET.test(file.name))
    return readParquet(
      shownAs,
      file.size,
      file.bytes(),
      new RecordTable(shownAs, 'row', columns, createHandler),
    );
  if (await holdsJson(file))
    return readJsonLines(
      shownAs,
      file.bytes(),
      new RecordTable(shownAs, 'line', columns, createHandler),
      context,
    );
  return readCsv(shownAs, file.bytes(), columns, createHandler, context);
}
