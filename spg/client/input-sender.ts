import type { ControllerBlock } from '../game/messages/wire.generated.js';
import { type InputPacket, MAX_INPUT_TICKS } from '../server/packets/client-packets.js';
import type { GatewayConnection } from './gateway-connection.js';
import type { Techniques } from './techniques.js';

/** The values of one controller at one time. A controller always gives the same inputs, in the same order. */
export interface ControllerReading {
  controllerID: number;
  values: [inputID: number, value: number][];
}

export interface SentInput {
  tick: number;
  reading: ControllerReading;
}

/** After a stall, input is sent for at most this many ticks. The twin stands in for the ticks before. */
const MAX_CATCH_UP_TICKS = 8;
const MAX_REDUNDANCY = MAX_INPUT_TICKS / 3;
/** A packet gives the lag in one byte. */
const MAX_LAG_TICKS = 255;

/** The readings as one column for each input. An input that is 0 throughout is left out. */
function columnsOf(readings: ControllerReading[]): InputPacket['inputs'] {
  const columns = readings[0]!.values.map(([inputID], at) => ({
    inputID,
    values: Float32Array.from(readings, ({ values }) => values[at]![1]),
  }));
  return columns.filter(({ values }) => values.some((value) => value !== 0));
}

/** Converts a reading to Controller Data. */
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

/** Sends the controller's input for each tick. Every packet repeats the inputs before it, in case those were lost. */
export class InputSender {
  private lastTick = -1;
  /** One controller's readings for consecutive ticks, ending at `lastTick`. */
  private recent: ControllerReading[] = [];

  constructor(
    private readonly connection: GatewayConnection,
    private readonly techniques: Techniques,
    private readonly read: () => ControllerReading,
  ) {}

  /** Sends the input of every tick up to this one, and returns those that had not been sent before. */
  sendUpTo(tick: number, lagTicks: number): SentInput[] {
    const newTicks = Math.min(MAX_CATCH_UP_TICKS, tick - this.lastTick);
    if (newTicks <= 0) return [];
    const { connection, techniques } = this;
    const reading = this.read();
    const { controllerID } = reading;
    const sent = Array.from({ length: newTicks }, (_, at) => ({ tick: tick - newTicks + 1 + at, reading }));
    // A packet holds consecutive ticks of one controller.
    const isConsecutive = tick - newTicks === this.lastTick && this.recent[0]?.controllerID === controllerID;
    const readings = [...(isConsecutive ? this.recent : []), ...sent.map(() => reading)];
    const redundancy = techniques.redundancy ? Math.min(MAX_REDUNDANCY, connection.admission!.redundancy) : 1;
    this.recent = readings.slice(-Math.max(newTicks, redundancy));
    this.lastTick = tick;
    connection.sendInput({
      lagTicks: techniques.lagCompensation ? Math.max(1, Math.min(MAX_LAG_TICKS, Math.round(lagTicks))) : 0,
      wantsTwin: techniques.twin,
      wantsDeltas: techniques.deltas,
      controllerID,
      firstTick: tick - this.recent.length + 1,
      tickCount: this.recent.length,
      inputs: columnsOf(this.recent),
    });
    return sent;
  }
}
