import { deserialize, serialize } from 'node:v8';
import type { LiveMatch, SavedMatch } from './live-match.js';

/** Serialised matches, end to end. It is stored in snapshots, so its keys must not change. */
export interface SavedCopies {
  ids: string[];
  lengths: number[];
  bytes: Uint8Array;
}

interface Copy {
  bytes: Uint8Array;
  /** The match's own, when it was copied. */
  revision: number;
  tick: number;
  heardAtMs: number;
}

/** Up to this many matches can all be saved between two batches. */
const MAX_EXACT_MATCHES = 16;
/** A match is copied again after this time, or after this many ticks if they come faster. */
const REFRESH_AFTER = { ms: 1000, ticks: 128 };
/** The rows of each player in a copy. They give a velocity and an acceleration. */
const COPIED_ROWS = 4;
/** A batch copies at most one of this many of its matches, so that those which began together drift apart. */
const MATCHES_PER_COPY = 16;

/**
 * Keeps a recent copy of each match for checkpoints. Saving hundreds of matches at once would make replies late, so a few
 * are copied after each batch. A restored match therefore lacks up to a second of its rows, as after an outage. It lacks
 * no player, departure, round or verdict, since a copy from before one of those is never used.
 */
export class MatchCopies {
  private readonly copies = new WeakMap<LiveMatch, Copy>();

  constructor(private readonly matches: ReadonlyMap<string, LiveMatch>) {}

  get isInUse(): boolean {
    return this.matches.size > MAX_EXACT_MATCHES;
  }

  refreshSome(touched: ReadonlySet<LiveMatch>): void {
    if (!this.isInUse) return;
    let allowed = Math.ceil(touched.size / MATCHES_PER_COPY);
    for (const match of touched) {
      const copy = this.copies.get(match);
      if (copy?.revision === match.revision && !isOld(copy, match)) continue;
      this.refresh(match);
      if (--allowed === 0) return;
    }
  }

  save(): SavedCopies {
    const parts = [...this.matches.values()].map((match) => {
      const copy = this.copies.get(match);
      return copy?.revision === match.revision && !isOld(copy, match, 2) ? copy.bytes : this.refresh(match);
    });
    return {
      ids: [...this.matches.keys()],
      lengths: parts.map(({ length }) => length),
      bytes: Buffer.concat(parts),
    };
  }

  private refresh(match: LiveMatch): Uint8Array {
    const { revision, tick, heardAtMs } = match;
    const saved = match.snapshot(COPIED_ROWS);
    // The digests would be most of a copy. They only help to tell a new round from late rows, and soon refill.
    saved.counter.digests = undefined;
    const bytes = serialize(saved);
    this.copies.set(match, { bytes, revision, tick, heardAtMs });
    return bytes;
  }
}

function isOld(copy: Copy, { tick, heardAtMs }: LiveMatch, periods = 1): boolean {
  return (
    tick - copy.tick >= periods * REFRESH_AFTER.ticks ||
    heardAtMs - copy.heardAtMs >= periods * REFRESH_AFTER.ms
  );
}

export function readCopies({ ids, lengths, bytes }: SavedCopies): [string, SavedMatch][] {
  let end = 0;
  return ids.map((id, at) => [id, deserialize(bytes.subarray(end, (end += lengths[at]!))) as SavedMatch]);
}
