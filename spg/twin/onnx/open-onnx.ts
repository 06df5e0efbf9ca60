// Opens the ONNX file that was swapped in for an AI AIM, and refuses a bad one before the AIM starts.
import { type Aim, InputError, type Resource } from '../../../aif/sdk/index.js';
import type { AiName } from '../../game/columns.js';
import type { Layout } from '../../game/layout.generated.js';
import type { GMp, GMStar } from '../../game/messages/wire.generated.js';
import type { OutputName } from '../export/signature.js';
import { mergeAnswers } from '../predictor.js';
import { findSeries } from '../scenes.js';
import { completeColumn } from '../second-gse/second-gse.js';
import { trialScenes } from '../trial-scenes.js';
import { type CallPlan, checkTensors, planCalls } from './check-signature.js';
import { readOnnxFile } from './onnx-file.js';
import { OnnxModel } from './onnx-model.js';
import { openSession } from './runtime.js';

export type OnnxPredictor = (star: Pick<GMStar, 'scenes' | 'inputs'>) => Promise<GMp>;

/** Two sizes of each, since an exporter may have traced one of them into the graph. */
const TRIALS = [
  { players: 2, gaps: [1, 2, 6] },
  { players: 1, gaps: [1] },
];

const EFFECTS_OF_NAN: Record<OutputName, string> = {
  position: 'selects the classic method',
  radius: 'leaves a position without a radius',
  columns: 'selects the classic method',
};

/** The outputs that were of no use in any answer. A position is of no use if one of its axes is NaN. */
function outputsOfOnlyNaN({ axes, predicted }: CallPlan, answers: GMp[]): OutputName[] {
  const valuesOf = ({ name }: { name: string }): number[] =>
    answers.flatMap(({ columns }) => [...(findSeries(columns, name)?.values ?? [])]);
  const isOnlyNaN = (values: number[]): boolean => values.length > 0 && values.every(Number.isNaN);
  const outputs: OutputName[] = [];
  if (axes.map(valuesOf).some(isOnlyNaN)) outputs.push('position');
  if (isOnlyNaN(answers.flatMap(({ radii }) => [...radii]))) outputs.push('radius');
  if (isOnlyNaN(predicted.flatMap(valuesOf))) outputs.push('columns');
  return outputs;
}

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
    const answers: GMp[] = [];
    for (const { players, gaps } of TRIALS) {
      const scenes = trialScenes({ layout: game }, players, gaps);
      const inputs = plan.columns.filter(({ input }) => input).map((spec) => completeColumn(scenes, spec));
      answers.push(await model.predict({ scenes, inputs }));
    }
    for (const warning of plan.warnings) log.warn(warning);
    for (const output of outputsOfOnlyNaN(plan, answers))
      log.warn(
        `${file.name}: the output "${output}" gave only NaN in a trial, which ${EFFECTS_OF_NAN[output]}. Check that it masks the NaN of missing rows.`,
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
