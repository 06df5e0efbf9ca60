import type { Resource } from '../../aif/sdk/index.js';
import { AI_NAMES } from '../game/columns.js';
import type { Layout } from '../game/layout.generated.js';
import { clamp } from '../game/layout.js';
import type { GSp, Scenes } from '../game/messages/wire.generated.js';
import { type ClassicTuning, UNTUNED } from './classic/dead-reckoning.js';
import { RowFormat } from './history/row-format.js';
import type { SamplePoint } from './history/track.js';
import type { Fingerprints } from './model/fingerprints.js';
import { openTwinModel, type TwinModel } from './model/model.js';
import type { BackendChoice } from './network/backend.js';
import { mergeAnswers, type Predictors } from './predictor.js';
import { type SceneQuery, writeScenes } from './scenes.js';
import { type Answers, requestedAims, SecondGse } from './second-gse/second-gse.js';
import { WINDOW_ROWS } from './timing.js';

/** Of the windows in one message. It keeps a message to a few megabytes, however wide the game's rows are. */
const MESSAGE = { values: 1_000_000, scenes: 512 };

/** The twin as anyone who feeds it sees it, wherever it runs. */
export type Predict = (scenes: Scenes) => GSp | Promise<GSp>;

/** What a model, or else a bare layout, says of how to keep a game's rows and ask about them. */
export class SceneWriter {
  readonly format: RowFormat;
  readonly version: string | undefined;
  readonly tuning: ClassicTuning;
  readonly windowRows: number;
  readonly fingerprints: Fingerprints | null;

  constructor({ layout, measured, version }: Pick<TwinModel, 'layout' | 'measured'> & { version?: string }) {
    this.format = new RowFormat(layout, measured?.outline);
    this.version = version;
    this.tuning = measured?.tuning ?? UNTUNED;
    this.windowRows = measured?.windowRows ?? WINDOW_ROWS;
    this.fingerprints = measured?.fingerprints ?? null;
  }

  /** Cuts a list into parts that each fit one message. */
  splitIntoMessages<Item>(items: Item[]): Item[][] {
    const most = clamp(Math.floor(MESSAGE.values / this.windowRows / this.format.width), 1, MESSAGE.scenes);
    return Array.from({ length: Math.ceil(items.length / most) }, (_, at) =>
      items.slice(at * most, (at + 1) * most),
    );
  }

  scenes(samplePoints: SamplePoint[], query: SceneQuery): Scenes {
    return writeScenes(this.format, samplePoints, { windowRows: this.windowRows, ...query });
  }
}

/** The twin's five AIMs as calls in this process, with our own four. With no predictors it is the classic methods. */
export class InlineTwin extends SceneWriter {
  private readonly gse: SecondGse;

  constructor(
    model: ConstructorParameters<typeof SceneWriter>[0],
    private readonly predictors?: Predictors,
  ) {
    super(model);
    this.gse = new SecondGse(model);
  }

  static async open(
    folder: Resource,
    layout: Layout | undefined,
    backend: BackendChoice = 'wasm',
  ): Promise<InlineTwin> {
    const model = await openTwinModel(folder, { layout });
    return new InlineTwin(model, await model.load(AI_NAMES, backend));
  }

  /** Our PE-AI, BE-AI and RE-AI go from the rows straight to their columns, so they need not wait for GSE-AI's inputs. */
  readonly predict = (scenes: Scenes): GSp => {
    const answers: Answers = {};
    for (const name of requestedAims(this.format.columns, scenes))
      answers[name] = this.predictors?.byName[name]?.({ scenes, inputs: [] }) ?? mergeAnswers(scenes, []);
    return this.gse.join(scenes, answers);
  };

  close(): void {
    this.predictors?.close();
  }
}
