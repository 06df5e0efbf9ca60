import { unpackOperations } from '../../game/messages/frame.js';
import type { GS } from '../../game/messages/wire.generated.js';
import { MAX_ROLLBACK_TICKS } from '../../game/timeline.js';

const HISTORY_TICKS = MAX_ROLLBACK_TICKS + 2;

/** Finds the rumbles that are new. A rollback may add one to an earlier tick, or publish the same one again. */
export class RumbleTracker {
  /** By tick, the players who have been sent its rumble. */
  private readonly rumbled = new Map<number, Set<number>>();

  /** Takes the newest state, and returns how strongly each player's controller is to rumble. */
  add({ frame, revisions }: GS): Map<number, number> {
    const { rumbled } = this;
    const rumbles = new Map<number, number>();
    for (const each of [...revisions, frame]) {
      const { tick } = each;
      for (const { destination, params } of unpackOperations<'strength'>(each, 'rumble')) {
        const players = rumbled.get(tick) ?? new Set();
        if (!players.has(destination)) rumbles.set(destination, params.strength);
        rumbled.set(tick, players.add(destination));
      }
    }
    for (const tick of rumbled.keys()) if (tick < frame.tick - HISTORY_TICKS) rumbled.delete(tick);
    return rumbles;
  }
}
