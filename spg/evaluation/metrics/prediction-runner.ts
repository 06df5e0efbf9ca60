import type { Cell } from '../../game/columns.js';
import type { Scenes } from '../../game/messages/wire.generated.js';
import {
  type ClassicMethod,
  type ClassicMove,
  type ClassicTuning,
  DeadReckoning,
} from '../../twin/classic/dead-reckoning.js';
import type { RowFormat } from '../../twin/history/row-format.js';
import { cellOf, type SamplePoint, toCell } from '../../twin/history/track.js';
import { truePosition, trueValue, truthRow } from '../../twin/history/truth.js';
import { type PositionEstimate, Prediction } from '../../twin/prediction.js';
import { gapsForEach } from '../../twin/scenes.js';
import type { InlineTwin, Predict } from '../../twin/twin.js';

/** A player's expected place at one of the gap lengths that were asked about. Undefined if no position is known. */
export type PredictedPath = (ahead: number) => PositionEstimate | undefined;

/** A player at one of their rows, with what the classic methods expect and what really followed. */
export class GapSample {
  constructor(
    private readonly format: RowFormat,
    readonly samplePoint: SamplePoint,
    private readonly move: (method: ClassicMethod, axis: number, ahead: number) => number,
  ) {}

  get tick(): number {
    return this.samplePoint.track.ticks[this.samplePoint.row]!;
  }

  /** The last value heard of each column. */
  cells(): Cell[] {
    const { format, samplePoint } = this;
    return format.columns.map((spec) =>
      toCell(spec, samplePoint.track, cellOf(format, samplePoint, spec.at)),
    );
  }

  classicPosition(method: ClassicMethod, ahead: number): number[] | undefined {
    const { format, samplePoint } = this;
    const position = format.axes.map(
      (column, axis) => cellOf(format, samplePoint, column) + this.move(method, axis, ahead),
    );
    return position.some(Number.isNaN) ? undefined : position;
  }

  /** Between the rows around that tick. Undefined if the player had left, or the rows are far apart. */
  truePosition(ahead: number): number[] | undefined {
    const position: number[] = [];
    return this.format.axes.length > 0 && truePosition(this.format, this.samplePoint, ahead, position)
      ? position
      : undefined;
  }

  /** As `truePosition`, for every column. A cell that was empty is undefined. */
  trueCells(ahead: number): Cell[] | undefined {
    const { format, samplePoint } = this;
    const at = truthRow(format, samplePoint, ahead);
    if (at < 0) return undefined;
    return format.columns.map((spec) =>
      toCell(spec, samplePoint.track, trueValue(format, samplePoint.track, at, this.tick + ahead, spec)),
    );
  }
}

/** What one twin expects of one moment, at the gap lengths that were asked about. */
export interface SamplePrediction {
  path: PredictedPath;
  cells(ahead: number): Cell[];
}

/** Puts the same questions to twins and to the classic methods. All is in the order of the model's columns. */
export class PredictionRunner {
  private readonly reckoning: DeadReckoning;
  /** How many rows the baselines look back at. */
  private readonly baselineRows: number;

  constructor(
    readonly twin: InlineTwin,
    readonly tuning: ClassicTuning,
  ) {
    this.reckoning = new DeadReckoning(twin.format, tuning);
    this.baselineRows = 2 * Math.ceil(tuning.quadratic.velocityTicks / twin.format.profile.spacing) + 1;
  }

  /** The spots must fit one message. */
  scenes(samplePoints: SamplePoint[], aheads: number[], which: 'positions' | 'all'): Scenes {
    const columns = this.twin.format.columns.filter(({ kind }) => which === 'all' || kind === 'position');
    return this.twin.scenes(samplePoints, {
      gaps: gapsForEach(samplePoints.length, aheads),
      wanted: columns.map(({ name }) => name),
    });
  }

  samples(samplePoints: SamplePoint[], scenes = this.twin.scenes(samplePoints, {})): GapSample[] {
    const { twin, baselineRows: windowRows } = this;
    let move: ClassicMove | undefined;
    const reckon = (): ClassicMove =>
      (move ??= this.reckoning.forScenes(
        windowRows > twin.windowRows ? twin.scenes(samplePoints, { windowRows }) : scenes,
      ));
    return samplePoints.map(
      (samplePoint, scene) =>
        new GapSample(twin.format, samplePoint, (method, axis, ahead) =>
          reckon()(method, scene, axis, ahead),
        ),
    );
  }

  async predictions(
    scenes: Scenes,
    aheads: number[],
    predict: Predict = this.twin.predict,
  ): Promise<SamplePrediction[]> {
    const prediction = new Prediction(await predict(scenes), this.twin.format.columns);
    return scenes.players.map((_, scene) => ({
      path: (ahead) => prediction.estimate(scene * aheads.length + aheads.indexOf(ahead)),
      cells: (ahead) => prediction.cells(scene * aheads.length + aheads.indexOf(ahead)),
    }));
  }
}
