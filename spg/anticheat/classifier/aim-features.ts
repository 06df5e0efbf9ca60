import { change, type ColumnSpec } from '../../game/columns.js';
import { nearestOthers } from '../../twin/history/neighbours.js';
import { recentRowAt, type Track, wasEmpty } from '../../twin/history/track.js';
import { bearingBetween, degreesAt, type ViewGeometry, wrapDegrees } from '../aim/view-geometry.js';
import { type Block, type EvidenceFilter, speedAt } from '../evidence-filter.js';
import {
  type AimMotion,
  aimMotionOf,
  fastestRow,
  type Span,
  spanFeatures,
  strokeFeatures,
  within,
} from './aim-motion.js';
import { textureFeatures } from './aim-texture.js';
import { differences, finite, meanOrNaN, type RowSeries, seriesOf } from './summary-statistics.js';

/** What training found out about a game's aim. These keys are stored in detector.json. */
export interface AimSettings {
  /** The columns that a hand steers: yaw and pitch, or else the two axes of a cursor. */
  columns: number[];
  /** Null unless players were seen to aim at each other. */
  view: ViewGeometry | null;
}

/** The edges of the spans that are described around a shot or a turn, and before the end of a clip, in seconds. */
const EDGES = {
  aroundEvent: [-0.6, -0.25, -0.1, -0.02, 0.03, 0.12, 0.3],
  beforeEnd: [-2, -1, -0.5, -0.25, -0.1, 0],
};
/** The stroke that leads to an event is looked for within this time. */
const STROKE_SECONDS = { before: 0.6, after: 0.1 };
/** A press that follows another within this time belongs to the same burst. */
const BURST_SECONDS = 0.3;
const MAX_SHOTS = 4;
/** A move below this share of a column's resolution is the noise of floats. */
const NOISE_SHARE = 0.01;
const NEAREST_PLAYERS = 4;

/** The mean of each feature over several events. With none, every feature is missing, as it is for a row outside the window. */
function meanOverEvents(rows: number[], describe: (row: number) => number[]): number[] {
  const described = (rows.length > 0 ? rows : [-Infinity]).map(describe);
  return described[0]!.map((_, at) => meanOrNaN(finite(described.map((features) => features[at]!))));
}

/** Describes a player's aim in a window: as a whole, around shots, around its fastest turn, and at the end of a clip. */
export class AimFeatures {
  private readonly columns: ColumnSpec[];
  private readonly rowsPerSecond: number;

  constructor(
    private readonly filter: EvidenceFilter,
    private readonly settings: AimSettings,
    private readonly isClip: boolean,
  ) {
    const { columns, layout, profile } = filter.format;
    this.columns = settings.columns.map((at) => columns[at]!);
    this.rowsPerSecond = layout.tickRate / profile.spacing;
  }

  /** `pressRows` has the rows at which each group of buttons was pressed, counted from the window's start. */
  extract(block: Block, stepTicks: RowSeries, pressRows: number[][]): number[] {
    const moves = this.columns.map((spec) => this.movesOf(block, spec));
    const motion = aimMotionOf(moves.map((axis) => axis.map((move, row) => move / stepTicks[row]!)));
    const whole = { from: 0, to: stepTicks.length };
    const end = stepTicks.findLastIndex(Number.isFinite) + 1;
    const around = (row: number): number[] => this.describe(block, motion, row, EDGES.aroundEvent);
    return [
      ...textureFeatures(motion, moves),
      ...spanFeatures(motion, whole),
      ...meanOverEvents(finite([fastestRow(motion, whole)]), around),
      ...pressRows.flatMap((rows) => meanOverEvents(this.firstOfBursts(rows), around)),
      ...(this.isClip ? this.describe(block, motion, end, EDGES.beforeEnd) : []),
    ];
  }

  private rowsIn(seconds: number): number {
    return Math.round(seconds * this.rowsPerSecond);
  }

  /** The aim is taken before the first shot of a burst. If there are many bursts, the last few stand for them. */
  private firstOfBursts(pressRows: number[]): number[] {
    const rows = pressRows.toSorted((a, b) => a - b);
    return rows.filter((row, at) => !(row - rows[at - 1]! <= this.rowsIn(BURST_SECONDS))).slice(-MAX_SHOTS);
  }

  private describe(block: Block, motion: AimMotion, row: number, edges: number[]): number[] {
    const spans = edges
      .slice(1)
      .map((edge, at): Span => ({ from: row + this.rowsIn(edges[at]!), to: row + this.rowsIn(edge) }));
    const stroke = {
      from: row - this.rowsIn(STROKE_SECONDS.before),
      to: row + this.rowsIn(STROKE_SECONDS.after),
    };
    return [
      ...spans.flatMap((span) => spanFeatures(motion, span)),
      ...strokeFeatures(motion, stroke),
      ...(this.settings.view ? this.targetFeatures(block, row, spans) : []),
    ];
  }

  /** In each span, how far the yaw is from the target, and how much that angle changes. */
  private targetFeatures(block: Block, eventRow: number, spans: Span[]): number[] {
    const errors = this.targetErrors(block, Math.min(eventRow, block.runs.length - 1));
    const changes = differences(errors);
    return spans.flatMap((span) =>
      [errors, changes].map((series) => meanOrNaN(within(series, span).map(Math.abs))),
    );
  }

  /** The angle from the yaw to the target at each row. The target is the player nearest to the view at the event. */
  private targetErrors(block: Block, eventRow: number): RowSeries {
    const { filter } = this;
    const { format } = filter;
    const { track, match, from } = block;
    const { yaw, ground, conventions } = this.settings.view!;
    const { zero, sense } = conventions[0]!;
    const errorAt = (other: Track, row: number): number => {
      const own = { track, match, row };
      const target = { track: other, match, row: recentRowAt(format, other, track.ticks[row]!) };
      if (target.row < 0 || !filter.isUsable(other, target.row)) return NaN;
      const facing = zero + sense * degreesAt(format, own, format.columns[yaw]!);
      return wrapDegrees(bearingBetween(format, ground, own, target) - facing);
    };
    const row = from + eventRow;
    const [target] = (eventRow >= 0 ? nearestOthers(format, { track, match, row }, NEAREST_PLAYERS) : [])
      .map((other) => ({ track: other.track, error: Math.abs(errorAt(other.track, row)) }))
      .filter(({ error }) => error >= 0)
      .sort((a, b) => a.error - b.error);
    return target ? seriesOf(block, (each) => errorAt(target.track, each)) : [];
  }

  /** These moves are not rounded as the other features' are, since the finest of them tell a hand from a program. */
  private movesOf(block: Block, spec: ColumnSpec): RowSeries {
    const { format, cadence } = this.filter;
    const { track } = block;
    const noise = NOISE_SHARE * cadence.resolutions[spec.at]!;
    const teleportSpeed = format.profile.teleportSpeed ?? Infinity;
    const valueAt = (row: number): number =>
      wasEmpty(format, track, row, spec.at) ? NaN : track.cells[row * format.width + spec.at]!;
    return seriesOf(block, (row) => {
      if (speedAt(format, track, row) > teleportSpeed) return NaN;
      const move = change(spec, valueAt(row - 1), valueAt(row));
      return Math.abs(move) < noise ? 0 : move;
    });
  }
}
