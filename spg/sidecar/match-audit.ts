import type { Detector } from '../audit/detector.js';
import { type Policy, rulingOn } from '../audit/policy.js';
import { type SavedWatch, SPREAD_SECONDS, Watch } from '../audit/watch.js';
import type { Track } from '../twin/history/track.js';
import type { PlayerVerdict } from './protocol.generated.js';

/** How a sidecar looks for cheats. */
export interface Scrutiny {
  detector: Detector;
  policy: Policy;
}

export interface SavedAudit {
  watch: SavedWatch;
  flagged: string[];
}

/** The verdicts of one live match. */
export class MatchAudit {
  readonly flagged: Set<string>;
  private readonly watch: Watch;
  private judgedTick = -Infinity;

  constructor(
    private readonly scrutiny: Scrutiny,
    saved?: SavedAudit,
  ) {
    const { detector } = scrutiny;
    this.watch = new Watch(detector.manifest.layout.tickRate, detector, saved?.watch);
    this.flagged = new Set(saved?.flagged);
  }

  /** Reads a share of what is due, so that no reply waits for all of it. At a tick of Infinity it reads all. */
  judge(tracks: readonly Track[], tick: number): PlayerVerdict[] {
    const { detector, policy } = this.scrutiny;
    const seconds = (tick - this.judgedTick) / detector.manifest.layout.tickRate;
    this.judgedTick = tick;
    const reviews = this.watch.judge(tracks, tick, Math.ceil((tracks.length * seconds) / SPREAD_SECONDS));
    return reviews.flatMap((review) => {
      const { player } = review;
      const ruling = rulingOn(review, policy);
      if (!ruling || (ruling.flagged && this.flagged.has(player))) return [];
      if (ruling.flagged) this.flagged.add(player);
      else this.flagged.delete(player);
      return { player, ...ruling };
    });
  }

  snapshot(): SavedAudit {
    return { watch: this.watch.snapshot(), flagged: [...this.flagged] };
  }
}
