// The twin's four AI AIMs. Each is a function of the scenes that it is sent, and keeps no state.
import { type Aim, type AimDefinition, defineAim, InputError, suggest } from '../../aif/sdk/index.js';
import { noise } from '../../netcode/random.js';
import { AI_NAMES, type AiName, columnSpecs } from '../game/columns.js';
import type { Layout } from '../game/layout.generated.js';
import { type Games, loadGame } from '../game/loader/open-game.js';
import type { GMp, GMStar, Scenes } from '../game/messages/wire.generated.js';
import { warmUp } from '../game/warm-up.js';
import { MatchTracks } from './history/match-tracks.js';
import { openTwinModel, type TwinModel } from './model/model.js';
import type { BackendChoice } from './network/backend.js';
import { mergeAnswers, type Predictor } from './predictor.js';
import { completeColumn, requestedAims } from './second-gse/second-gse.js';
import { SceneWriter } from './twin.js';

export interface ModelParams {
  /** Set by a game server, whose game the model must fit. */
  game?: string;
}

export interface AiParams extends ModelParams {
  /** The AI AIMs that run their classic method even with a model, separated by commas. */
  classic: string;
  backend: BackendChoice;
}

/** The model that Access serves, if any. */
export async function servedModel(
  { params: { game }, access }: Pick<Aim<{ params: ModelParams }>, 'params' | 'access'>,
  games: Games,
): Promise<TwinModel | undefined> {
  const folder = access.open('model');
  if (!folder || game === undefined) return folder && openTwinModel(folder);
  const { layout } = await loadGame({ params: { game }, access }, games);
  return openTwinModel(folder, { layout, isForServer: true });
}

function classicNames(list: string): string[] {
  const names = list
    .toLowerCase()
    .split(/[\s,]+/)
    .filter(Boolean);
  const unknown = names.find((name) => !AI_NAMES.includes(name as AiName));
  if (unknown === undefined) return names;
  throw new InputError(`classic: there is no AI AIM "${unknown}". ${suggest(unknown, AI_NAMES)}`);
}

/** Scenes of noise that ask for every column. */
function warmUpScenes(model: TwinModel): Scenes {
  const writer = new SceneWriter(model);
  const { columns } = writer.format;
  const [match, players] = [new MatchTracks(writer.format), ['a', 'b']];
  for (let tick = 0; tick < 40; tick++)
    players.forEach((player, row) =>
      match.add(
        player,
        tick,
        columns.map(({ at }) => noise(tick, at, row)),
      ),
    );
  const samplePoints = players.map((player) => match.latest(player)!);
  return writer.scenes(samplePoints, { gaps: [1, 2, 1, 2], wanted: columns.map(({ name }) => name) });
}

async function openPredictor(
  aim: Pick<Aim<{ params: AiParams }>, 'params' | 'access' | 'log' | 'clock' | 'signal'>,
  name: AiName,
  games: Games,
): Promise<Predictor> {
  const classic: Predictor = ({ scenes }) => mergeAnswers(scenes, []);
  const model = classicNames(aim.params.classic).includes(name) ? undefined : await servedModel(aim, games);
  if (!model) return classic;
  const predictors = await model.load([name], aim.params.backend, (backend) =>
    aim.log.debug(`running ${name} of model ${model.version} on ${backend}`),
  );
  aim.signal.addEventListener('abort', () => predictors.close());
  const predict = predictors.byName[name] ?? classic;
  const scenes = warmUpScenes(model);
  // A new window each time, or its features would be worked out only once.
  warmUp(aim.clock, () => predict({ scenes: { ...scenes, own: { ...scenes.own } }, inputs: [] }));
  return predict;
}

/** GSE-AI predicts every input, wanted or not, since the three that follow it may go by any. */
export function defineGseAi(
  games: Games,
): AimDefinition<{ inputs: { Scenes: Scenes }; outputs: { GMStar: GMStar }; params: AiParams }> {
  return defineAim(async (aim) => {
    const predict = await openPredictor(aim, 'gse-ai', games);
    aim.on('Scenes', (scenes) => {
      const specs = columnSpecs(scenes.layout as Layout).filter(({ input }) => input);
      const answer = predict({ scenes: { ...scenes, wanted: specs.map(({ name }) => name) }, inputs: [] });
      const inputs = specs.map((spec) => completeColumn(scenes, spec, answer));
      aim.send('GMStar', { scenes, inputs, surprises: answer.surprises });
    });
  });
}

/** PE-AI, BE-AI or RE-AI. It stays silent if none of its columns is asked for. */
export function defineEngineAi(
  name: AiName,
  games: Games,
): AimDefinition<{ inputs: { GMStar: GMStar }; outputs: { GMp: GMp }; params: AiParams }> {
  return defineAim(async (aim) => {
    const predict = await openPredictor(aim, name, games);
    aim.on('GMStar', (star) => {
      if (requestedAims(columnSpecs(star.scenes.layout as Layout), star.scenes).includes(name))
        aim.send('GMp', predict(star));
    });
  });
}
