import { setImmediate } from 'node:timers/promises';
import type { Forecaster, Moment } from '../forecast/forecast.js';
import type { Recording } from '../recordings/match.js';

/** Rows of one player that follow one another, for one run of the network. */
export interface Batch {
  match: string;
  player: string;
  /** The first moment's row, counted from the player's first. */
  firstRow: number;
  moments: Moment[];
}

const BATCH_ROWS = 256;

/** Every row, by match, player and tick. One match is in memory at a time. */
export async function* batchesOf(
  recording: Recording,
  forecaster: Forecaster,
  signal?: AbortSignal,
): AsyncGenerator<Batch> {
  for (const entry of recording.matches) {
    const match = await entry.load();
    const history = forecaster.replay(match);
    for (const { player, ticks } of match.players) {
      for (let firstRow = 0; firstRow < ticks.length; firstRow += BATCH_ROWS) {
        // A turn of the event loop, so that the caller's timers and signals are not starved.
        await setImmediate();
        signal?.throwIfAborted();
        const length = Math.min(BATCH_ROWS, ticks.length - firstRow);
        const moments = Array.from({ length }, (_, at) => history.moment(player, firstRow + at)!);
        yield { match: match.name, player, firstRow, moments };
      }
    }
  }
}

/** Whether the item at `index` is one of `wanted` that lie evenly among `total`. */
export function isSampled(index: number, wanted: number, total: number): boolean {
  return Math.floor(((index + 1) * wanted) / total) > Math.floor((index * wanted) / total);
}
