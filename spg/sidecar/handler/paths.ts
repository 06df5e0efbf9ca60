import type { TwinAnswer } from './twin-answer.js';

/** How many of a server's steps one path covers. */
export const PATH_STEPS = 16;
/** A path is asked for again after this long, so that an AI AIM which has been swapped in is soon heard. */
const MAX_AGE_MS = 1000;

/**
 * A silent player's predictions at their next steps. A scene holds no row from after the player's last one, so it is
 * the same at every tick of a silence. One scene with many gaps costs the twin far less than a scene for each.
 */
export interface Path {
  /** The tick of the row that it starts from. */
  fromTick: number;
  /** In rising order. */
  gaps: number[];
  askedAtMs: number;
  /** The number of the batch that asks for it, and its index among that batch's paths. */
  batch: number;
  index: number;
  /** Unset until the twin has answered. `first` is the index of its first gap in the answer. */
  answer?: { message: TwinAnswer; first: number };
}

/** The gaps that are needed now, and the earliest of those that the next steps will need, up to `maxGap`. */
export function gapsOfPath(needed: number[], stride: number, maxGap: number): number[] {
  const later = new Set<number>();
  for (const gap of needed)
    for (let step = 1; step < PATH_STEPS && gap + step * stride <= maxGap; step++)
      later.add(gap + step * stride);
  for (const gap of needed) later.delete(gap);
  const rising = (a: number, b: number): number => a - b;
  return [...needed, ...[...later].sort(rising)].slice(0, PATH_STEPS).sort(rising);
}

/** The paths of one match's players. Each is dropped as soon as its scene would differ. */
export class MatchPaths {
  private readonly byPlayer = new Map<string, Path>();
  /** No path starts after this tick. */
  private latestTick = -Infinity;

  /** The player's path from a tick, if it has been answered or if `batch` is asking for it. */
  find(player: string, fromTick: number, batch: number, nowMs: number): Path | undefined {
    const path = this.byPlayer.get(player);
    if (path?.fromTick !== fromTick || nowMs - path.askedAtMs > MAX_AGE_MS) return undefined;
    return path.answer || path.batch === batch ? path : undefined;
  }

  set(player: string, path: Path): void {
    this.byPlayer.set(player, path);
    this.latestTick = Math.max(this.latestTick, path.fromTick);
  }

  /** A late row may be in the scene of any path that starts at its tick or later. */
  onRow(player: string, tick: number): void {
    const { byPlayer } = this;
    if (byPlayer.size === 0) return;
    byPlayer.delete(player);
    if (tick > this.latestTick) return;
    for (const [other, { fromTick }] of byPlayer) if (fromTick >= tick) byPlayer.delete(other);
    this.latestTick = tick - 1;
  }

  clear(): void {
    this.byPlayer.clear();
  }
}
