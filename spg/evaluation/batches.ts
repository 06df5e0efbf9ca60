import { setImmediate } from 'node:timers/promises';
import type { Recording } from '../recordings/recording.js';
import { MatchTracks } from '../twin/history/match-tracks.js';
import type { SamplePoint, Track } from '../twin/history/track.js';
import type { SceneWriter } from '../twin/twin.js';

/** Rows of one player that follow one another, for one question to the twin. */
export interface RowBatch {
  match: string;
  player: string;
  samplePoints: SamplePoint[];
}

export async function loadTracks(
  { layout }: Recording,
  entry: Recording['matches'][number],
  { format }: SceneWriter,
): Promise<Track[]> {
  return new MatchTracks(format, layout).addAll(await entry.load()).tracks;
}

export function samplePointsOf(track: Track, match: Track[]): SamplePoint[] {
  return Array.from({ length: track.length }, (_, row) => ({ track, match, row }));
}

/** Every row, by match, player and tick. One match is in memory at a time. */
export async function* batchesOf(
  recording: Recording,
  writer: SceneWriter,
  signal?: AbortSignal,
): AsyncGenerator<RowBatch> {
  for (const entry of recording.matches) {
    const tracks = await loadTracks(recording, entry, writer);
    for (const track of tracks) {
      for (const samplePoints of writer.splitIntoMessages(samplePointsOf(track, tracks))) {
        // A turn of the event loop, so that the caller's timers and signals are not starved.
        await setImmediate();
        signal?.throwIfAborted();
        yield { match: entry.name, player: track.player, samplePoints };
      }
    }
  }
}

/** Whether the item at `index` is one of `wanted` that lie evenly among `total`. */
export function isSampled(index: number, wanted: number, total: number): boolean {
  return Math.floor(((index + 1) * wanted) / total) > Math.floor((index * wanted) / total);
}
