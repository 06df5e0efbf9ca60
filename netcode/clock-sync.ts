import { quantile } from './quantile.js';
import { Slew } from './slew.js';

const MAX_SAMPLES = 16;
const SLEW = { rate: 0.05, jumpMs: 250, slackMs: 20 };
const MAX_ROUND_TRIP_MS = 10_000;
/** It allows for the rounding of both clocks. */
const PRECISION_MS = 2;
/** If pings come at least this often, a clock jump is believed only when a second ping confirms it. */
const CONFIRM_WITHIN_MS = 400;
/** Answers that arrive this many times closer together than their pings were sent have been held up by a stall. */
const STALL_BUNCHING = 10;
/** It takes this many other pings to show that one was implausibly fast. */
const MIN_OTHER_PINGS = 3;
/**
 * A clock jump that is smaller than the jitter is detected by comparing the last `pings` with at least `earlierPings`.
 */
const SMALL_JUMP = { pings: 3, earlierPings: 8, marginMs: 1 };

interface Sample {
  sentMs: number;
  receivedMs: number;
  roundTripMs: number;
  /** The server's clock minus the local one, if the delay was the same each way. */
  offsetMs: number;
}

function wasHeldUp(earlier: Sample, later: Sample): boolean {
  const apartMs = later.receivedMs - earlier.receivedMs;
  return apartMs >= 0 && STALL_BUNCHING * apartMs < later.sentMs - earlier.sentMs;
}

function fastest(samples: Sample[]): Sample {
  return samples.reduce((a, b) => (b.roundTripMs <= a.roundTripMs ? b : a));
}

/** Leaves out a ping that was far faster than all others. A ping looks so if the local clock steps back during it. */
function plausible(samples: Sample[]): Sample[] {
  const best = fastest(samples);
  const others = samples.filter((sample) => sample !== best);
  if (others.length < MIN_OTHER_PINGS) return samples;
  const roundTrips = others.map(({ roundTripMs }) => roundTripMs);
  const minMs = Math.min(...roundTrips);
  const spreadMs = quantile(roundTrips, 0.75)! - minMs;
  return minMs - best.roundTripMs > 2 * spreadMs + PRECISION_MS ? others : samples;
}

/**
 * Keeps only the last pings if each of them was faster in one direction than every earlier ping. Queueing cannot cause
 * that, so one of the clocks must have jumped.
 */
function sinceSmallJump(samples: Sample[]): Sample[] {
  const earlier = samples.slice(0, -SMALL_JUMP.pings);
  const recent = samples.slice(-SMALL_JUMP.pings);
  if (earlier.length < SMALL_JUMP.earlierPings) return samples;
  const hasJumped = [1, -1].some((direction) => {
    const oneWayMs = ({ roundTripMs, offsetMs }: Sample): number => roundTripMs / 2 + direction * offsetMs;
    return (
      Math.max(...recent.map(oneWayMs)) + SMALL_JUMP.marginMs < Math.min(...plausible(earlier).map(oneWayMs))
    );
  });
  // The first of them may have been under way during the jump.
  return hasJumped ? recent.slice(1) : samples;
}

/** Whether the sample's offset differs from the fastest one's by no more than their delays can explain. */
function agrees(sample: Sample, samples: Sample[]): boolean {
  const best = fastest(samples);
  const roundTrips = [...samples, sample].map(({ roundTripMs }) => roundTripMs);
  const minMs = Math.min(...roundTrips);
  const jitterMs = quantile(roundTrips, 0.5)! - minMs;
  // The link's fixed delay shifts both offsets alike, so only the time in queues can set them apart.
  const fixedMs = Math.max(0, minMs - 2 * jitterMs);
  const explainedMs = (sample.roundTripMs + best.roundTripMs) / 2 - fixedMs;
  return Math.abs(sample.offsetMs - best.offsetMs) <= explainedMs + PRECISION_MS;
}

/**
 * Estimates the server's clock from pings, as NTP does. Queues only ever add delay, so the recent sample with the
 * shortest plausible round trip is trusted. If a link is slower in one direction, the estimate is off by half the
 * difference.
 */
export class ClockSync {
  private samples: Sample[] = [];
  /**
   * The last sample, if it disagrees with the others. The next sample shows whether a clock has jumped. When pings are
   * too rare to wait for that, the outlier is trusted in the meantime.
   */
  private outlier: { sample: Sample; isTrusted: boolean } | undefined;
  private readonly slew = new Slew(SLEW.rate, SLEW.jumpMs);

  /**
   * Records a ping. It left at `sentMs`, the server answered at its own `serverMs`, and the answer came at
   * `receivedMs`.
   */
  add(sentMs: number, serverMs: number, receivedMs: number): void {
    const roundTripMs = receivedMs - sentMs;
    const offsetMs = serverMs - (sentMs + receivedMs) / 2;
    if (!(roundTripMs >= 0 && roundTripMs <= MAX_ROUND_TRIP_MS && Number.isFinite(offsetMs))) return;
    const sample = { sentMs, receivedMs, roundTripMs, offsetMs };
    const { samples, outlier } = this;
    const last = samples.at(-1);
    const confirmed = outlier && agrees(sample, [outlier.sample]) ? [outlier.sample] : [];
    this.outlier = undefined;
    if (!last || agrees(sample, plausible(samples))) {
      if (last && wasHeldUp(last, sample)) samples.pop();
      this.samples = sinceSmallJump([...samples, ...confirmed, sample].slice(-MAX_SAMPLES));
    } else if (confirmed.length > 0) {
      this.samples = [...confirmed, sample];
    } else {
      // A jump of the local clock may hide the time since the last ping, so the time before that counts too.
      const neighbours = [sample, samples.at(-2) ?? last];
      const isTrusted = neighbours.some(
        (other) => Math.abs(other.receivedMs - last.receivedMs) > CONFIRM_WITHIN_MS,
      );
      this.outlier = { sample, isTrusted };
    }
  }

  /** A quantile of the recent round trips, by default the median. It is undefined before the first ping. */
  roundTripMs(share = 0.5): number | undefined {
    return quantile(
      this.samples.map(({ roundTripMs }) => roundTripMs),
      share,
    );
  }

  /**
   * The server's time at the local time `nowMs`, or undefined before the first ping. While the estimate is within 20 ms
   * of its target, it runs at most 5% fast or slow. It runs backwards only when it is a quarter of a second off.
   */
  serverMs(nowMs: number): number | undefined {
    const { samples, outlier } = this;
    if (samples.length === 0) return undefined;
    const { offsetMs } = outlier?.isTrusted ? outlier.sample : fastest(plausible(samples));
    return nowMs + this.slew.towards(offsetMs, nowMs, SLEW.slackMs);
  }
}
