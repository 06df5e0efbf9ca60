import type { InputRows } from '../../game/controllers/bindings.js';

/** The packets that arrive in one tick. */
export interface Arrivals {
  /** For each packet in turn, its player, its first tick, and how many ticks it covers. */
  packets: number[];
  /** How many ticks they cover in all. */
  rows: number;
  oldestTick: number;
}

/** Snapshots store these keys. */
export interface UplinkState {
  /** By tick, the values of one player after another. Packets refer to these, so an input is stored only once. */
  inputs: Map<number, Float64Array>;
  /** For each player, the first tick of their next packet, and how many ticks it covers. */
  firstTicks: Int32Array;
  lengths: Int32Array;
  /** The packets that are on their way, by the tick in which they arrive. */
  inFlight: Map<number, Arrivals>;
}

const PACKET_FIELDS = 3;
const NO_ARRIVALS: Arrivals = { packets: [], rows: 0, oldestTick: Infinity };

export function emptyUplink(players: number): UplinkState {
  return {
    inputs: new Map(),
    firstTicks: new Int32Array(players),
    lengths: new Int32Array(players),
    inFlight: new Map(),
  };
}

/** Carries all players' packets to the server. Each packet repeats its player's latest inputs. */
export class Uplink {
  private arrivedValues = new Float64Array(0);

  constructor(
    private readonly state: UplinkState,
    /** How many values an input has. */
    private readonly width: number,
    /** How many inputs a packet carries at most. */
    private readonly redundancy: number,
  ) {}

  /** Adds an input to the player's next packet. If it does not follow their last one, the packet starts anew. */
  addInput(player: number, tick: number, values: ArrayLike<number>): void {
    const { width } = this;
    const { inputs, firstTicks, lengths } = this.state;
    let stored = inputs.get(tick);
    if (!stored) inputs.set(tick, (stored = new Float64Array(lengths.length * width)));
    for (let at = 0; at < width; at++) stored[player * width + at] = values[at]!;
    const isNext = tick === firstTicks[player]! + lengths[player]!;
    const length = isNext ? Math.min(this.redundancy, lengths[player]! + 1) : 1;
    lengths[player] = length;
    firstTicks[player] = tick - length + 1;
  }

  send(player: number, arrivalTick: number): void {
    const { inFlight, firstTicks, lengths } = this.state;
    if (lengths[player] === 0) return;
    let arrivals = inFlight.get(arrivalTick);
    if (!arrivals) inFlight.set(arrivalTick, (arrivals = { ...NO_ARRIVALS, packets: [] }));
    arrivals.packets.push(player, firstTicks[player]!, lengths[player]!);
    arrivals.rows += lengths[player]!;
    arrivals.oldestTick = Math.min(arrivals.oldestTick, firstTicks[player]!);
  }

  /** Removes the packets that arrive in a tick, and returns their inputs. The next call reuses the `values`. */
  receive(tick: number): InputRows {
    const rows = this.unpack(this.state.inFlight.get(tick) ?? NO_ARRIVALS);
    this.state.inFlight.delete(tick);
    this.dropUnusedInputs();
    return rows;
  }

  private unpack({ packets, rows }: Arrivals): InputRows {
    const { width } = this;
    const { inputs } = this.state;
    if (this.arrivedValues.length < rows * width) this.arrivedValues = new Float64Array(2 * rows * width);
    const players = new Uint32Array(rows);
    const ticks = new Int32Array(rows);
    const values = this.arrivedValues.subarray(0, rows * width);
    for (let packet = 0, row = 0; packet < packets.length; packet += PACKET_FIELDS) {
      const player = packets[packet]!;
      const endTick = packets[packet + 1]! + packets[packet + 2]!;
      for (let tick = packets[packet + 1]!; tick < endTick; tick++, row++) {
        const stored = inputs.get(tick)!;
        players[row] = player;
        ticks[row] = tick;
        for (let at = 0; at < width; at++) values[row * width + at] = stored[player * width + at]!;
      }
    }
    return { players, ticks, values };
  }

  private dropUnusedInputs(): void {
    const { inputs, firstTicks, lengths, inFlight } = this.state;
    let oldest = Infinity;
    for (let player = 0; player < lengths.length; player++)
      if (lengths[player]! > 0) oldest = Math.min(oldest, firstTicks[player]!);
    for (const { oldestTick } of inFlight.values()) oldest = Math.min(oldest, oldestTick);
    for (const tick of inputs.keys()) if (tick < oldest) inputs.delete(tick);
  }
}
