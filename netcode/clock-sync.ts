import { quantile } from './quantile.js';
import { Slew } from './slew.js';

const SAMPLES = 16;
const SLEW = { rate: 0.05, jumpMs: 250, slackMs: 20 };
const MAX_ROUND_TRIP_MS = 10_000;
/** For the rounding of both clocks. */
const PRECISION_MS = 2;
/** When pings come at least so often, a jump can wait for a second ping to confirm it. */
const CONFIRM_WITHIN_MS = 400;
/** Answers that come so many times closer together than their pings left were held up by a stall. */
const STALL_BUNCHING = 10;
/** It takes so many other pings to show that one was too quick. */
const LEAST_OTHER_PINGS = 3;
/** So many pings in a row show a jump that jitter hides in each alone, against so many before them. */
const SMALL_JUMP = { pings: 3, earlierPings: 8, marginMs: 1 };

interface Sample {
  sentMs: number;
  receivedMs: number;
  roundTripMs: number;
  offsetMs: number;
}

function wasHeldUp(earlier: Sample, later: Sample): boolean {
  const apartMs = later.receivedMs - earlier.receivedMs;
  return apartMs >= 0 && STALL_BUNCHING * apartMs < later.sentMs - earlier.sentMs;
}

function quickest(samples: Sample[]): Sample {
  return samples.reduce((a, b) => (b.roundTripMs <= a.roundTripMs ? b : a));
}

/** Without a ping that was far quicker than all the rest, as one seems if the local clock steps back during it. */
function plausible(samples: Sample[]): Sample[] {
  const best = quickest(samples);
  const others = samples.filter((sample) => sample !== best);
  if (others.length < LEAST_OTHER_PINGS) return samples;
  const roundTrips = others.map(({ roundTripMs }) => roundTripMs);
  const leastMs = Math.min(...roundTrips);
  const spreadMs = quantile(roundTrips, 0.75)! - leastMs;
  return leastMs - best.roundTripMs > 2 * spreadMs + PRECISION_MS ? others : samples;
}

/** The last pings alone, if each was quicker one way than all before them. A queue cannot do that, and a jump does. */
function sinceSmallJump(samples: Sample[]): Sample[] {
  const [earlier, recent] = [samples.slice(0, -SMALL_JUMP.pings), samples.slice(-SMALL_JUMP.pings)];
  if (earlier.length < SMALL_JUMP.earlierPings) return samples;
  const hasJumped = [1, -1].some((way) => {
    const oneWayMs = ({ roundTripMs, offsetMs }: Sample): number => roundTripMs / 2 + way * offsetMs;
    return (
      Math.max(...recent.map(oneWayMs)) + SMALL_JUMP.marginMs < Math.min(...plausible(earlier).map(oneWayMs))
    );
  });
  // The first of them may have been under way during the jump.
  return hasJumped ? recent.slice(1) : samples;
}

/** Whether the sample's offset differs from the quickest one's by no more than their delays can explain. */
function agrees(sample: Sample, samples: Sample[]): boolean {
  const best = quickest(samples);
  const roundTrips = [...samples, sample].map(({ roundTripMs }) => roundTripMs);
  const leastMs = Math.min(...roundTrips);
  const jitterMs = quantile(roundTrips, 0.5)! - leastMs;
  // The link's fixed delay shifts both offsets alike, so only the time in queues can set them apart.
  const fixedMs = Math.max(0, leastMs - 2 * jitterMs);
  const explainedMs = (sample.roundTripMs + best.roundTripMs) / 2 - fixedMs;
  return Math.abs(sample.offsetMs - best.offsetMs) <= explainedMs + PRECISION_MS;
}

/**
 * The server's clock, as a client can know it from pings. Queues only ever add delay, so of the last samples the one
 * with the shortest plausible round trip is trusted. A link that is slower one way leaves an error of half the
 * difference.
 */
export class ClockSync {
  private samples: Sample[] = [];
  /** The last sample, if it disagrees with the others. The next one tells a jump of either clock from a stray. */
  private outlier: { sample: Sample; isFollowed: boolean } | undefined;
  private readonly slew = new Slew(SLEW.rate, SLEW.jumpMs);

  /** A ping left at `sentMs`, the server answered at its own `serverMs`, and the answer came at `receivedMs`. */
  add(sentMs: number, serverMs: number, receivedMs: number): void {
    const [roundTripMs, offsetMs] = [receivedMs - sentMs, serverMs - (sentMs + receivedMs) / 2];
    if (!(roundTripMs >= 0 && roundTripMs <= MAX_ROUND_TRIP_MS && Number.isFinite(offsetMs))) return;
    const sample = { sentMs, receivedMs, roundTripMs, offsetMs };
    const { samples, outlier } = this;
    const last = samples.at(-1);
    const confirmed = outlier && agrees(sample, [outlier.sample]) ? [outlier.sample] : [];
    this.outlier = undefined;
    if (!last || agrees(sample, plausible(samples))) {
      if (last && wasHeldUp(last, sample)) samples.pop();
      this.samples = sinceSmallJump([...samples, ...confirmed, sample].slice(-SAMPLES));
    } else if (confirmed.length > 0) {
      this.samples = [...confirmed, sample];
    } else {
      // A jump of the local clock may hide the time since the last ping, so the time before that counts too.
      const neighbours = [sample, samples.at(-2) ?? last];
      const isFollowed = neighbours.some(
        (other) => Math.abs(other.receivedMs - last.receivedMs) > CONFIRM_WITHIN_MS,
      );
      this.outlier = { sample, isFollowed };
    }
  }

  /** The round trip that this share of the last pings kept within. Undefined before the first. */
  roundTripMs(share = 0.5): number | undefined {
    return quantile(
      this.samples.map(({ roundTripMs }) => roundTripMs),
      share,
    );
  }

  /**
   * It runs at most 5% fast or slow while it is within 20 ms, and runs back only when it is a quarter of a second
   * off. Undefined before the first ping.
   */
  serverMs(nowMs: number): number | undefined {
    const { samples, outlier } = this;
    if (samples.length === 0) return undefined;
    const { offsetMs } = outlier?.isFollowed ? outlier.sample : quickest(plausible(samples));
    return nowMs + this.slew.towards(offsetMs, nowMs, SLEW.slackMs);
  }
}
