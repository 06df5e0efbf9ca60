import { Interest, type TablePart } from '../../game/interest.js';
import type { Frame, Table } from '../../game/messages/wire.generated.js';
import type { Visibility } from '../../game/visibility.js';
import { Writer } from '../packets/bytes.js';
import { NO_TICK } from '../packets/client-packets.js';
import { type FramePart, tablesOf, writeDelta } from '../packets/delta.js';
import { encodeServerPacket, STATE_HEADER_BYTES } from '../packets/server-packets.js';
import { PacketBudget } from './packet-budget.js';

export interface ReplicationOptions {
  /** The layout's position columns. */
  axes: readonly string[];
  visibility?: Visibility;
  /** The most bytes of a state packet. */
  stateBytes: number;
}

/** A client whose last acknowledged state is this old gets a state with no base. */
const HISTORY_TICKS = 64;

const writer = new Writer();

/** A frame that is being sent, with what is worked out once for all clients. */
export class OutgoingFrame {
  readonly interest: Interest;
  private readonly tables: Table[];

  constructor(
    readonly frame: Frame,
    { axes, visibility }: ReplicationOptions,
  ) {
    this.interest = new Interest(frame, axes, visibility);
    this.tables = tablesOf(frame);
  }

  visibleTo(player: number): FramePart {
    const { actorRows, objects, operations } = this.interest.partFor(player);
    const inputs = { table: this.tables[0]!, rows: this.interest.inputRowsOf(actorRows) };
    const actors = { table: this.tables[1]!, rows: actorRows };
    return { revision: this.frame.revision, tables: [inputs, actors, ...objects], operations };
  }
}

/** Sends one client what its player may see, as a delta from the state that it has acknowledged, within a budget. */
export class StateReplicator {
  /** The states that may still become a base, oldest first. They refer to the frames' rows, and hold no copies. */
  private readonly sent: { tick: number; tables: TablePart[] }[] = [];
  private readonly budget: PacketBudget;

  constructor(
    private readonly player: number,
    { axes, stateBytes }: ReplicationOptions,
  ) {
    this.budget = new PacketBudget(player, axes, stateBytes - STATE_HEADER_BYTES);
  }

  /** It is undefined if the tick is not a new one, because an acknowledgement must name exactly one state. */
  packetFor(outgoing: OutgoingFrame, ackTick: number): Uint8Array | undefined {
    const { sent, budget } = this;
    const { tick } = outgoing.frame;
    if (sent.length > 0 && tick <= sent.at(-1)!.tick) return undefined;
    const base = sent.find((each) => each.tick === ackTick && tick - ackTick < HISTORY_TICKS);
    const oldestTick = base?.tick ?? tick - HISTORY_TICKS;
    while (sent.length > 0 && sent[0]!.tick < oldestTick) sent.shift();

    const baseTables = base?.tables ?? [];
    let part = outgoing.visibleTo(this.player);
    if (!writeDelta(writer.rewind(0), part, baseTables, budget.maxBytes)) {
      part = budget.fit(part, baseTables, outgoing.interest);
      writeDelta(writer.rewind(0), part, baseTables);
    }
    sent.push({ tick, tables: part.tables });
    return encodeServerPacket({
      kind: 'state',
      tick,
      baseTick: base?.tick ?? NO_TICK,
      delta: writer.finish(),
    });
  }
}
