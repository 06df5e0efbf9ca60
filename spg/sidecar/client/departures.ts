import type { PlayerId, Reply } from '../protocol.generated.js';

interface Departure {
  id: PlayerId;
  isSent: boolean;
}

/** The most ids that one request may list in `left`. */
const MAX_DEPARTURES = 1000;

/**
 * The players who have left, until the sidecar has acknowledged it. If a departure were lost, the next player
 * with that id would inherit the history.
 */
export class Departures {
  private readonly byPlayer = new Map<string, Departure>();

  add(id: PlayerId): void {
    this.byPlayer.set(String(id), { id, isSent: false });
    if (this.byPlayer.size > MAX_DEPARTURES) this.byPlayer.delete(this.byPlayer.keys().next().value!);
  }

  has(id: PlayerId): boolean {
    return this.byPlayer.has(String(id));
  }

  /**
   * The ids to list in the next request. Call `settle` with its reply, or with nothing if the request was
   * lost.
   */
  take(): { left: PlayerId[]; settle: (reply?: Reply) => void } {
    const sent = [...this.byPlayer].filter(([, { isSent }]) => !isSent);
    for (const [, departure] of sent) departure.isSent = true;
    const settle = (reply?: Reply): void => {
      const isAcknowledged = reply?.type === 'predictions' && !reply.isHeld;
      // An id that the sidecar refuses is dropped, or every later request would be refused too.
      const isInvalid = reply?.type === 'error' && reply.path.startsWith('left');
      for (const [player, departure] of sent) {
        if (!isAcknowledged && !isInvalid) departure.isSent = false;
        else if (this.byPlayer.get(player) === departure) this.byPlayer.delete(player);
      }
    };
    return { left: sent.map(([, { id }]) => id), settle };
  }

  clear(): void {
    this.byPlayer.clear();
  }
}
