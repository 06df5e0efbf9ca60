import type { ClientsState } from '../clients.js';
import { emptyUplink, Uplink } from '../uplink.js';

interface StoredInput {
  player: number;
  tick: number;
  values: ArrayLike<number>;
}

/** The first release stored an object for each input. */
interface ClientsStateV1 extends Omit<ClientsState, 'uplink'> {
  /** Each player's latest inputs, which their next packet repeats. */
  recent: StoredInput[][];
  /** The inputs that are on their way, by the tick in which they arrive. */
  inFlight: Map<number, StoredInput[]>;
}

export function migrateClientsState(saved: ClientsState | ClientsStateV1): ClientsState {
  if ('uplink' in saved) return saved;
  const { recent, inFlight, ...rest } = saved;
  const state = emptyUplink(recent.length);
  const width = recent.flat()[0]?.values.length ?? 0;
  // Each input on its way becomes a packet of its own, which keeps the order in which they arrive.
  const single = new Uplink(state, width, 1);
  for (const [arrivalTick, inputs] of inFlight) {
    for (const { player, tick, values } of inputs) {
      single.addInput(player, tick, values);
      single.send(player, arrivalTick);
    }
  }
  state.lengths.fill(0);
  const whole = new Uplink(state, width, Infinity);
  for (const { player, tick, values } of recent.flat()) whole.addInput(player, tick, values);
  return { ...rest, uplink: state };
}
