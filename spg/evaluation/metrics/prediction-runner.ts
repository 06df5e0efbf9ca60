import type { Cell } from '../../game/columns.js';
import type { Scenes } from '../../game/messages/wire.generated.js';
import { type ClassicMove, type ClassicTuning, DeadReckoning } from '../../twin/classic/dead-reckoning.js';
import { type SamplePoint } from '../../twin/history/track.js';
import { type PositionEstimate, Prediction } from '../../twin/prediction.js';
import { gapsForEach } from '../../twin/scenes.js';
import type { InlineTwin, Predict } from '../../twin/twin.js';
import { GapSample } from './gap-sample.js';

/** Gives the predicted position at one of the gap lengths that were asked for, or undefined if no position is known. */
export type PredictedPath = (ahead: number) => PositionEstimate | undefined;

/** What one twin predicts for one sample, at the gap lengths that were asked for. */
export interface SamplePrediction {
  path: PredictedPath;
  cells(ahead: number): Cell[];
}

/** Runs twins and the classic methods on the same sample points. Cells are in the order of the model's columns. */
export class PredictionRunner {
  private readonly reckoning: DeadReckoning;
  /** How many rows the classic methods look back over. */
  private readonly baselineRows: number;

  constructor(
    readonly twin: InlineTwin,
    readonly tuning: ClassicTuning,
  ) {
    this.reckoning = new DeadReckoning(twin.format, tuning);
    this.baselineRows = 2 * Math.ceil(tuning.quadratic.velocityTicks / twin.format.profile.spacing) + 1;
  }

  /** The sample points must fit into one message. */
  scenes(samplePoints: SamplePoint[], aheads: number[], which: 'positions' | 'all'): Scenes {
    const columns = this.twin.format.columns.filter(({ kind }) => which === 'all' || kind === 'position');
    return this.twin.scenes(samplePoints, {
      gaps: gapsForEach(samplePoints.length, aheads),
      wanted: columns.map(({ name }) => name),
    });
  }

  samples(samplePoints: SamplePoint[], scenes = this.twin.scenes(samplePoints, {})): GapSample[] {
    const { twin, baselineRows: windowRows } = this;
    // Dead reckoning is set up only when it is first needed. It gets scenes of its own if the twin's are too short.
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
