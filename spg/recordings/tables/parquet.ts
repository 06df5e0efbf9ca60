import { arrayBuffer } from 'node:stream/consumers';
import { InputError } from '../../../aif/sdk/index.js';
import type { RecordTable } from './record-table.js';

/** A Parquet file has its index at its end, so the whole file is held in memory. */
const MAX_BYTES = 1024 ** 3;
/** A row group is decompressed whole, and a small file may claim any size for one. */
const MAX_CELLS_IN_GROUP = 200_000_000;
const CELLS_PER_READ = 4_000_000;

/** The file may be compressed with Snappy, gzip, zstd, Brotli or LZ4. */
export async function readParquet(
  file: string,
  size: number,
  bytes: AsyncIterable<Uint8Array>,
  table: RecordTable,
): Promise<void> {
  if (size > MAX_BYTES)
    throw new InputError(`${file}: is larger than the limit of ${MAX_BYTES} bytes. Split it.`);
  const [{ parquetMetadataAsync, parquetReadObjects }, { compressors }] = await Promise.all([
    import('hyparquet'),
    import('hyparquet-compressors'),
  ]);
  const failAsUnreadable = (error: Error): never => {
    const remedy = 'Export it again: a Parquet file whose writer was not closed cannot be read.';
    throw new InputError(`${file}: cannot be read as Parquet (${error.message}). ${remedy}`, {
      cause: error,
    });
  };
  const content = await arrayBuffer(bytes);
  const metadata = await parquetMetadataAsync(content).catch(failAsUnreadable);
  let row = 0;
  for (const group of metadata.row_groups) {
    const end = row + Number(group.num_rows);
    const width = Math.max(1, group.columns.length);
    if ((end - row) * width > MAX_CELLS_IN_GROUP)
      throw new InputError(
        `${file}: has a row group of over ${MAX_CELLS_IN_GROUP} cells. Write smaller row groups.`,
      );
    while (row < end) {
      const rowEnd = Math.min(end, row + Math.ceil(CELLS_PER_READ / width));
      const records = await parquetReadObjects({
        file: content,
        metadata,
        compressors,
        rowStart: row,
        rowEnd,
      }).catch(failAsUnreadable);
      records.forEach((record, index) => table.add(record, row + index + 1));
      row = rowEnd;
    }
  }
  table.finish();
}
