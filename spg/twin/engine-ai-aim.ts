import { type AimDefinition, defineAim } from '../../aif/sdk/index.js';
import type { Engine } from '../game/layout.generated.js';
import { STATE_MODELS } from '../learning/twin-model.js';
import type { Changes, GMStar } from '../messages/wire.generated.js';
import { loadGame, type Games } from '../open-game.js';
import { ownSnapshot } from '../own-snapshot.js';
import { rehearsalState, warmUp } from '../warm-up.js';
import { openNetwork, type TwinParams } from './open-network.js';
import { classicMethod, learnedMethod, StatePredictor } from './state-predictor.js';

export interface Shape {
  inputs: { GMStar: GMStar };
  outputs: { GMp: Changes };
  params: TwinParams;
}

/** PE-AI, BE-AI or RE-AI: answers each GM* with one engine's predicted columns. It uses only the game's layout. */
export function defineEngineAiAim(engine: Engine, games: Games): AimDefinition<Shape> {
  return defineAim<Shape>(async (aim) => {
    const { layout } = await loadGame(aim, games);
    const network = await openNetwork(aim, layout, STATE_MODELS[engine]);
    const method = network
      ? learnedMethod(layout, engine, network.manifest.encodings, network.run)
      : classicMethod(layout, engine);
    const understudy = new StatePredictor(method);
    warmUp(aim.clock, (tick) => {
      const state = rehearsalState(layout, tick);
      understudy.predict({ tick: tick + 1, revision: 0, inputs: state.frame.inputs, state });
    });
    let predictor = new StatePredictor(method);
    aim.on('GMStar', (message) => aim.send('GMp', predictor.predict(message)));
    return {
      stop: () => network?.close(),
      ...ownSnapshot(
        'engine-ai 1',
        () => predictor.history.frames,
        (frames) => (predictor = new StatePredictor(method, frames)),
      ),
    };
  });
}
