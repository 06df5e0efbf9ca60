import { noise } from '../../../netcode/random.js';
import type { ColumnSpec } from '../../game/columns.js';
import type { PlayerRow, TickRequest } from '../protocol.generated.js';
import { PROTOCOL_VERSION } from '../protocol.js';
import type { Requests } from '../wire.generated.js';

const PLAYERS = ['a', 'b'];
/** Enough that the players are judged in turns, and that silences are predicted as paths. */
const MATCHES = 20;
/** Each player is silent for the first `length` of `every` ticks. */
const SILENCE = { length: 3, every: 20 };

function rowOf(columns: ColumnSpec[], player: string, tick: number, seed: number): PlayerRow {
  const row: Required<Pick<PlayerRow, 'player' | 'inputs' | 'state'>> = { player, inputs: {}, state: {} };
  for (const { name, at, kind, input } of columns)
    row[input ? 'inputs' : 'state'][name] = kind === 'category' ? String(seed % 2) : noise(tick, at, seed);
  return row;
}

/** One tick of some synthetic matches. It warms up the JIT compiler before real requests come. */
export function warmUpBatch(columns: ColumnSpec[], tick: number): Requests {
  const texts = Array.from({ length: MATCHES }, (_, match) => {
    const players = PLAYERS.flatMap((player, at) => {
      const seed = match * PLAYERS.length + at;
      return (tick + seed) % SILENCE.every < SILENCE.length ? [] : rowOf(columns, player, tick, seed);
    });
    const request: TickRequest = {
      version: PROTOCOL_VERSION,
      type: 'tick',
      match: `warm-up ${match}`,
      tick,
      players,
    };
    return JSON.stringify(match === 0 ? { ...request, want: PLAYERS, ahead: 2 } : request);
  });
  return { batch: '', texts, waitedMs: new Float64Array(MATCHES) };
}
