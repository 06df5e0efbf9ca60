// Sends a sample's runs through a codec by the sender's own rule, and counts real packets and the receiver's error.
import { isUpdateDue } from '../../../netcode/threshold-sender.js';
import {
  type Codec,
  errorOf,
  FOLLOWED_HEARTBEATS,
  makeUpdates,
  type SentUpdate,
} from '../../twin/sending/codec.js';
import type { Run, TrafficSample } from './sample.js';

/** The headers of IPv4 and UDP. */
export const HEADER_BYTES = 28;
/** Longer runs of lost packets are too rare to matter. */
const MAX_LOST_IN_A_ROW = 3;

/** A sender with all its settings. */
export interface Sender {
  codec: Codec;
  threshold: number;
}

/** Sums over one run. */
export interface Tally {
  packets: number;
  payloadBytes: number;
  /** The receiver's error at each row, after any packet that the row caused. */
  error: number;
  errorWithLoss: number;
}

/**
 * The error to expect if each packet is lost independently. A sender hears of no loss, so it sends the same packets,
 * and the receiver holds the newest of them that arrived. The expectation has none of the noise of a random draw.
 */
function expectedError(
  newestFirst: SentUpdate[],
  tick: number,
  position: number[],
  lossRatio: number,
  followedTicks: number,
): number {
  return newestFirst.reduce((total, update, lost) => {
    const chance = lossRatio ** lost * (lost === newestFirst.length - 1 ? 1 : 1 - lossRatio);
    return total + chance * errorOf(update, Math.min(tick, update.tick + followedTicks), position);
  }, 0);
}

/** The runs advance together, one packet each, so that a twin gets batches. It gives a tally for each run. */
export function simulate(
  { runs, heartbeatTicks }: TrafficSample,
  { codec, threshold }: Sender,
  lossRatio = 0,
): Tally[] {
  const states = runs.map((run) => ({
    run,
    next: 0,
    sent: [] as SentUpdate[],
    tally: { packets: 0, payloadBytes: 0, error: 0, errorWithLoss: 0 },
  }));
  for (
    let active = states;
    active.length > 0;
    active = active.filter(({ run, next }) => next < run.rows.length)
  ) {
    const points = active.map(({ run: { track, rows }, next }) => ({
      track,
      row: rows[next]!,
      match: [track],
    }));
    makeUpdates(codec, points).forEach((update, at) => {
      const state = active[at]!;
      const { run, sent, tally } = state;
      tally.packets++;
      tally.payloadBytes += update.packet.length;
      if (sent.unshift(update) > MAX_LOST_IN_A_ROW + 1) sent.pop();
      for (; state.next < run.rows.length; state.next++) {
        const tick = run.track.ticks[run.rows[state.next]!]!;
        const position = run.positions[state.next]!;
        const error = errorOf(update, tick, position);
        if (tick > update.tick && isUpdateDue(tick - update.tick, error, threshold, heartbeatTicks)) break;
        tally.error += error;
        tally.errorWithLoss +=
          lossRatio > 0
            ? expectedError(sent, tick, position, lossRatio, FOLLOWED_HEARTBEATS * heartbeatTicks)
            : error;
      }
    });
  }
  return states.map(({ tally }) => tally);
}

/** The ticks of play in a run. Its first row stands for as long as the others, and a silence for one heartbeat at most. */
export function ticksOf({ track: { ticks }, rows }: Run, heartbeatTicks: number): number {
  let total = 0;
  for (let at = 1; at < rows.length; at++)
    total += Math.min(heartbeatTicks, ticks[rows[at]!]! - ticks[rows[at - 1]!]!);
  return (total * rows.length) / (rows.length - 1);
}
