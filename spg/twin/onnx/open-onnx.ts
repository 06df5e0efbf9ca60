// Opens the ONNX file that was swapped in for an AI AIM, and refuses a bad one before the AIM starts.
import { type Aim, InputError, type Resource } from '../../../aif/sdk/index.js';
import type { AiName } from '../../game/columns.js';
import type { Layout } from '../../game/layout.generated.js';
import type { GMp, GMStar } from '../../game/messages/wire.generated.js';
import { mergeAnswers } from '../predictor.js';
import { completeColumn } from '../second-gse/second-gse.js';
import { trialScenes } from '../trial-scenes.js';
import { checkTensors, planCalls } from './check-signature.js';
import { readOnnxFile } from './onnx-file.js';
import { OnnxModel } from './onnx-model.js';
import { openSession } from './runtime.js';

export type OnnxPredictor = (star: Pick<GMStar, 'scenes' | 'inputs'>) => Promise<GMp>;

/** Two sizes of each, since an exporter may have traced one of them into the graph. */
const TRIALS = [
  { players: 2, gaps: [1, 2, 6] },
  { players: 1, gaps: [1] },
];

/**
 * `layout` is the game's, if the AIM knows it. Otherwise the file is checked against the layout of the first scenes,
 * and if it does not fit, the classic method stands in. A restart would not help then.
 */
export async function openOnnx(
  { log, signal }: Pick<Aim, 'log' | 'signal'>,
  name: AiName,
  resource: Resource,
  layout: Layout | undefined,
): Promise<OnnxPredictor> {
  const bytes = await resource.read();
  const file = readOnnxFile(resource.name, bytes);
  const expectedLayout = layout ?? file.metadata?.layout;
  if (expectedLayout) planCalls(file, name, expectedLayout);
  else checkTensors(file, name);
  const session = await openSession(file.name, bytes);
  if (signal.aborted) await session.close();
  signal.addEventListener('abort', () => void session.close());

  /** Runs the file on made-up scenes, which also warms it up. */
  async function tryOn(game: Layout): Promise<OnnxPredictor> {
    const plan = planCalls(file, name, game);
    const model = new OnnxModel(file.name, session, plan);
    const values: number[] = [];
    for (const { players, gaps } of TRIALS) {
      const scenes = trialScenes({ layout: game }, players, gaps);
      const inputs = plan.columns.filter(({ input }) => input).map((spec) => completeColumn(scenes, spec));
      const { columns, radii } = await model.predict({ scenes, inputs });
      values.push(...radii, ...columns.flatMap((series) => [...series.values]));
    }
    for (const warning of plan.warnings) log.warn(warning);
    if (values.length > 0 && values.every(Number.isNaN))
      log.warn(
        `${file.name}: gave only NaN in a trial, which selects the classic method. Check that it masks the NaN of missing rows.`,
      );
    let hasWarned = false;
    return (star) => {
      const { length } = star.scenes.own;
      if (length < plan.sizes.R && !hasWarned) {
        hasWarned = true;
        log.warn(
          `${file.name}: takes ${plan.sizes.R} rows, and a scene holds ${length}. The older rows are NaN.`,
        );
      }
      return model.predict(star);
    };
  }

  if (layout) return tryOn(layout);
  let predict: OnnxPredictor | undefined;
  return async (star) => {
    predict ??= await tryOn(star.scenes.layout as Layout).catch((error: unknown): OnnxPredictor => {
      if (!(error instanceof InputError)) throw error;
      log.error(`the classic method stands in for ${error.message}`);
      return ({ scenes }) => Promise.resolve(mergeAnswers(scenes, []));
    });
    return predict(star);
  };
}
