import { change, type ColumnSpec } from '../../game/columns.js';
import { clamp } from '../../game/layout.js';
import { sum } from '../../statistics.js';
import { rowAt, wasEmpty } from '../../twin/history/track.js';
import {
  type Block,
  changesAt,
  type EvidenceFilter,
  forEachStep,
  lastTickOf,
  requireInput,
  type RowRange,
  speedAt,
} from '../evidence-filter.js';
import { AimFeatures, type AimSettings } from './aim-features.js';
import {
  differences,
  durationFeatures,
  finite,
  magnitudes,
  meanOrNaN,
  quantiles,
  type RowSeries,
  seriesFeatures,
  seriesOf,
  shareOf,
} from './summary-statistics.js';

const BLOCKS_PER_WINDOW = 4;
const MIN_STEPS = 6;
const MAX_SERIES_COLUMNS = 24;
/** Motion is averaged over each of these ranges of rows, counted from a press. */
const RANGES_AROUND_PRESS = [
  { first: -8, last: -4 },
  { first: -3, last: -1 },
  { first: 0, last: 0 },
  { first: 1, last: 4 },
];

/** What decides a window's features. These keys are stored in detector.json, and older detectors have only the first. */
export interface FeatureSettings {
  /** The state columns that are mostly at rest, and mark events such as a shot. */
  switches: number[];
  /** If this is present, the features of aim follow the others. */
  aim?: AimSettings | undefined;
  /** If the play came in clips, this is the length of a window, which holds a whole clip. */
  clipTicks?: number | undefined;
}

export interface FeatureWindow {
  features: Float32Array;
  /** The share of a full window's rows that were usable. */
  weight: number;
}

/** The features of a part of the play, and its motion, which is summarised again around presses. */
interface MotionFeatures {
  features: number[];
  motions: RowSeries[];
}

/** What a group of buttons did in a window. Rows are counted from the window's start. */
interface ButtonEvents {
  heldTicks: number[];
  releasedTicks: number[];
  pressRows: number[];
  heldRows: number[];
  changeRows: Set<number>;
}

/** How much a vector changes from row to row, relative to its length. */
function roughness(vector: RowSeries[]): number[] {
  const lengths = magnitudes(vector);
  const changes = magnitudes(vector.map(differences));
  return finite(changes.map((size, at) => size / (lengths[at]! + lengths[at - 1]!)));
}

/** The angle between each move and the one before. */
function turnAngles(moves: RowSeries[]): number[] {
  const lengths = magnitudes(moves);
  const angles = lengths.map((length, at) => {
    const dotProduct = sum(moves.map((axis) => axis[at]! * axis[at - 1]!));
    return Math.acos(clamp(dotProduct / (length * lengths[at - 1]!), -1, 1));
  });
  return finite(angles);
}

/** How large a motion is around presses and while a button is held, and how often it rests as a button changes. */
function motionAtButtons(motion: RowSeries, { pressRows, heldRows, changeRows }: ButtonEvents): number[] {
  const sizesAt = (rows: number[]): number[] => finite(rows.map((row) => Math.abs(motion[row]!)));
  const aroundPresses = RANGES_AROUND_PRESS.map(({ first, last }) => {
    const rows = pressRows.flatMap((press) =>
      Array.from({ length: last - first + 1 }, (_, at) => press + first + at),
    );
    return meanOrNaN(sizesAt(rows));
  });
  return [
    ...aroundPresses,
    meanOrNaN(sizesAt(heldRows)),
    shareOf(sizesAt([...changeRows]), (size) => size === 0),
  ];
}

/**
 * Extracts the classifier's features from a window, which is a few seconds of one player's play. It knows a game by
 * its layout alone. A stored classifier refers to features by index, so new ones go last, behind a key of
 * `FeatureSettings`.
 */
export class WindowFeatures {
  /** The length of a window. */
  readonly ticks: number;
  /** The longest time by which a vote ages those before it. The time between two clips says nothing about a player. */
  readonly maxDecaySeconds: number;
  private readonly isClip: boolean;
  private readonly aim: AimFeatures | undefined;
  /** The columns that are described one by one. Angles come first, so that the limit never cuts off a player's aim. */
  private readonly seriesColumns: ColumnSpec[];
  /** The columns that are described together as a path: the positions, and the first two angles. */
  private readonly paths: ColumnSpec[][];
  /** The columns that are described together as buttons: all digital inputs, and then each switch alone. */
  private readonly buttonGroups: number[][];

  constructor(
    private readonly filter: EvidenceFilter,
    { switches, aim: aimSettings, clipTicks }: FeatureSettings,
  ) {
    const { columns, axes } = filter.format;
    const ofKind = (kind: ColumnSpec['kind']): ColumnSpec[] => columns.filter((spec) => spec.kind === kind);
    const angles = ofKind('angle');
    const positions = axes.map((at) => columns[at]!);
    const aim = angles.length >= 2 ? angles.slice(0, 2) : [];
    const buttons = ofKind('digital').map(({ at }) => at);
    this.isClip = clipTicks !== undefined;
    this.ticks = clipTicks ?? BLOCKS_PER_WINDOW * filter.blockTicks;
    this.maxDecaySeconds = this.isClip ? this.ticks / filter.format.layout.tickRate : Infinity;
    this.aim = aimSettings && new AimFeatures(filter, aimSettings, this.isClip);
    this.seriesColumns = [...angles, ...ofKind('analogue'), ...ofKind('number')].slice(0, MAX_SERIES_COLUMNS);
    this.paths = [positions, aim].filter(({ length }) => length > 0);
    this.buttonGroups = [buttons, ...switches.map((at) => [at])].filter(({ length }) => length > 0);
  }

  /** Returns undefined if too little of the window is usable. */
  extract(rows: RowRange): FeatureWindow | undefined {
    const { format } = this.filter;
    // The time between rows may itself give a cheat away, so here only a long silence breaks a run.
    const block = requireInput(
      this.filter.blockOf(this.isClip ? this.extendedBack(rows) : rows, format.timing.maxGap),
    );
    const { ticks } = rows.track;
    const stepTicks = seriesOf(block, (row) => ticks[row]! - ticks[row - 1]!);
    const steps = finite(stepTicks);
    if (steps.length < MIN_STEPS) return undefined;

    const parts = [
      ...this.paths.map((path) => this.pathFeatures(block, path, stepTicks)),
      ...this.seriesColumns.map((spec) => this.columnFeatures(block, spec)),
    ];
    const motions = parts.flatMap((part) => part.motions);
    const buttons = this.buttonGroups.map((columns) => this.buttonEvents(block, columns));
    const features = [
      ...durationFeatures(steps),
      ...parts.flatMap((part) => part.features),
      ...buttons.flatMap((events) => this.buttonFeatures(events, stepTicks, motions)),
      ...(this.aim?.extract(
        block,
        stepTicks,
        buttons.map(({ pressRows }) => pressRows),
      ) ?? []),
    ];
    return {
      features: Float32Array.from(features, (value) => (Number.isFinite(Math.fround(value)) ? value : NaN)),
      weight: Math.min(1, steps.length / (this.ticks / format.profile.spacing)),
    };
  }

  /** The end of a long clip is left over from its first window. It is judged together with the play that led up to it. */
  private extendedBack(rows: RowRange): RowRange {
    const { track } = rows;
    const { ticks } = track;
    const earliest = rowAt(track, lastTickOf(rows) - this.ticks) + 1;
    let { from } = rows;
    while (from > earliest && ticks[from]! - ticks[from - 1]! <= this.filter.format.timing.maxGap) from--;
    return { ...rows, from };
  }

  private valueAt({ track }: Block, row: number, { at }: ColumnSpec): number {
    return this.filter.rounded(at, track.cells[row * this.filter.format.width + at]!);
  }

  /** How much a column changes at each step. */
  private movesOf(block: Block, spec: ColumnSpec): RowSeries {
    const { format } = this.filter;
    const knownValue = (row: number): number =>
      wasEmpty(format, block.track, row, spec.at) ? NaN : this.valueAt(block, row, spec);
    return seriesOf(block, (row) => change(spec, knownValue(row - 1), knownValue(row)));
  }

  /** Describes the speed, the acceleration and the smoothness of a path, without its teleports. */
  private pathFeatures(block: Block, path: ColumnSpec[], stepTicks: RowSeries): MotionFeatures {
    const { format } = this.filter;
    const teleportSpeed = format.profile.teleportSpeed ?? Infinity;
    const playerSpeeds = seriesOf(block, (row) => speedAt(format, block.track, row));
    const moves = path.map((spec) =>
      this.movesOf(block, spec).map((move, at) => (playerSpeeds[at]! > teleportSpeed ? NaN : move)),
    );
    const velocities = moves.map((axis) => axis.map((move, at) => move / stepTicks[at]!));
    const speeds = magnitudes(velocities);
    const accelerations = finite(magnitudes(velocities.map(differences)));
    const features = [
      ...seriesFeatures(speeds),
      ...quantiles(accelerations),
      ...quantiles(roughness(velocities)),
      ...quantiles(roughness(moves)),
      ...quantiles(turnAngles(moves)),
    ];
    return { features, motions: [speeds] };
  }

  /** Describes a column's values, and their first and second differences. */
  private columnFeatures(block: Block, spec: ColumnSpec): MotionFeatures {
    const values = seriesOf(block, (row) => change(spec, 0, this.valueAt(block, row, spec)));
    const moves = this.movesOf(block, spec);
    return {
      features: [values, moves, differences(moves)].flatMap(seriesFeatures),
      motions: [values, moves],
    };
  }

  /** Describes how long buttons are held and released, how their changes fall among the rows, and the motion at them. */
  private buttonFeatures(events: ButtonEvents, stepTicks: RowSeries, motions: RowSeries[]): number[] {
    const { heldTicks, releasedTicks, heldRows, changeRows } = events;
    const stepsAwayFromChanges = stepTicks.filter((_, at) => !changeRows.has(at) && !changeRows.has(at - 1));
    const stepsAtChanges = [...changeRows].map((at) => stepTicks[at]!);
    const changesPerTick = changeRows.size / sum(finite(stepTicks));
    const heldShare = heldRows.length / stepTicks.length;
    return [
      ...durationFeatures(finite(heldTicks)),
      ...durationFeatures(finite(releasedTicks)),
      ...durationFeatures(finite(stepsAwayFromChanges)),
      ...quantiles(stepsAtChanges),
      changesPerTick,
      heldShare,
      ...motions.flatMap((motion) => motionAtButtons(motion, events)),
    ];
  }

  private buttonEvents(block: Block, columns: number[]): ButtonEvents {
    const { format } = this.filter;
    const { track, from } = block;
    const events: ButtonEvents = {
      heldTicks: [],
      releasedTicks: [],
      pressRows: [],
      heldRows: [],
      changeRows: new Set(),
    };
    for (const column of columns) {
      let lastChangeTick = NaN;
      forEachStep(block, (row, run) => {
        // At the first step after a break, it is unknown when the button last changed.
        if (run === 2) lastChangeTick = NaN;
        const isHeld = track.cells[row * format.width + column]! > 0;
        if (isHeld) events.heldRows.push(row - from);
        if (!changesAt(format, track, row, column)) return;
        const ticksSinceChange = track.ticks[row]! - lastChangeTick;
        if (isHeld) {
          events.releasedTicks.push(ticksSinceChange);
          events.pressRows.push(row - from);
        } else {
          events.heldTicks.push(ticksSinceChange);
        }
        events.changeRows.add(row - from);
        lastChangeTick = track.ticks[row]!;
      });
    }
    return events;
  }
}
