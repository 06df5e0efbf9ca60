import { type BlockHandle, SpillStore } from './spill-store.js';

const BATCH_CELLS = 2_000_000;
/** From narrow to wide. A column is kept in the first that holds all its values exactly. */
const TYPES = [Int8Array, Int16Array, Float32Array, Float64Array];

/** Some rows of one match, column by column. */
export type RowBlock = (Int8Array | Int16Array | Float32Array | Float64Array)[];

/** Copies one column of all the pieces into `whole`. */
export function joinColumn<Values extends Uint32Array | Float64Array>(
  pieces: RowBlock[],
  column: number,
  whole: Values,
): Values {
  let at = 0;
  for (const piece of pieces) {
    whole.set(piece[column]!, at);
    at += piece[column]!.length;
  }
  return whole;
}

function narrowest(values: Float64Array): number {
  let type = 0;
  for (let at = 0; at < values.length; at++) {
    const value = values[at]!;
    if (type === 0 && (value << 24) >> 24 !== value) type = 1;
    if (type === 1 && (value << 16) >> 16 !== value) type = 2;
    if (type === 2 && Math.fround(value) !== value && !Number.isNaN(value)) return 3;
  }
  return type;
}

function aligned(bytes: number): number {
  return Math.ceil(bytes / 8) * 8;
}

/** Rows of numbers, which come in any order and are fetched by match. Its memory does not grow with their count. */
export class RowStore {
  /** By column. Write a row here, at the place that `addRow` gives. */
  readonly batch: Float64Array[];
  private readonly capacity: number;
  private batchRows = 0;
  /** For each match, its places in the batch. */
  private readonly places = new Map<number, number[]>();
  private readonly pieces = new Map<number, { rows: number; kept: BlockHandle }[]>();
  private readonly scratch: SpillStore;

  constructor(
    private readonly width: number,
    memoryBytes: number,
  ) {
    this.capacity = Math.ceil(BATCH_CELLS / width);
    this.batch = Array.from({ length: width }, () => new Float64Array(this.capacity));
    this.scratch = new SpillStore(memoryBytes);
  }

  addRow(match: number): number {
    if (this.batchRows === this.capacity) this.flush();
    const place = this.batchRows++;
    const places = this.places.get(match);
    if (places) places.push(place);
    else this.places.set(match, [place]);
    return place;
  }

  /** Call it after the last row. */
  flush(): void {
    for (const [match, places] of this.places) {
      if (!this.pieces.has(match)) this.pieces.set(match, []);
      this.pieces.get(match)!.push({ rows: places.length, kept: this.scratch.put(this.pack(places)) });
    }
    this.places.clear();
    this.batchRows = 0;
  }

  /** A byte for each column's type, and then the columns. */
  private pack(places: number[]): Uint8Array {
    const { batch, width } = this;
    const bytes = new Uint8Array(aligned(width) + width * places.length * 8);
    const values = new Float64Array(places.length);
    let offset = aligned(width);
    for (let column = 0; column < width; column++) {
      const all = batch[column]!;
      for (let row = 0; row < places.length; row++) values[row] = all[places[row]!]!;
      bytes[column] = narrowest(values);
      const packed = new TYPES[bytes[column]!]!(bytes.buffer, offset, values.length);
      packed.set(values);
      offset += aligned(packed.byteLength);
    }
    return bytes.slice(0, offset);
  }

  /** A match's rows, in the order in which they came. */
  blocksOf(match: number): RowBlock[] {
    const pieces = this.pieces.get(match);
    if (!pieces) throw new Error('The recording has been closed.');
    return pieces.map(({ rows, kept }) => {
      const bytes = this.scratch.get(kept);
      let offset = aligned(this.width);
      return Array.from(bytes.subarray(0, this.width), (type) => {
        const values = new TYPES[type]!(bytes.buffer as ArrayBuffer, offset, rows);
        offset += aligned(values.byteLength);
        return values;
      });
    });
  }

  /** Forgets a match, which frees its rows if they are in memory. */
  drop(match: number): void {
    for (const { kept } of this.pieces.get(match) ?? []) this.scratch.free(kept);
    this.pieces.delete(match);
  }

  close(): void {
    this.scratch.close();
    this.pieces.clear();
  }
}
