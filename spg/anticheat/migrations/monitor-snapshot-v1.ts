import type { Layout } from '../../game/layout.generated.js';

const FIXED_SIGNALS = ['motion', 'push', 'input', 'state', 'speed', 'timing', 'jump', 'loop', 'aim', 'snap'];

/** The first release's snapshots do not name the signals of their sums, which were always in this order. */
export function signalsOfSnapshotV1({ inputs }: Layout): string[] {
  return [...FIXED_SIGNALS, ...Object.keys(inputs).map((name) => `rate of ${name}`)];
}
