import { noise } from '../../../netcode/random.js';
import type { ColumnSpec } from '../../game/columns.js';
import type { PlayerRow, TickRequest } from '../protocol.generated.js';
import { PROTOCOL_VERSION } from '../protocol.js';
import type { Requests } from '../wire.generated.js';

const PLAYERS = ['a', 'b', 'c', 'd'];

/**
 * One tick of a synthetic match in which every player is predicted. It warms up the JIT compiler before real
 * requests come.
 */
export function warmUpBatch(columns: ColumnSpec[], tick: number): Requests {
  const players = PLAYERS.map((player, index): PlayerRow => {
    const cellsOf = (some: ColumnSpec[]): PlayerRow['state'] =>
      Object.fromEntries(
        some.map(({ name, at, kind }) => [name, kind === 'category' ? index : noise(tick, at, index)]),
      );
    const inputs = columns.filter(({ input }) => input);
    const state = columns.filter(({ input }) => !input);
    return { player, inputs: cellsOf(inputs), state: cellsOf(state) };
  });
  const request: TickRequest = {
    version: PROTOCOL_VERSION,
    type: 'tick',
    match: 'warm-up',
    tick,
    players,
    want: PLAYERS,
    ahead: 2,
  };
  return { batch: '', texts: [JSON.stringify(request)], waitedMs: new Float64Array(1) };
}
