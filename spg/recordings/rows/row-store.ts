import { type BlockHandle, SpillStore } from './spill-store.js';

const BATCH_CELLS = 2_000_000;
/** The types go from narrow to wide. A column is stored in the first that holds all its values exactly. */
const ARRAY_TYPES = [Int8Array, Int16Array, Float32Array, Float64Array];
const INT8 = 0;
const INT16 = 1;
const FLOAT32 = 2;
const FLOAT64 = 3;

/** Some rows of one match, column by column. */
export type RowBlock = (Int8Array | Int16Array | Float32Array | Float64Array)[];

/** Concatenates one column of all the blocks into `target`. */
export function joinColumn<Values extends Uint32Array | Float64Array>(
  blocks: RowBlock[],
  column: number,
  target: Values,
): Values {
  let offset = 0;
  for (const block of blocks) {
    target.set(block[column]!, offset);
    offset += block[column]!.length;
  }
  return target;
}

/** The index of the first of `ARRAY_TYPES` that holds all the values exactly. */
function narrowestType(values: Float64Array): number {
  let type = INT8;
  for (let row = 0; row < values.length; row++) {
    const value = values[row]!;
    // Shifting left and back truncates a number to a signed integer of 8 or 16 bits.
    if (type === INT8 && (value << 24) >> 24 !== value) type = INT16;
    if (type === INT16 && (value << 16) >> 16 !== value) type = FLOAT32;
    if (type === FLOAT32 && Math.fround(value) !== value && !Number.isNaN(value)) return FLOAT64;
  }
  return type;
}

/** Rounds up to a multiple of 8, where a typed array of any type may start. */
function aligned(bytes: number): number {
  return Math.ceil(bytes / 8) * 8;
}

/**
 * A column store for rows of numbers, which arrive in any order and are fetched by match. Rows collect in a batch. A
 * full batch is packed into one block for each match, and blocks spill to disk, so memory stays bounded.
 */
export class RowStore {
  /** The columns of the current batch. The caller writes a row's values at the index that `addRow` returns. */
  readonly batch: Float64Array[];
  private readonly capacity: number;
  private batchLength = 0;
  /** For each match, the indexes of its rows in the batch. */
  private readonly batchRowsByMatch = new Map<number, number[]>();
  private readonly blocks = new Map<number, { rows: number; handle: BlockHandle }[]>();
  private readonly spill: SpillStore;

  constructor(
    private readonly width: number,
    memoryBytes: number,
  ) {
    this.capacity = Math.ceil(BATCH_CELLS / width);
    this.batch = Array.from({ length: width }, () => new Float64Array(this.capacity));
    this.spill = new SpillStore(memoryBytes);
  }

  addRow(match: number): number {
    if (this.batchLength === this.capacity) this.flush();
    const batchRow = this.batchLength++;
    const batchRows = this.batchRowsByMatch.get(match);
    if (batchRows) batchRows.push(batchRow);
    else this.batchRowsByMatch.set(match, [batchRow]);
    return batchRow;
  }

  /** Packs the current batch. The caller must call this after the last row. */
  flush(): void {
    for (const [match, batchRows] of this.batchRowsByMatch) {
      if (!this.blocks.has(match)) this.blocks.set(match, []);
      this.blocks.get(match)!.push({ rows: batchRows.length, handle: this.spill.put(this.pack(batchRows)) });
    }
    this.batchRowsByMatch.clear();
    this.batchLength = 0;
  }

  /** A packed block has one byte for each column's type, and then the columns. */
  private pack(batchRows: number[]): Uint8Array {
    const { batch, width } = this;
    const bytes = new Uint8Array(aligned(width) + width * batchRows.length * 8);
    const values = new Float64Array(batchRows.length);
    let offset = aligned(width);
    for (let column = 0; column < width; column++) {
      const batchColumn = batch[column]!;
      for (let row = 0; row < batchRows.length; row++) values[row] = batchColumn[batchRows[row]!]!;
      const type = narrowestType(values);
      bytes[column] = type;
      const packed = new ARRAY_TYPES[type]!(bytes.buffer, offset, values.length);
      packed.set(values);
      offset += aligned(packed.byteLength);
    }
    return bytes.slice(0, offset);
  }

  /** A match's rows, in the order in which they were added. */
  blocksOf(match: number): RowBlock[] {
    const blocks = this.blocks.get(match);
    if (!blocks) throw new Error('The recording has been closed.');
    return blocks.map(({ rows, handle }) => {
      const bytes = this.spill.get(handle);
      let offset = aligned(this.width);
      return Array.from(bytes.subarray(0, this.width), (type) => {
        const values = new ARRAY_TYPES[type]!(bytes.buffer as ArrayBuffer, offset, rows);
        offset += aligned(values.byteLength);
        return values;
      });
    });
  }

  /** Forgets a match, which frees its rows if they are in memory. */
  drop(match: number): void {
    for (const { handle } of this.blocks.get(match) ?? []) this.spill.free(handle);
    this.blocks.delete(match);
  }

  close(): void {
    this.spill.close();
    this.blocks.clear();
  }
}
