// The twin as plain calls. It reads no file and loads no TensorFlow.js, so it also runs in a browser.
import { clamp } from '../game/layout.js';
import type { GSp, Scenes } from '../game/messages/wire.generated.js';
import { chunks } from './chunks.js';
import { type ClassicTuning, UNTUNED } from './classic/dead-reckoning.js';
import { RowFormat } from './history/row-format.js';
import type { SamplePoint } from './history/track.js';
import type { Fingerprints } from './model-files/fingerprints.js';
import type { TwinModel } from './model-files/model.js';
import { mergeAnswers, type Predictors } from './predictor.js';
import { type SceneQuery, writeScenes } from './scenes.js';
import { type AiAnswers, requestedAims, SecondGse } from './second-gse/second-gse.js';
import { WINDOW_ROWS } from './timing.js';

/** These limits keep a message to a few megabytes, however wide the game's rows are. */
const MAX_PER_MESSAGE = { values: 1_000_000, scenes: 512 };

/** The twin's interface to its callers, wherever it runs. */
export type Predict = (scenes: Scenes) => GSp | Promise<GSp>;

/**
 * Writes scenes for a model, or for a bare layout. It also holds what callers need in order to store rows for that
 * model.
 */
export class SceneWriter {
  readonly format: RowFormat;
  readonly version: string | undefined;
  readonly tuning: ClassicTuning;
  readonly windowRows: number;
  readonly fingerprints: Fingerprints | null;
  /** Whether the model was trained to answer an audit with the true input given. */
  readonly isTrainedForAudits: boolean;

  constructor({ layout, measured, version }: Pick<TwinModel, 'layout' | 'measured'> & { version?: string }) {
    this.format = new RowFormat(layout, measured?.outline);
    this.version = version;
    this.tuning = measured?.tuning ?? UNTUNED;
    this.windowRows = measured?.windowRows ?? WINDOW_ROWS;
    this.fingerprints = measured?.fingerprints ?? null;
    this.isTrainedForAudits = measured?.audit !== undefined;
  }

  /** Cuts a list into parts that each fit one message. */
  splitIntoMessages<Item>(items: Item[]): Item[][] {
    const valueLimit = Math.floor(MAX_PER_MESSAGE.values / this.windowRows / this.format.width);
    return chunks(items, clamp(valueLimit, 1, MAX_PER_MESSAGE.scenes));
  }

  scenes(samplePoints: SamplePoint[], query: SceneQuery): Scenes {
    return writeScenes(this.format, samplePoints, { windowRows: this.windowRows, ...query });
  }
}

/** Runs the built-in AI AIMs and the second GSE as plain calls. With no predictors, it gives the classic methods. */
export class PortableTwin extends SceneWriter {
  private readonly gse: SecondGse;

  constructor(
    model: ConstructorParameters<typeof SceneWriter>[0],
    private readonly predictors?: Predictors,
  ) {
    super(model);
    this.gse = new SecondGse(model);
  }

  /** The built-in PE-AI, BE-AI and RE-AI predict straight from the scenes, so they are not given GSE-AI's inputs. */
  readonly predict = (scenes: Scenes): GSp => {
    const answers: AiAnswers = {};
    for (const name of requestedAims(this.format.columns, scenes))
      answers[name] = this.predictors?.byName[name]?.({ scenes, inputs: [] }) ?? mergeAnswers(scenes, []);
    return this.gse.join(scenes, answers);
  };

  close(): void {
    this.predictors?.close();
  }
}
