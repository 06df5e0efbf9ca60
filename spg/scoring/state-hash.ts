import { createHash, type Hash } from 'node:crypto';
import type { FrameHistory } from '../messages/history.js';
import type { Frame } from '../messages/wire.generated.js';

const HASH_LENGTH = 16;

function absorb(hash: Hash, { actors, objects }: Frame): void {
  for (const { ids, columns } of [actors, ...objects]) {
    hash.update(ids);
    for (const { values } of columns) hash.update(values);
  }
}

/** One hash over the state of every tick, each taken when no rollback can change it any more. */
export class StateHash {
  private readonly hash = createHash('sha256');
  private confirmedTick = -1;

  constructor(private readonly history: FrameHistory) {}

  confirm(tick: number): void {
    this.absorbUpTo(this.hash, tick);
    this.confirmedTick = Math.max(this.confirmedTick, tick);
  }

  /** The hash if the match ends at `lastTick`. */
  digest(lastTick: number): string {
    return this.absorbUpTo(this.hash.copy(), lastTick).digest('hex').slice(0, HASH_LENGTH);
  }

  private absorbUpTo(hash: Hash, last: number): Hash {
    for (let tick = this.confirmedTick + 1; tick <= last; tick++) {
      const frame = this.history.at(tick);
      if (frame) absorb(hash, frame);
    }
    return hash;
  }
}
