import { noise } from '../../../netcode/random.js';
import type { ColumnSpec } from '../../game/columns.js';
import type { PlayerRow, TickRequest } from '../protocol.generated.js';
import { PROTOCOL_VERSION } from '../protocol.js';
import type { Requests } from '../wire.generated.js';

const PLAYERS = ['a', 'b', 'c', 'd'];

/** A tick of a made-up match, in which every player is predicted. */
export function warmUpBatch(columns: ColumnSpec[], tick: number): Requests {
  const players = PLAYERS.map((player, index): PlayerRow => {
    const cellsOf = (some: ColumnSpec[]): PlayerRow['state'] =>
      Object.fromEntries(
        some.map(({ name, at, kind }) => [name, kind === 'category' ? index : noise(tick, at, index)]),
      );
    const [inputs, state] = [columns.filter(({ input }) => input), columns.filter(({ input }) => !input)];
    return { player, inputs: cellsOf(inputs), state: cellsOf(state) };
  });
  const request: TickRequest = {
    version: PROTOCOL_VERSION,
    type: 'tick',
    match: 'rehearsal',
    tick,
    players,
    want: PLAYERS,
    ahead: 2,
  };
  return { batch: '', texts: [JSON.stringify(request)], waitedMs: new Float64Array(1) };
}
