import type { PlayerId, Reply } from '../protocol.generated.js';

interface Departure {
  id: PlayerId;
  isSent: boolean;
}

/** As many as one request may name. */
const MAX_DEPARTURES = 1000;

/** The players who have left, until the sidecar has heard so. If it never did, a newcomer would inherit their id's past. */
export class Departures {
  private readonly byPlayer = new Map<string, Departure>();

  add(id: PlayerId): void {
    this.byPlayer.set(String(id), { id, isSent: false });
    if (this.byPlayer.size > MAX_DEPARTURES) this.byPlayer.delete(this.byPlayer.keys().next().value!);
  }

  has(id: PlayerId): boolean {
    return this.byPlayer.has(String(id));
  }

  /** Those to name in the next request. `settle` takes its reply, or nothing if it was lost. */
  take(): { left: PlayerId[]; settle: (reply?: Reply) => void } {
    const taken = [...this.byPlayer].filter(([, { isSent }]) => !isSent);
    for (const [, departure] of taken) departure.isSent = true;
    const settle = (reply?: Reply): void => {
      const isAcknowledged = reply?.type === 'predictions' && !reply.isHeld;
      // One with an id that the sidecar refuses would have every later request refused too.
      const isInvalid = reply?.type === 'error' && reply.path.startsWith('left');
      for (const [player, departure] of taken) {
        if (!isAcknowledged && !isInvalid) departure.isSent = false;
        else if (this.byPlayer.get(player) === departure) this.byPlayer.delete(player);
      }
    };
    return { left: taken.map(([, { id }]) => id), settle };
  }

  clear(): void {
    this.byPlayer.clear();
  }
}
