// What the twin's four AI AIMs share. Each is a function of the scenes that it is sent, and keeps no state.
import { type Aim, type AimDefinition, defineAim, InputError, suggest } from '../../aif/sdk/index.js';
import { AI_NAMES, type AiName, columnSpecs } from '../game/columns.js';
import type { Layout } from '../game/layout.generated.js';
import { type Games, loadGame } from '../game/loader/open-game.js';
import type { GMp, GMStar } from '../game/messages/wire.generated.js';
import { warmUp } from '../game/warm-up.js';
import { LAYOUT_FILE, parseLayoutFile } from '../recordings/layout-file.js';
import type { BackendChoice } from './layers/backend.js';
import { openTwinModel, type TwinModel } from './model-files/model.js';
import type { OnnxPredictor } from './onnx/open-onnx.js';
import { mergeAnswers, type Predictor } from './predictor.js';
import { requestedAims } from './second-gse/second-gse.js';
import { trialScenes } from './trial-scenes.js';

export interface ModelParams {
  /** A game server sets this to its game, which the model must fit. */
  game?: string;
}

export interface AiParams extends ModelParams {
  /** The AI AIMs that run their classic method even with a model, separated by commas. */
  classic: string;
  backend: BackendChoice;
}

/** Opens the model that Access serves, if there is one. */
export async function servedModel(
  { params: { game }, access }: Pick<Aim<{ params: ModelParams }>, 'params' | 'access'>,
  games: Games,
): Promise<TwinModel | undefined> {
  const folder = access.open('model');
  if (!folder || game === undefined) return folder && openTwinModel(folder);
  const { layout } = await loadGame({ params: { game }, access }, games);
  return openTwinModel(folder, { layout, isForServer: true });
}

function parseAiNames(list: string): string[] {
  const names = list
    .toLowerCase()
    .split(/[\s,]+/)
    .filter(Boolean);
  const unknown = names.find((name) => !AI_NAMES.includes(name as AiName));
  if (unknown === undefined) return names;
  throw new InputError(`classic: there is no AI AIM "${unknown}". ${suggest(unknown, AI_NAMES)}`);
}

/** The layout of the game, if a parameter tells it. The model's comes first, since scenes are written for the model. */
async function knownLayout(
  aim: Pick<Aim<{ params: ModelParams }>, 'params' | 'access'>,
  games: Games,
): Promise<Layout | undefined> {
  const {
    params: { game },
    access,
  } = aim;
  const model = await servedModel(aim, games);
  if (model) return model.layout;
  if (game !== undefined) return (await loadGame({ params: { game }, access }, games)).layout;
  const source = access.open('layout');
  const path = source?.isFolder ? LAYOUT_FILE : undefined;
  return source && parseLayoutFile(source.describe(path), await source.read(path)).layout;
}

/**
 * Loads and warms up an AIM's networks, or the ONNX file that was swapped in for them. With neither, its answers are
 * empty, which selects the classic method.
 */
export async function openPredictor(
  aim: Pick<Aim<{ params: AiParams }>, 'params' | 'access' | 'log' | 'clock' | 'signal' | 'isRestart'>,
  name: AiName,
  games: Games,
): Promise<Predictor | OnnxPredictor> {
  const onnx = aim.access.open('onnx');
  if (onnx) {
    const { openOnnx } = await import('./onnx/open-onnx.js');
    return openOnnx(aim, name, onnx, await knownLayout(aim, games));
  }
  const classic: Predictor = ({ scenes }) => mergeAnswers(scenes, []);
  const model = parseAiNames(aim.params.classic).includes(name) ? undefined : await servedModel(aim, games);
  if (!model) return classic;
  const predictors = await model.load([name], aim.params.backend, (backend) =>
    aim.log.debug(`running ${name} of model ${model.version} on ${backend}`),
  );
  aim.signal.addEventListener('abort', () => predictors.close());
  // The built-in networks read only the scenes. GSE-AI's inputs are in GM* for AIMs that replace them.
  const predict = predictors.byName[name] ?? classic;
  if (aim.isRestart) return predict;
  const scenes = trialScenes(model, 2, [1, 2]);
  // Each call gets a new window object, since the features of the same one would come from the cache.
  warmUp(aim.clock, () => predict({ scenes: { ...scenes, own: { ...scenes.own } }, inputs: [] }));
  return predict;
}

export type EngineAiDefinition = AimDefinition<{
  inputs: { GMStar: GMStar };
  outputs: { GMp: GMp };
  params: AiParams;
}>;

/** Only an ONNX file answers with a promise. The built-in networks' handlers stay synchronous. */
export function withAnswer(answer: GMp | Promise<GMp>, use: (answer: GMp) => void): void | Promise<void> {
  return answer instanceof Promise ? answer.then(use) : use(answer);
}

/** Defines PE-AI, BE-AI or RE-AI. The AIM sends nothing if the scenes ask for none of its columns. */
export function defineEngineAi(name: AiName, games: Games): EngineAiDefinition {
  return defineAim(async (aim) => {
    const predict = await openPredictor(aim, name, games);
    aim.shareInputs();
    aim.on('GMStar', (star) => {
      if (requestedAims(columnSpecs(star.scenes.layout as Layout), star.scenes).includes(name))
        return withAnswer(predict(star), (answer) => aim.send('GMp', answer));
    });
  });
}
