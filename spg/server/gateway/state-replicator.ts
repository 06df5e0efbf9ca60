import { unpackOperations } from '../../game/messages/frame.js';
import type { Frame, GS } from '../../game/messages/wire.generated.js';
import { NO_TICK } from '../packets/client-packets.js';
import { encodeDelta } from '../packets/delta.js';
import { encodeServerPacket } from '../packets/server-packets.js';

/** A client whose last acknowledged state is older than this gets a full state in place of a delta. */
const HISTORY_TICKS = 64;

/** Delta-compresses the newest frame against the one that each client has acknowledged, and finds the new rumbles. */
export class StateReplicator {
  /** The recent frames, as they were sent. */
  private frames: Frame[] = [];
  /** The newest frame's packets, by base tick. Clients with the same base share a packet. */
  private readonly packets = new Map<number, Uint8Array>();
  /** By tick, the players who have been sent its rumble. A rollback may publish the same tick again. */
  private readonly rumbled = new Map<number, Set<number>>();

  /** Takes the newest state, and returns how strongly each player's controller is to rumble. */
  add({ frame, revisions }: GS): Map<number, number> {
    this.frames = [...this.frames.slice(1 - HISTORY_TICKS), frame];
    this.packets.clear();
    const rumbles = new Map<number, number>();
    for (const each of [...revisions, frame]) {
      for (const { destination, params } of unpackOperations<'strength'>(each, 'rumble')) {
        const players = this.rumbled.get(each.tick) ?? new Set();
        if (!players.has(destination)) rumbles.set(destination, params.strength);
        this.rumbled.set(each.tick, players.add(destination));
      }
    }
    for (const tick of this.rumbled.keys()) if (tick < frame.tick - HISTORY_TICKS) this.rumbled.delete(tick);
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
