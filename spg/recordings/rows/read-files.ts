import { columnKey } from '../../game/column-names.js';
import type { Mapping } from '../../game/layout.generated.js';
import { type CsvColumns, describeMissing, MissingColumnsError } from '../csv/csv-header.js';
import { isCsvFile, type RowHandlerFactory } from '../csv/read-csv.js';
import { sourcesOf } from '../mapping/columns.js';
import { keyColumns } from '../mapping/row-keys.js';
import { unpivot } from '../mapping/wide.js';
import { BlankLineLimit, type ReadContext } from '../set-aside.js';
import { readTable, type SourceFile } from '../tables/read-table.js';
import type { ReadSpec } from './cell-readers.js';
import type { RowCollector } from './row-collector.js';

/** What loggers often call the player and tick columns. An error about a missing one points to such a name. */
const KEY_SYNONYMS = new Map([
  [
    'player',
    /^((player|peer|user|client|entity|actor|agent|session|driver)_?(id|name|index|slot)?|p?id|uid|name)$/,
  ],
  [
    'tick',
    /^((server_?|game_?)?(tick|frame|step)s?_?(id|no|num|number|index|count)?|t|time(stamp)?(_?ms)?)$/,
  ],
]);

function remedyForOtherName(other: string, missing: string): string {
  const key = missing === 'tick' && /^(t|time.*)$/i.test(other) ? 'time' : missing;
  return `add "mapping": { "${key}": "${other}" } to recording.json, or draft that anew with "aif recording init"`;
}

function columnsOf({ columns, label, corrected, mapping }: ReadSpec): CsvColumns {
  const keys = keyColumns(mapping);
  const sources = (names: (string | undefined)[]): string[] =>
    names.flatMap((name) => (name === undefined ? [] : sourcesOf(name, mapping)));
  return {
    required: [...new Set([...keys.required, ...sources(columns.map(({ name }) => name))])],
    optional: [...keys.optional, ...sources([label, corrected])],
    otherNames: KEY_SYNONYMS,
    remedyForOtherName,
  };
}

/** Reads a file by a mapping. A wide file, which has columns for each player, is unpivoted to a row for each player. */
export function readMapped(
  file: SourceFile,
  mapping: Mapping,
  columns: CsvColumns,
  createHandler: RowHandlerFactory,
  context: ReadContext,
): Promise<void> {
  if (!mapping.wide) return readTable(file, columns, createHandler, context);
  // A wide header has only the key columns under their own names. The others are checked after unpivoting.
  const keys = keyColumns(mapping).required.filter((name) => columns.required.includes(name));
  const createCheckedHandler: RowHandlerFactory = (row) => {
    const message = describeMissing(`${row.file}: line ${row.header.line}`, row.names, columns);
    if (message) throw new MissingColumnsError(message, row.names);
    return createHandler(row);
  };
  return readTable(file, { required: keys }, unpivot(mapping.wide, createCheckedHandler), context);
}

/** Returns the error of a file that lacks a column, instead of throwing it. No row of such a file has been read. */
export async function catchMissingColumns(read: Promise<void>): Promise<MissingColumnsError | undefined> {
  try {
    await read;
    return undefined;
  } catch (error) {
    if (error instanceof MissingColumnsError) return error;
    throw error;
  }
}

/** Passes the rows of a recording's files to the collector. A table of something else, such as events, is set aside. */
export async function readFiles(files: SourceFile[], collector: RowCollector): Promise<void> {
  const { spec, setAside } = collector;
  const context = { blankLines: new BlankLineLimit(), setAside };
  const { mapping } = spec;
  const columns = columnsOf(spec);
  const positions = new Set(spec.positions.flatMap((name) => sourcesOf(name, mapping)).map(columnKey));

  const isTopCsv = ({ name }: SourceFile): boolean => isCsvFile(name) && !name.includes('/');
  // Plain CSV files may have been converted from raw logs that still lie below or beside them.
  const isConverted = Object.keys(mapping).length === 0 && files.some(isTopCsv);
  const otherTables: MissingColumnsError[] = [];
  for (const file of files) {
    const createHandler: RowHandlerFactory = (row) => collector.rowHandler(row, file.name);
    const missing = await catchMissingColumns(readMapped(file, mapping, columns, createHandler, context));
    if (!missing) continue;
    const hasPosition = positions.size === 0 || missing.names.some((name) => positions.has(columnKey(name)));
    if (hasPosition && (isTopCsv(file) || !isConverted)) throw missing;
    setAside.add('otherTable', file.shownAs);
    otherTables.push(missing);
  }
  if (otherTables[0] && otherTables.length === files.length) throw otherTables[0];
}
