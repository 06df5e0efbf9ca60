// A list of ascending ids, as runs of consecutive ones.
import { PacketError, type Reader, type Writer } from './bytes.js';
import { varint } from './fields.js';

/** A few bytes can claim any number of ids, so a reader stops at this many. */
const MAX_IDS = 1 << 22;

/** For each run, its distance from the end of the run before, and then its length. */
export type IdRuns = readonly number[];

/** The runs of the ids of these rows. */
export function toIdRuns(ids: Uint32Array, rows: readonly number[]): IdRuns {
  const runs: number[] = [];
  for (let at = 0, end = 0; at < rows.length;) {
    const first = ids[rows[at]!]!;
    let length = 1;
    while (++at < rows.length && ids[rows[at]!] === first + length) length++;
    runs.push(first - end, length);
    end = first + length;
  }
  return runs;
}

function varintBytes(value: number): number {
  let bytes = 1;
  for (; value >= 128; value /= 128) bytes++;
  return bytes;
}

export function idRunsBytes(runs: IdRuns): number {
  return runs.reduce((sum, value) => sum + varintBytes(value), varintBytes(runs.length / 2));
}

export function writeIdRuns(writer: Writer, runs: IdRuns): void {
  varint.write(writer, runs.length / 2);
  for (const value of runs) varint.write(writer, value);
}

export function readIdRuns(reader: Reader): number[] {
  const ids: number[] = [];
  let id = 0;
  for (let runs = varint.read(reader); runs > 0; runs--) {
    id += varint.read(reader);
    const length = varint.read(reader);
    if (ids.length + length > MAX_IDS) throw new PacketError('it lists too many ids');
    for (const end = id + length; id < end; id++) ids.push(id);
  }
  return ids;
}
