import { quantile } from './quantile.js';
import type { Random } from './random.js';

/** One direction of a simulated network link. */
export interface LinkModel {
  /** The delay that a client's clock synchronisation would settle on. */
  typicalDelayMs: number;
  /** The delay of a packet sent now, or undefined if it is lost. Call it once for each packet, in order. */
  delayMs(nowMs: number): number | undefined;
}

export interface LinkPreset {
  /** The delay in one direction. */
  latencyMs: number;
  /** Each packet's delay is off by up to this much, either way. */
  jitterMs: number;
  lossRatio: number;
  /** The mean length of a run of lost packets. */
  burstPackets: number;
}

export const LINK_PRESETS = {
  perfect: { latencyMs: 0, jitterMs: 0, lossRatio: 0, burstPackets: 1 },
  good: { latencyMs: 40, jitterMs: 6, lossRatio: 0.002, burstPackets: 3 },
  average: { latencyMs: 100, jitterMs: 15, lossRatio: 0.02, burstPackets: 4 },
  poor: { latencyMs: 200, jitterMs: 30, lossRatio: 0.1, burstPackets: 8 },
} as const satisfies Record<string, LinkPreset>;

/**
 * A link with uniform jitter and bursts of loss, by Gilbert's model: the link is up or down, and may switch at each
 * packet. That is kept in `state`, so that a caller can save it.
 */
export function presetLink(
  { latencyMs, jitterMs, lossRatio, burstPackets }: LinkPreset,
  random: Random,
  state = { isDown: false },
): LinkModel {
  const upChance = 1 / burstPackets;
  const downChance = (upChance * lossRatio) / (1 - lossRatio);
  return {
    typicalDelayMs: latencyMs,
    delayMs() {
      state.isDown = state.isDown ? random() >= upChance : random() < downChance;
      const delayMs = Math.max(0, latencyMs + jitterMs * (2 * random() - 1));
      return state.isDown ? undefined : delayMs;
    },
  };
}

/** Round trips measured on a real network, in order of time. NaN is a lost packet. */
export interface NetworkTrace {
  name: string;
  sendMs: Float64Array;
  rttMs: Float64Array;
}

/**
 * A link that replays a trace. A packet is lost if the latest sample was, and is otherwise delayed by half its round
 * trip. `start`, from 0 to 1, says where in the trace to begin. At its end, the trace starts over.
 */
export function traceLink({ sendMs, rttMs }: NetworkTrace, start: number): LinkModel {
  const firstMs = sendMs[0]!;
  const spanMs = sendMs.at(-1)! - firstMs;
  // The last sample lasts as long as an average one.
  const periodMs = spanMs > 0 ? (spanMs * sendMs.length) / (sendMs.length - 1) : 1;
  const answered = rttMs.filter((value) => !Number.isNaN(value));
  let sample = 0;
  return {
    typicalDelayMs: (quantile(answered, 0.5) ?? 0) / 2,
    delayMs(nowMs) {
      const intoMs = (start * periodMs + nowMs) % periodMs;
      const atMs = firstMs + (intoMs < 0 ? intoMs + periodMs : intoMs);
      if (atMs < sendMs[sample]!) sample = 0;
      while ((sendMs[sample + 1] ?? Infinity) <= atMs) sample++;
      return Number.isNaN(rttMs[sample]) ? undefined : rttMs[sample]! / 2;
    },
  };
}
