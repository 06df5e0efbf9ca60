// What the classifier sees of a few seconds of play. It knows a game by its layout alone.
import { change, type ColumnSpec } from '../../game/columns.js';
import { wasEmpty } from '../../twin/history/track.js';
import {
  type Block,
  changesAt,
  type EvidenceFilter,
  forEachStep,
  requireInput,
  type RowRange,
  speedAt,
} from '../evidence-filter.js';
import { average, differences, quantiles, regularity, texture } from './summary-statistics.js';

export const BLOCKS_PER_WINDOW = 4;
const FEWEST_STEPS = 6;
const MAX_SERIES = 24;
/** In rows from an event: the spans in which motion is looked at. */
const AROUND = [
  [-8, -4],
  [-3, -1],
  [0, 0],
  [1, 4],
] as const;

export interface FeatureWindow {
  features: Float32Array;
  /** The share of a whole window's rows that were real. */
  weight: number;
}

function known(values: number[]): number[] {
  return values.filter(Number.isFinite);
}

export class WindowFeatures {
  readonly ticks: number;
  /** Angles first, so that a game with many columns keeps its aim. */
  private readonly series: ColumnSpec[];
  /** Each is some columns that are switched on together: all buttons, then each of the state's switches. */
  private readonly triggers: number[][];

  /** `switches` are the state's columns that are mostly at rest, and mark events such as a shot. */
  constructor(
    private readonly filter: EvidenceFilter,
    switches: number[],
  ) {
    const { columns } = filter.format;
    const ofKind = (kind: ColumnSpec['kind']): ColumnSpec[] => columns.filter((spec) => spec.kind === kind);
    this.ticks = BLOCKS_PER_WINDOW * filter.blockTicks;
    this.series = [...ofKind('angle'), ...ofKind('analogue'), ...ofKind('number')].slice(0, MAX_SERIES);
    this.triggers = [ofKind('digital').map(({ at }) => at), ...switches.map((at) => [at])].filter(
      ({ length }) => length > 0,
    );
  }

  /** Undefined if too little of it is real. */
  describe(rows: RowRange): FeatureWindow | undefined {
    const { format, blockRows } = this.filter;
    // The time between rows may itself be the sign of a cheat, so only a long silence is a break here.
    const block = requireInput(this.filter.blockOf(rows, format.timing.maxGap));
    const { ticks } = rows.track;
    const spans = this.stepwise(block, (row) => ticks[row]! - ticks[row - 1]!);
    const steps = known(spans).length;
    if (steps < FEWEST_STEPS) return undefined;
    const features = regularity(known(spans));
    const motions = [...this.describePath(block, spans, features), ...this.describeSeries(block, features)];
    for (const columns of this.triggers) this.describeTrigger(block, columns, spans, motions, features);
    return {
      features: Float32Array.from(features, (value) => (Number.isFinite(Math.fround(value)) ? value : NaN)),
      weight: Math.min(1, steps / (BLOCKS_PER_WINDOW * blockRows)),
    };
  }

  /** A value for each row, and NaN where there was no real step to it. */
  private stepwise(block: Block, valueAt: (row: number) => number): number[] {
    const values = new Array<number>(block.runs.length).fill(NaN);
    forEachStep(block, (row) => void (values[row - block.from] = valueAt(row)));
    return values;
  }

  private valueAt({ track }: Block, row: number, { at }: ColumnSpec): number {
    return this.filter.rounded(at, track.cells[row * this.filter.format.width + at]!);
  }

  private movesOf(block: Block, spec: ColumnSpec): number[] {
    const { format } = this.filter;
    const { track } = block;
    const at = (row: number): number =>
      wasEmpty(format, track, row, spec.at) ? NaN : this.valueAt(block, row, spec);
    return this.stepwise(block, (row) => change(spec, at(row - 1), at(row)));
  }

  /** Adds the figures of the positions' path, and of the path that the first two angles draw. Returns their speeds. */
  private describePath(block: Block, spans: number[], features: number[]): number[][] {
    const { format } = this.filter;
    const angles = this.series.filter(({ kind }) => kind === 'angle').slice(0, 2);
    const paths = [format.axes.map((at) => format.columns[at]!), angles.length === 2 ? angles : []];
    const isTeleport = this.stepwise(block, (row) =>
      Number(speedAt(format, block.track, row) > (format.profile.teleportSpeed ?? Infinity)),
    );
    return paths
      .filter(({ length }) => length > 0)
      .map((specs) => {
        const moves = specs.map((spec) =>
          this.movesOf(block, spec).map((move, at) => (isTeleport[at] ? NaN : move)),
        );
        const velocities = moves.map((axis) => axis.map((move, at) => move / spans[at]!));
        const sizes = (axes: number[][]): number[] =>
          spans.map((_, at) => Math.hypot(...axes.map((axis) => axis[at]!)));
        const roughness = (axes: number[][]): number[] => {
          const size = sizes(axes);
          return known(sizes(axes.map(differences)).map((turn, at) => turn / (size[at]! + size[at - 1]!)));
        };
        const lengths = sizes(moves);
        const bends = lengths.map((length, at) => {
          const dot = moves.reduce((sum, axis) => sum + axis[at]! * axis[at - 1]!, 0);
          return Math.acos(Math.max(-1, Math.min(1, dot / (length * lengths[at - 1]!))));
        });
        const speeds = sizes(velocities);
        features.push(
          ...texture(speeds),
          ...quantiles(known(sizes(velocities.map(differences)))),
          ...quantiles(roughness(velocities)),
          ...quantiles(roughness(moves)),
          ...quantiles(known(bends)),
        );
        return speeds;
      });
  }

  /** Adds the figures of each column, of its change, and of the change of that. Returns the first two of each. */
  private describeSeries(block: Block, features: number[]): number[][] {
    return this.series.flatMap((spec) => {
      const values = this.stepwise(block, (row) => change(spec, 0, this.valueAt(block, row, spec)));
      const moves = this.movesOf(block, spec);
      features.push(...texture(values), ...texture(moves), ...texture(differences(moves)));
      return [values, moves];
    });
  }

  /** Adds how long some switches are held and left, how they fall among the rows, and the motion around a press. */
  private describeTrigger(
    block: Block,
    columns: number[],
    spans: number[],
    motions: number[][],
    features: number[],
  ): void {
    const { format } = this.filter;
    const { track, from } = block;
    const isOn = (row: number, column: number): boolean => track.cells[row * format.width + column]! > 0;
    const [held, left, presses, on]: [number[], number[], number[], number[]] = [[], [], [], []];
    const changed = new Set<number>();
    for (const column of columns) {
      let since = NaN;
      forEachStep(block, (row, run) => {
        if (run === 2) since = NaN;
        if (isOn(row, column)) on.push(row - from);
        if (!changesAt(format, track, row, column)) return;
        (isOn(row, column) ? left : held).push(track.ticks[row]! - since);
        if (isOn(row, column)) presses.push(row - from);
        changed.add(row - from);
        since = track.ticks[row]!;
      });
    }
    const quiet = known(spans.filter((_, at) => !changed.has(at) && !changed.has(at - 1)));
    features.push(
      ...regularity(known(held)),
      ...regularity(known(left)),
      ...regularity(quiet),
      ...quantiles([...changed].map((at) => spans[at]!)),
      changed.size / known(spans).reduce((sum, span) => sum + span, 0),
      on.length / spans.length,
    );
    for (const series of motions) {
      const sizesAt = (rows: number[]): number[] => known(rows.map((at) => Math.abs(series[at]!)));
      const near = ([first, last]: readonly [number, number]): number[] =>
        presses.flatMap((press) => Array.from({ length: last - first + 1 }, (_, at) => press + first + at));
      features.push(
        ...AROUND.map((span) => average(sizesAt(near(span)))),
        average(sizesAt(on)),
        average(sizesAt([...changed]).map((size) => Number(size === 0))),
      );
    }
  }
}
