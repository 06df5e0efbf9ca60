// Migrates the GS messages of the first release's traces, in which a rollback repeats each frame that it changed.
import { revisionOf } from '../../game/messages/revision.js';
import type { Frame, GS } from '../../game/messages/wire.generated.js';

export type StoredGS = GS | (Omit<GS, 'revisions'> & { revised: Frame[] });

/** Returns a function that takes one trace's GS messages in order, and gives each in today's form. */
export function createGsMigration(): (stored: StoredGS) => GS {
  const unconfirmed = new Map<number, Frame>();
  return (stored) => {
    if (!('revised' in stored)) return stored;
    const { frame, revised, confirmedTick } = stored;
    const known = revised.filter(({ tick }) => unconfirmed.has(tick));
    const revisions = known.map((after) => revisionOf(unconfirmed.get(after.tick)!, after));
    for (const each of [...known, frame]) unconfirmed.set(each.tick, each);
    for (const tick of unconfirmed.keys()) if (tick <= confirmedTick) unconfirmed.delete(tick);
    return { frame, revisions, confirmedTick };
  };
}

/** For the option `migrations` of `replayTrace`. */
export const MESSAGE_MIGRATIONS = { 'SPG-GS': createGsMigration };
