import type { ControllerBlock } from '../game/messages/wire.generated.js';
import { type InputPacket, MAX_INPUT_TICKS } from '../server/packets/client-packets.js';
import type { GatewayConnection } from './gateway-connection.js';
import type { Techniques } from './techniques.js';

/** One controller at one moment. A controller always gives the same inputs, in the same order. */
export interface ControllerReading {
  controllerID: number;
  values: [inputID: number, value: number][];
}

/** A client that has stalled for longer leaves the ticks before to the twin. */
const MAX_OWED_TICKS = 8;

/** An input that is at rest throughout is left out. */
function columnsOf(readings: ControllerReading[]): InputPacket['inputs'] {
  const columns = readings[0]!.values.map(([inputID], at) => ({
    inputID,
    values: Float32Array.from(readings, ({ values }) => values[at]![1]),
  }));
  return columns.filter(({ values }) => values.some((value) => value !== 0));
}

/** A reading as Controller Data. */
export function toControllerBlock(reading: ControllerReading, player: number, tick: number): ControllerBlock {
  const ids = Uint32Array.of(player);
  const { controllerID } = reading;
  return {
    controllerID,
    clientIDs: ids,
    playerIDs: ids,
    ticks: Int32Array.of(tick),
    inputs: columnsOf([reading]),
  };
}

/** Reads the controller once for each tick, and sends that with the readings before it. */
export class InputSender {
  private lastTick = -1;
  /** Of one controller, at the ticks up to `lastTick`. */
  private recent: ControllerReading[] = [];

  constructor(
    private readonly connection: GatewayConnection,
    private readonly techniques: Techniques,
    private readonly read: () => ControllerReading,
  ) {}

  /** Plays every tick up to this one, and gives those that were new. */
  sendUpTo(tick: number, lagTicks: number): { tick: number; reading: ControllerReading }[] {
    const owed = Math.min(MAX_OWED_TICKS, tick - this.lastTick);
    if (owed <= 0) return [];
    const { connection, techniques } = this;
    const reading = this.read();
    const { controllerID } = reading;
    const follows = tick - owed === this.lastTick && this.recent[0]?.controllerID === controllerID;
    const wanted = techniques.redundancy
      ? Math.min(MAX_INPUT_TICKS / 3, connection.admission!.redundancy)
      : 1;
    const played = Array.from({ length: owed }, (_, at) => ({ tick: tick - owed + 1 + at, reading }));
    this.recent = [...(follows ? this.recent : []), ...played.map(() => reading)].slice(
      -Math.max(owed, wanted),
    );
    this.lastTick = tick;
    connection.sendInput({
      lagTicks: techniques.lagCompensation ? Math.max(1, Math.min(255, Math.round(lagTicks))) : 0,
      wantsTwin: techniques.twin,
      wantsDeltas: techniques.deltas,
      controllerID,
      firstTick: tick - this.recent.length + 1,
      tickCount: this.recent.length,
      inputs: columnsOf(this.recent),
    });
    return played;
  }
}
