import { setImmediate } from 'node:timers/promises';
import type { MatchEntry, Recording } from '../recordings/recording.js';
import { MatchTracks } from '../twin/history/match-tracks.js';
import type { SamplePoint, Track } from '../twin/history/track.js';
import type { SceneWriter } from '../twin/twin.js';

/** Consecutive rows of one player, as many as fit into one message to the twin. */
export interface RowBatch {
  match: string;
  player: string;
  samplePoints: SamplePoint[];
}

export async function loadTracks(
  { layout }: Recording,
  entry: MatchEntry,
  { format }: SceneWriter,
): Promise<Track[]> {
  return new MatchTracks(format, layout).addAll(await entry.load()).tracks;
}

export function samplePointsOf(track: Track, match: Track[]): SamplePoint[] {
  return Array.from({ length: track.length }, (_, row) => ({ track, match, row }));
}

/** Yields every row, by match, player and tick. Only one match is in memory at a time. */
export async function* batchesOf(
  recording: Recording,
  writer: SceneWriter,
  signal?: AbortSignal,
): AsyncGenerator<RowBatch> {
  for (const entry of recording.matches) {
    const tracks = await loadTracks(recording, entry, writer);
    for (const track of tracks) {
      for (const samplePoints of writer.splitIntoMessages(samplePointsOf(track, tracks))) {
        // Yielding to the event loop keeps the caller's timers and signal handlers running.
        await setImmediate();
        signal?.throwIfAborted();
        yield { match: entry.name, player: track.player, samplePoints };
      }
    }
  }
}

/** Whether the item at `index` is in an evenly spaced sample of `count` out of `total` items. */
export function isSampled(index: number, count: number, total: number): boolean {
  return Math.floor(((index + 1) * count) / total) > Math.floor((index * count) / total);
}
