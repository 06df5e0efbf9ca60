import type { Clock } from '../../aif/sdk/index.js';
import { noise } from '../../netcode/random.js';
import type { Layout } from './layout.generated.js';
import { emptyRows, sequentialIds } from './messages/frame.js';
import type { GS, Rows } from './messages/wire.generated.js';

export const WARM_UP_PLAYERS = 32;
const ROUNDS = 300;
const MAX_MS = 1500;

/**
 * Rehearses an AIM's work before a real-time match. Cold JavaScript is several times slower, and a dozen workers
 * that all compile theirs in the first seconds make ticks late. `rehearse` must change nothing that the match uses.
 */
export function warmUp({ mode }: Clock, rehearse: (round: number) => unknown): void {
  const endMs = performance.now() + MAX_MS;
  for (let round = 0; mode === 'realtime' && round < ROUNDS && performance.now() < endMs; round++)
    rehearse(round);
}

/** A Game State of noise, for an AIM that knows only the layout. */
export function warmUpState(layout: Layout, tick: number): GS {
  const rowsOf = (declared: object): Rows => {
    const rows = emptyRows(sequentialIds(WARM_UP_PLAYERS), Object.keys(declared));
    rows.columns.forEach(({ values }, at) => values.set(values.map((_, row) => noise(tick, at, row))));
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
  return { frame, revised: [], confirmedTick: tick };
}
