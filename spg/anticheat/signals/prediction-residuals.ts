import { noise } from '../../../netcode/random.js';
import type { AiName, ColumnSpec } from '../../game/columns.js';
import { clamp } from '../../game/layout.js';
import type { GSp, Scenes } from '../../game/messages/wire.generated.js';
import type { SamplePoint, Track } from '../../twin/history/track.js';
import { type PositionEstimate, Prediction } from '../../twin/prediction.js';
import { findSeries, withEditedRows } from '../../twin/scenes.js';
import type { SceneWriter } from '../../twin/twin.js';
import {
  type Block,
  changesAt,
  type EvidenceFilter,
  forEachStep,
  hasPosition,
  requireInput,
  type RowRange,
  speedAt,
} from '../evidence-filter.js';
import {
  changeSignals,
  judgedColumns,
  type JudgedStep,
  measureChanges,
  startsToChange,
} from './column-changes.js';
import type { Observe, Signal } from './signal.js';

/** After a break in the evidence, the networks need this many usable rows of history. */
const WARM_UP_ROWS = 9;
/** Neighbouring rows are strongly correlated, so only about this many of a block are predicted. */
const SAMPLED_ROWS_PER_BLOCK = 15;
/** A block adds at most this many rows at which a behaviour or rules column changes. */
const MAX_CHANGE_ROWS = 6;
/** A position's residual is clamped to this range, in radii, so that a respawn is no worse than any other clear miss. */
const RESIDUAL_RANGE = { min: 0.05, max: 4 };
/** A player who rests or holds one direction is easy to predict and yet honest, so such a block is skipped. */
const MIN_INPUT_CHANGES = 2;

// Indexes into SIGNALS.
const MOTION = 0;
const PUSH = 1;
const INPUT = 2;
const STATE = 3;

const SIGNALS: Signal[] = [
  {
    name: 'motion',
    family: 'motion',
    asks: 'game',
    label: "Log of the miss, in the twin's radii",
    reach: 2.5,
    minSpread: 0.08,
    reasons: {
      high: (value, honestMean) =>
        `strayed from the twin's predicted path ${Math.exp(value - honestMean).toFixed(1)} times as far as honest players do`,
      low: (value, honestMean) =>
        `moved too perfectly: ${Math.exp(honestMean - value).toFixed(1)} times as close to the twin's predicted path as honest players`,
    },
  },
  {
    name: 'push',
    family: 'push',
    asks: 'game',
    label: 'Miss along the acceleration, in radii',
    reach: 0.5,
    minSpread: 0.05,
    reasons: { high: () => 'sped up, slowed down and turned harder than the twin predicted' },
  },
  {
    name: 'input',
    family: 'input',
    asks: 'person',
    label: 'Excess surprise, in nats',
    reach: 2,
    minSpread: 0.03,
    reasons: {
      high: () => 'gave input that the twin finds far less likely than that of honest players',
      low: () => 'gave input that is far more regular than that of honest players',
    },
  },
  {
    name: 'state',
    family: 'state',
    asks: 'game',
    label: 'Excess surprise, in nats',
    reach: 2,
    minSpread: 0.03,
    reasons: { high: () => 'changed state in ways that the twin did not expect' },
  },
];

/** The signals of `SIGNALS` that depend on each AI AIM's predictions. */
const SIGNALS_OF_AIM: Record<AiName, string[]> = {
  'gse-ai': ['input'],
  'pe-ai': ['motion', 'push', 'state'],
  'be-ai': ['state'],
  're-ai': ['state'],
};

/** The columns that have signals of their own. A model that was not trained for audits has none. */
function columnsWithSignals({ isTrainedForAudits, format }: SceneWriter): ColumnSpec[] {
  return isTrainedForAudits ? judgedColumns(format) : [];
}

/** The names of the signals that depend on an AI AIM's predictions. */
export function signalsOfAim(writer: SceneWriter, aim: AiName): string[] {
  const own = columnsWithSignals(writer).filter(({ owner }) => owner === aim);
  return [...SIGNALS_OF_AIM[aim], ...own.flatMap(changeSignals).map(({ name }) => name)];
}

/** A row from which the twin predicts the next one. */
export interface BlockSamplePoint extends SamplePoint {
  /** The index of the block that holds the predicted row. */
  block: number;
  /** That block's rows. */
  rows: RowRange;
  /** Whether the row was picked at random, and not for a change. Only such rows count towards a mean over all rows. */
  isRandom: boolean;
  /** Whether the player's input changed often enough in the block. */
  isActive: boolean;
}

/** Rows are picked by a hash of their tick, so that no periodic cheat can fall between them. */
function hashOf(track: Track, row: number): number {
  return noise(0, track.ticks[row]! % 2 ** 31);
}

/** One column's surprises in all answers, which hold `count` scenes together. An answer that lacks them gives NaN. */
function joinSurprises(answers: GSp[], name: string, count: number): Float64Array {
  const joined = new Float64Array(count).fill(NaN);
  let first = 0;
  for (const { surprises, gaps } of answers) {
    joined.set(findSeries(surprises, name)?.values ?? [], first);
    first += gaps.length;
  }
  return joined;
}

/**
 * Measures how far play is from the twin's one-step predictions, relative to the twin's own uncertainty. GSE-AI is asked
 * whether the input is a person's, and the other AI AIMs whether their columns follow from it.
 */
export class PredictionResiduals {
  readonly signals: Signal[] = [...SIGNALS];
  /** Each column that has signals of its own, with the index of its first. */
  private readonly judged: { spec: ColumnSpec; firstSignal: number }[] = [];
  private readonly samplingRate: number;
  private readonly rowWeight: number;

  constructor(
    private readonly filter: EvidenceFilter,
    private readonly writer: SceneWriter,
  ) {
    this.samplingRate = Math.min(1, SAMPLED_ROWS_PER_BLOCK / filter.blockRows);
    this.rowWeight = 1 / (this.samplingRate * filter.blockRows);
    for (const spec of columnsWithSignals(writer)) {
      this.judged.push({ spec, firstSignal: this.signals.length });
      this.signals.push(...changeSignals(spec));
    }
  }

  samplePoints(blocks: Block[]): BlockSamplePoint[] {
    return blocks.flatMap((block, index) => this.sampleBlock(block, index));
  }

  *queries(points: BlockSamplePoint[]): Generator<Scenes> {
    const { writer } = this;
    const { axes, columns } = writer.format;
    const wanted = axes.map((axis) => columns[axis]!.name);
    for (const batch of writer.splitIntoMessages(points)) {
      const gaps = batch.map(({ track, row }) => track.ticks[row + 1]! - track.ticks[row]!);
      yield this.rounded(writer.scenes(batch, { gaps, wanted, isAudit: true }));
    }
  }

  /** `answers` are the twin's answers to `queries(points)`, and `observers` has an entry for each block. */
  measure(points: BlockSamplePoint[], answers: GSp[], observers: Observe[]): void {
    let first = 0;
    for (const answer of answers) {
      this.measureMeans(points.slice(first, first + answer.gaps.length), answer, observers);
      first += answer.gaps.length;
    }
    for (const { spec, firstSignal } of this.judged) {
      const surprises = joinSurprises(answers, spec.name, points.length);
      let steps: JudgedStep[] = [];
      // The points of one block lie together.
      points.forEach(({ row, block, rows, isActive }, at) => {
        // All that changes the action of a player who rests is what others do to them.
        if (!isActive && spec.owner === 'be-ai') return;
        steps.push({ row: row + 1, surprise: surprises[at]! });
        if (points[at + 1]?.block === block) return;
        measureChanges(this.filter, rows, spec, steps, (signal, value, weight) =>
          observers[block]!(firstSignal + signal, value, weight),
        );
        steps = [];
      });
    }
  }

  /** Observes the signals of `SIGNALS`, for the points of one message. */
  private measureMeans(points: BlockSamplePoint[], answer: GSp, observers: Observe[]): void {
    const { columns, inputCount } = this.filter.format;
    const prediction = new Prediction(answer, columns);
    points.forEach((point, at) => {
      if (point.isRandom)
        this.measureMotion(point, prediction.estimate(at), answer.gaps[at]!, observers[point.block]!);
    });
    // A surprise says how much less likely a value was than the twin itself expected it to be.
    for (const { name, input, kind } of columns) {
      if (!input && kind !== 'category') continue;
      const signal = input ? INPUT : STATE;
      const weight = input ? this.rowWeight / inputCount : this.rowWeight;
      findSeries(answer.surprises, name)?.values.forEach((surprise, at) => {
        if (points[at]!.isRandom) observers[points[at]!.block]!(signal, surprise, weight);
      });
    }
  }

  /** Some of the networks' features say whether a value has changed at all, which must not depend on its last digits. */
  private rounded(scenes: Scenes): Scenes {
    const { filter } = this;
    const { columns, width } = filter.format;
    const numeric = columns.filter(
      ({ kind }) => kind !== 'position' && kind !== 'category' && kind !== 'digital',
    );
    for (const { name, at } of numeric)
      findSeries(scenes.observed, name)?.values.forEach((value, scene, values) => {
        values[scene] = filter.rounded(at, value);
      });
    return withEditedRows(scenes, (cells) => {
      for (const { at } of numeric)
        for (let cell = at; cell < cells.length; cell += width)
          cells[cell] = filter.rounded(at, cells[cell]!);
    });
  }

  private sampleBlock(block: Block, index: number): BlockSamplePoint[] {
    const { format, cadence } = this.filter;
    const { track, match } = block;
    const rows: number[] = [];
    let inputChanges = 0;
    const visit = (row: number): void => {
      for (let input = 0; input < format.inputCount; input++)
        if (changesAt(format, track, row, input)) inputChanges++;
      rows.push(row);
    };
    forEachStep(requireInput(block), visit, WARM_UP_ROWS);
    const isActive = !cadence.needsInput || inputChanges >= MIN_INPUT_CHANGES;
    const isRandom = (row: number): boolean => isActive && hashOf(track, row) < this.samplingRate;
    const changes = rows
      .filter(
        (row) => !isRandom(row) && this.judged.some(({ spec }) => startsToChange(format, track, row, spec)),
      )
      .sort((a, b) => hashOf(track, a) - hashOf(track, b));
    return [...rows.filter(isRandom), ...changes.slice(0, MAX_CHANGE_ROWS)]
      .filter((row) => this.hasRecentPositions(track, row))
      .map((row) => ({
        track,
        match,
        row: row - 1,
        block: index,
        rows: block,
        isRandom: isRandom(row),
        isActive,
      }));
  }

  /** The networks treat a row with no position as a gap, whatever else the row holds. */
  private hasRecentPositions(track: Track, row: number): boolean {
    const { format } = this.filter;
    for (let at = row; at > row - WARM_UP_ROWS; at--) if (!hasPosition(format, track, at)) return false;
    return true;
  }

  /**
   * Observes `motion`, which is the log of the position's residual in radii, and `push`, which is the part of that
   * residual along the predicted acceleration.
   */
  private measureMotion(
    { track, row }: SamplePoint,
    place: PositionEstimate | undefined,
    ahead: number,
    observe: Observe,
  ): void {
    const { format, rounding } = this.filter;
    const { width, axes } = format;
    const hasMoved = speedAt(format, track, row + 1) * ahead > rounding;
    if (!place?.radius || !hasMoved) return;

    const stepRatio = ahead / (track.ticks[row]! - track.ticks[row - 1]!);
    let residualSquared = 0;
    let accelerationSquared = 0;
    let dotProduct = 0;
    axes.forEach((column, axis) => {
      const current = track.cells[row * width + column]!;
      const lastStep = current - track.cells[(row - 1) * width + column]!;
      const predicted = place.position[axis]!;
      const residual = track.cells[(row + 1) * width + column]! - predicted;
      const acceleration = predicted - current - stepRatio * lastStep;
      residualSquared += residual * residual;
      accelerationSquared += acceleration * acceleration;
      dotProduct += residual * acceleration;
    });

    // Rounding is added to both sides, so the ratio is near 1 when both are far below what rounding can explain.
    const radii = Math.hypot(Math.sqrt(residualSquared), rounding) / Math.hypot(place.radius, rounding);
    observe(MOTION, Math.log(clamp(radii, RESIDUAL_RANGE.min, RESIDUAL_RANGE.max)), this.rowWeight);
    // Push is signed, so rounding cancels out of its mean and it can detect much smaller shifts.
    const acceleration = Math.sqrt(accelerationSquared);
    if (acceleration > place.radius)
      observe(PUSH, clamp(dotProduct / acceleration / place.radius, -1, 1), this.rowWeight);
  }
}
