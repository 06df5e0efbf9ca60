// The reports that nodes send to the scorer.
import { hexOf } from '../desync/checksum.js';
import type { DesyncRecord } from '../desync/desync-detector.js';
import { keyColumns } from '../key-state.js';
import type { ChecksumVote } from '../packets.js';
import type { Desync, Progress } from '../wire.generated.js';
import type { SimulatedNode } from './simulated-node.js';

export const REPORT_EVERY_MS = 250;

function desyncOf({ peer, life, restores, frames, isRestored, finding }: DesyncRecord): Desync {
  const { field = '', found = '', expected = '' } = finding ?? {};
  return { peer, life, restores, frames: finding?.frames ?? frames, isRestored, field, found, expected };
}

/** Undefined while the node is dead, or a person has its seat. */
export function progressOf({ node, sentBytes }: SimulatedNode): Progress | undefined {
  if (!node) return undefined;
  const { id, match, simulation, ordering, issued } = node;
  const { frames, checksum, origins, state } = simulation.latest;
  const key = node.keyState?.columns ?? keyColumns(match, state);
  return {
    node: id,
    frames,
    hash: hexOf(checksum),
    isBusy: node.isBusy,
    isHost: ordering.host === id,
    term: ordering.term,
    issued: issued.frames,
    lateFrames: issued.lateFrames,
    sentBytes,
    snapshots: node.snapshots.counts.snapshots,
    origins: Float64Array.from(origins),
    key: key.map(({ name, values }) => ({ name, values: Float32Array.from(values) })),
    desyncs: node.desyncDetector.records.map(desyncOf),
  };
}

/** Whether the report came from `progressOfVote`. A page's claims are not trusted. */
export function isOfPerson({ origins }: Progress): boolean {
  return origins.length === 0;
}

/** The report for a person's peer, which the gateway knows only by its packets. */
export function progressOfVote(
  node: number,
  { frames, checksum }: ChecksumVote,
  sentBytes: number,
): Progress {
  return {
    node,
    frames,
    hash: hexOf(checksum),
    isBusy: false,
    isHost: false,
    sentBytes,
    term: 0,
    issued: 0,
    lateFrames: 0,
    snapshots: 0,
    origins: new Float64Array(0),
    key: [],
    desyncs: [],
  };
}
