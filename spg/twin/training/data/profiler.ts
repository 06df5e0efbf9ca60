import { quantile } from '../../../../netcode/quantile.js';
import { columnSpecs } from '../../../game/columns.js';
import type { Layout } from '../../../game/layout.generated.js';
import type { PlayerRows, RecordedMatch } from '../../../recordings/recording.js';
import type { DataProfile } from '../../history/row-format.js';

/** For one column. Rarer values count as never seen. */
const MAX_VOCABULARY = 1024;
const MIN_SIGHTINGS = 8;
const MAX_STEPS = 500_000;
/** A teleport is this many times faster than all but the fastest hundredth of moves. */
const TELEPORT_FACTOR = 6;
/** It is also this many times faster than any speed that was kept up over so many moves, however rare those are. */
const KEPT_UP = { factor: 1.5, moves: 8 };

/** Measures a game's outline, one match at a time. */
export class DataProfiler {
  private readonly axes: number[];
  private readonly sightings: Map<string, number>[];
  private readonly spacings: number[] = [];
  private readonly speeds: number[] = [];
  private readonly stride: number;
  private keptUp = 0;

  /** `rows` is how many there will be in all. */
  constructor(layout: Layout, rows: number) {
    const columns = columnSpecs(layout);
    this.axes = columns.filter(({ kind }) => kind === 'position').map(({ at }) => at);
    this.sightings = columns.map(() => new Map<string, number>());
    this.stride = Math.ceil(rows / MAX_STEPS);
  }

  add({ players, categories }: RecordedMatch): void {
    for (const rows of players) this.addSteps(rows);
    categories.forEach((texts, column) => {
      if (texts.length === 0) return;
      const counts = new Uint32Array(texts.length);
      for (const { columns } of players) for (const code of columns[column]!) if (code >= 0) counts[code]!++;
      const sightings = this.sightings[column]!;
      texts.forEach((text, code) => sightings.set(text, (sightings.get(text) ?? 0) + counts[code]!));
    });
  }

  profile(): DataProfile {
    const fast = quantile(this.speeds, 0.99);
    const vocabularies = this.sightings.map((sightings) =>
      [...sightings]
        .filter(([, count]) => count >= MIN_SIGHTINGS)
        .sort(([a, countA], [b, countB]) => countB - countA || (a < b ? -1 : 1))
        .slice(0, MAX_VOCABULARY)
        .map(([text]) => text),
    );
    const teleportSpeed =
      fast === undefined ? null : Math.max(TELEPORT_FACTOR * fast, KEPT_UP.factor * this.keptUp);
    return { spacing: quantile(this.spacings, 0.5) ?? 1, teleportSpeed, vocabularies };
  }

  private addSteps({ ticks, columns }: PlayerRows): void {
    const positions = this.axes.map((axis) => columns[axis]!);
    const latest = new Float64Array(KEPT_UP.moves);
    for (let row = 1, placed = 0, moves = 0; row < ticks.length; row++) {
      const isSampled = row % this.stride === 0;
      if (isSampled) this.spacings.push(ticks[row]! - ticks[row - 1]!);
      if (positions.some((values) => Number.isNaN(values[row]))) continue;
      let squared = 0;
      for (const values of positions) squared += (values[row]! - values[placed]!) ** 2;
      const speed = Math.sqrt(squared) / (ticks[row]! - ticks[placed]!) || 0;
      if (isSampled && speed > 0) this.speeds.push(speed);
      latest[moves++ % latest.length] = speed;
      if (speed > this.keptUp) this.keptUp = Math.max(this.keptUp, Math.min(...latest));
      placed = row;
    }
  }
}
