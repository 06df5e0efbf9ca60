import { defineAim } from '../../aif/sdk/index.js';
import { GAMES } from '../../games/index.js';
import type { CD, GMStar, GS } from '../../spg/messages/wire.generated.js';
import { loadGame } from '../../spg/open-game.js';
import { ownSnapshot } from '../../spg/own-snapshot.js';
import { InputPredictor, rehearseInputPrediction } from '../../spg/twin/input-predictor.js';
import { openNetwork, type TwinParams } from '../../spg/twin/open-network.js';
import { warmUp } from '../../spg/warm-up.js';

interface Shape {
  inputs: { CD: CD; GS: GS };
  outputs: { GMStar: GMStar };
  params: TwinParams & { players: number };
}

export default defineAim<Shape>(async (aim) => {
  const definition = await loadGame(aim, GAMES);
  const network = await openNetwork(aim, definition.layout, 'gse-ai');
  warmUp(aim.clock, rehearseInputPrediction(definition, network?.run));
  const predictor = new InputPredictor(definition, aim.params.players, network?.run);
  aim.on('GS', (state) => aim.send('GMStar', predictor.receiveState(state)));
  aim.on('CD', (data) => {
    const better = predictor.receiveControllerData(data);
    if (better) aim.send('GMStar', better);
  });
  return {
    stop: () => network?.close(),
    ...ownSnapshot(
      'gse-ai 1',
      () => predictor.snapshot(),
      (saved) => predictor.restore(saved),
    ),
  };
});
