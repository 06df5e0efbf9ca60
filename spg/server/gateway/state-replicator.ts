import { unpackOperations } from '../../game/messages/frame.js';
import type { Frame, GS } from '../../game/messages/wire.generated.js';
import { NO_TICK } from '../packets/client-packets.js';
import { encodeDelta } from '../packets/delta.js';
import { encodeServerPacket } from '../packets/server-packets.js';

/** A client whose last state is older gets a whole one. */
const KEPT_TICKS = 64;

/** The frames as they were sent, and the newest one's packets. Clients with the same base share one. */
export class StateReplicator {
  private frames: Frame[] = [];
  private readonly packets = new Map<number, Uint8Array>();
  /** By tick, who has felt it already. A rollback may bring a tick again. */
  private readonly felt = new Map<number, Set<number>>();

  /** Returns how strongly each player's controller is to rumble. */
  add({ frame, revised }: GS): Map<number, number> {
    this.frames = [...this.frames.slice(1 - KEPT_TICKS), frame];
    this.packets.clear();
    const rumbles = new Map<number, number>();
    for (const each of [...revised, frame]) {
      for (const { destination, params } of unpackOperations<'strength'>(each, 'rumble')) {
        const felt = this.felt.get(each.tick) ?? new Set();
        if (!felt.has(destination)) rumbles.set(destination, params.strength);
        this.felt.set(each.tick, felt.add(destination));
      }
    }
    for (const tick of this.felt.keys()) if (tick < frame.tick - KEPT_TICKS) this.felt.delete(tick);
    return rumbles;
  }

  packetFor(ackTick: number): Uint8Array {
    const frame = this.frames.at(-1)!;
    const base = this.frames.findLast(({ tick }) => tick === ackTick && tick < frame.tick);
    const baseTick = base?.tick ?? NO_TICK;
    if (!this.packets.has(baseTick)) {
      const delta = encodeDelta(frame, base);
      this.packets.set(baseTick, encodeServerPacket({ kind: 'state', tick: frame.tick, baseTick, delta }));
    }
    return this.packets.get(baseTick)!;
  }
}
