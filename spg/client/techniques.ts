import type { Convergence } from '../../netcode/convergence.js';
import type { Order } from '../../netcode/dead-reckoning.js';

/** The netcode techniques that a player may switch. A change takes effect at once, and only for that player. */
export interface Techniques {
  /** Whether the twin stands in for their missing input. Otherwise the last one is repeated. */
  twin: boolean;
  prediction: boolean;
  /** Their own input is shown a tenth of a second late, so that less of it has to be undone. */
  localLag: boolean;
  interpolation: boolean;
  /** The order of dead reckoning for the other actors. */
  order: Order;
  convergence: Convergence;
  lagCompensation: boolean;
  clockSync: boolean;
  /** Whether each packet repeats the last few inputs. */
  redundancy: boolean;
  deltas: boolean;
}

export function allTechniques(): Techniques {
  return {
    twin: true,
    prediction: true,
    localLag: false,
    interpolation: true,
    order: 1,
    convergence: 'hermite',
    lagCompensation: true,
    clockSync: true,
    redundancy: true,
    deltas: true,
  };
}
