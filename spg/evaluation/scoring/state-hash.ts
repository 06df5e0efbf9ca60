import type { IHasher } from 'hash-wasm';
import type { FrameHistory } from '../../game/messages/history.js';

const HASH_LENGTH = 16;

export interface SavedHash {
  state: Uint8Array;
  confirmedTick: number;
}

/** Computes one hash over the state of every tick. Each tick is added once no rollback can change it. */
export class StateHash {
  private confirmedTick: number;

  /** `sha256` comes from hash-wasm, because the running state of Node's own hashes cannot be saved in a snapshot. */
  constructor(
    private readonly sha256: IHasher,
    private readonly history: FrameHistory,
    saved?: SavedHash,
  ) {
    if (saved) sha256.load(saved.state);
    this.confirmedTick = saved?.confirmedTick ?? -1;
  }

  confirm(tick: number): void {
    this.hashUpTo(tick);
    this.confirmedTick = Math.max(this.confirmedTick, tick);
  }

  /** The hash that the match would have if it ended at `lastTick`. The running hash is left as it was. */
  digest(lastTick: number): string {
    const state = this.sha256.save();
    this.hashUpTo(lastTick);
    const hex = this.sha256.digest('hex');
    this.sha256.load(state);
    return hex.slice(0, HASH_LENGTH);
  }

  snapshot(): SavedHash {
    return { state: this.sha256.save(), confirmedTick: this.confirmedTick };
  }

  private hashUpTo(last: number): void {
    for (let tick = this.confirmedTick + 1; tick <= last; tick++) {
      const frame = this.history.at(tick);
      for (const { ids, columns } of frame ? [frame.actors, ...frame.objects] : []) {
        for (const { buffer, byteOffset, byteLength } of [ids, ...columns.map(({ values }) => values)])
          this.sha256.update(new Uint8Array(buffer, byteOffset, byteLength));
      }
    }
  }
}
