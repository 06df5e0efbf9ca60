import { MAX_CODED } from '../../../netcode/bit-stream.js';
import type { RowFormat } from '../history/row-format.js';
import { type SamplePoint, type Track, wasEmpty } from '../history/track.js';
import type { Path } from './curve.js';

/** A receiver follows a path for this many heartbeats, which bridges a lost one, and then holds the player still. */
export const FOLLOWED_HEARTBEATS = 2;

/** A packet that has been read. */
export interface Update<Body> {
  tick: number;
  body: Body;
}

/** The receiving half of one form of update. Each packet is read alone, so a lost one spoils no other. */
export interface Decoder<Body = unknown> {
  /** `nowTick` is the receiver's own tick. It throws a `PacketError` unless the packet is sound. */
  decode(packet: Uint8Array, nowTick: number): Update<Body>;
  /** Takes many updates, since a twin is far faster on a batch. */
  paths(updates: Update<Body>[]): Path[];
}

export interface Codec<Body = unknown> extends Decoder<Body> {
  encode(samplePoints: SamplePoint[]): Uint8Array[];
}

/** A packet, and what its receiver will make of it. */
export interface SentUpdate {
  packet: Uint8Array;
  tick: number;
  path: Path;
}

/** Encodes updates and decodes them again, so that the sender knows the receiver's paths with all their rounding. */
export function makeUpdates(codec: Codec, samplePoints: SamplePoint[]): SentUpdate[] {
  const packets = codec.encode(samplePoints);
  const updates = samplePoints.map(({ track, row }, at) => codec.decode(packets[at]!, track.ticks[row]!));
  return codec.paths(updates).map((path, at) => ({ packet: packets[at]!, tick: updates[at]!.tick, path }));
}

/** A row's position, or undefined if some axis is empty. */
export function positionOf(format: RowFormat, track: Track, row: number): number[] | undefined {
  if (format.axes.some((axis) => wasEmpty(format, track, row, axis))) return undefined;
  return format.axes.map((axis) => track.cells[row * format.width + axis]!);
}

/** Whether a packet can hold a position. One that is too far out can only be a fault in the game. */
export function isInRange(position: number[], origin: number[], quantum: number): boolean {
  return position.every((value, axis) => Math.abs(value - origin[axis]!) / quantum < MAX_CODED - 1);
}

/** How far the receiver of an update is from a position at a tick. */
export function errorOf({ tick: sentTick, path }: SentUpdate, tick: number, position: number[]): number {
  let squared = 0;
  for (let axis = 0; axis < position.length; axis++) {
    const difference = path.at(tick - sentTick, axis) - position[axis]!;
    squared += difference * difference;
  }
  return Math.sqrt(squared);
}

/** How many rows, up to `count`, lead up to this one with no teleport, silence or empty position among them. */
export function continuousRows(format: RowFormat, { track, row }: SamplePoint, count: number): number {
  const { axes, width, timing, profile } = format;
  const { ticks, cells } = track;
  let earliest = row;
  for (; earliest > Math.max(0, row - count); earliest--) {
    const gap = ticks[earliest]! - ticks[earliest - 1]!;
    let squared = 0;
    for (const axis of axes) {
      const move = cells[earliest * width + axis]! - cells[(earliest - 1) * width + axis]!;
      squared += wasEmpty(format, track, earliest - 1, axis) ? NaN : move * move;
    }
    if (!(gap <= timing.maxGap && Math.sqrt(squared) <= gap * (profile.teleportSpeed ?? Infinity))) break;
  }
  return row - earliest;
}
