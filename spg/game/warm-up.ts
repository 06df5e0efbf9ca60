import type { Clock } from '../../aif/sdk/index.js';
import { noise } from '../../netcode/random.js';
import type { Layout } from './layout.generated.js';
import { emptyRows, sequentialIds } from './messages/frame.js';
import type { GS, Rows } from './messages/wire.generated.js';

export const WARM_UP_PLAYERS = 32;
const ROUNDS = 300;
const MAX_MS = 1500;

/**
 * Warms up the JIT compiler before a real-time match. Cold JavaScript is several times slower, and ticks are late if
 * a dozen workers all compile theirs in the first seconds. `work` must change nothing that the match uses.
 */
export function warmUp({ mode }: Clock, work: (round: number) => unknown): void {
  if (mode !== 'realtime') return;
  const endMs = performance.now() + MAX_MS;
  for (let round = 0; round < ROUNDS && performance.now() < endMs; round++) work(round);
}

/** A Game State of random values, to warm up an AIM that knows only the layout. */
export function warmUpState(layout: Layout, tick: number): GS {
  const rowsOf = (declared: object): Rows => {
    const rows = emptyRows(sequentialIds(WARM_UP_PLAYERS), Object.keys(declared));
    rows.columns.forEach(({ values }, index) => values.set(values.map((_, row) => noise(tick, index, row))));
    return rows;
  };
  const frame = {
    tick,
    revision: 0,
    inputs: rowsOf(layout.inputs),
    actors: rowsOf(layout.state),
    objects: [],
    operations: [],
  };
  return { frame, revisions: [], confirmedTick: tick };
}
