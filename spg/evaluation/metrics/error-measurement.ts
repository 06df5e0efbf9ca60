import { classicMethods } from '../../twin/classic/dead-reckoning.js';
import type { SamplePoint } from '../../twin/history/track.js';
import { NoAnswer } from '../../twin/swapped-twin.js';
import type { Predict } from '../../twin/twin.js';
import { isSampled, type RowBatch } from '../batches.js';
import { secondsPerRow } from '../statistics/significance.js';
import { ExamplePicker } from './examples.js';
import { PositionErrorAccumulator } from './position-errors.js';
import type { PredictionRunner } from './prediction-runner.js';
import { TwinErrorAccumulator } from './twin-errors.js';

const EXAMPLE_ROWS = 10_000;

export interface MeasurementPlan {
  aheads: number[];
  /** The gap length of the examples. */
  exampleAhead: number;
  /** The indexes, within a position, of the axes that distance is measured on. */
  axes: number[];
  /** How many rows will be added in all. */
  rows: number;
  /** How many of them the other columns, and a swapped twin, are measured on. */
  sampleRows: number;
  swapped: Predict | undefined;
}

/** Measures a twin batch by batch: its positions on every row, and everything else on an even sample of the rows. */
export class ErrorMeasurement {
  /** The position errors at each gap length. */
  readonly positionErrors: PositionErrorAccumulator[];
  readonly ownErrors: TwinErrorAccumulator;
  readonly swappedErrors: TwinErrorAccumulator;
  readonly examples: ExamplePicker;
  /** The units for which any truth was known. */
  readonly measuredUnits = new Set<number>();
  rowsDone = 0;
  /** Why the swapped twin stopped answering, if it has. */
  swapFailure: string | null = null;

  constructor(
    private readonly runner: PredictionRunner,
    private readonly plan: MeasurementPlan,
  ) {
    const { aheads, exampleAhead, axes, rows, sampleRows } = plan;
    const { format } = runner.twin;
    const classics = classicMethods(runner.tuning);
    const secondsPerSample = secondsPerRow(format) * Math.max(1, rows / sampleRows);
    this.positionErrors = aheads.map((ahead) => new PositionErrorAccumulator(ahead, axes, classics));
    this.ownErrors = new TwinErrorAccumulator(format.columns, aheads, axes, classics, secondsPerSample);
    this.swappedErrors = new TwinErrorAccumulator(format.columns, aheads, axes, classics, secondsPerSample);
    this.examples = new ExamplePicker(exampleAhead, axes);
  }

  async add(unit: number, batch: RowBatch): Promise<void> {
    const { axes, rows, sampleRows } = this.plan;
    if (axes.length > 0) await this.measurePositions(unit, batch);
    const sampled = batch.samplePoints.filter((_, at) => isSampled(this.rowsDone + at, sampleRows, rows));
    if (sampled.length > 0) await this.measureAllColumns(unit, sampled);
    this.rowsDone += batch.samplePoints.length;
  }

  private async measurePositions(unit: number, { match, player, samplePoints }: RowBatch): Promise<void> {
    const { runner } = this;
    const { aheads, rows } = this.plan;
    const scenes = runner.scenes(samplePoints, aheads, 'positions');
    const predictions = await runner.predictions(scenes, aheads);
    for (const [at, sample] of runner.samples(samplePoints, scenes).entries()) {
      const { path } = predictions[at]!;
      for (const errors of this.positionErrors)
        if (errors.add(unit, sample, path)) this.measuredUnits.add(unit);
      if (isSampled(this.rowsDone + at, EXAMPLE_ROWS, rows))
        this.examples.add({ match, player, row: sample.samplePoint.row }, sample, path);
    }
  }

  private async measureAllColumns(unit: number, samplePoints: SamplePoint[]): Promise<void> {
    const { runner } = this;
    const { aheads, swapped } = this.plan;
    const scenes = runner.scenes(samplePoints, aheads, 'all');
    const samples = runner.samples(samplePoints, scenes);
    for (const [at, prediction] of (await runner.predictions(scenes, aheads)).entries())
      if (this.ownErrors.add(unit, samples[at]!, prediction)) this.measuredUnits.add(unit);
    if (!swapped || this.swapFailure !== null) return;
    try {
      for (const [at, prediction] of (await runner.predictions(scenes, aheads, swapped)).entries())
        this.swappedErrors.add(unit, samples[at]!, prediction);
    } catch (error) {
      if (!(error instanceof NoAnswer)) throw error;
      this.swapFailure = error.message;
    }
  }
}
