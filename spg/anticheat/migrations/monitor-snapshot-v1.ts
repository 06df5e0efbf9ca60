import type { Layout } from '../../game/layout.generated.js';

const FIXED_SIGNALS = ['motion', 'push', 'input', 'state', 'speed', 'timing', 'jump', 'loop', 'aim', 'snap'];

/** The first release's snapshots do not name the signals of their sums, which were always in this order. */
export function signalsOfSnapshotV1({ inputs }: Layout): string[] {
  return [...FIXED_SIGNALS, ...Object.keys(inputs).map((name) => `rate of ${name}`)];
}

/** The first release judged all of each player's play, up to the last tick that it had read. */
export function shareOfSnapshotV1(
  { dossiers }: { dossiers: Map<string, { readTick: number }> },
  players: number,
): { ticks: number; planned: number; judged: Uint32Array } {
  const judged = new Uint32Array(players).map((_, player) =>
    Math.max(0, (dossiers.get(String(player))?.readTick ?? -1) + 1),
  );
  const ticks = Math.max(...judged);
  return { ticks, planned: ticks * players, judged };
}
