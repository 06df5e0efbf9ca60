import { type AimDefinition, defineAim } from '../../../aif/sdk/index.js';
import { columnSpecs } from '../../game/columns.js';
import type { Layout } from '../../game/layout.generated.js';
import type { Games } from '../../game/loader/open-game.js';
import type { GMStar, Scenes } from '../../game/messages/wire.generated.js';
import { type AiParams, openPredictor, withAnswer } from '../ai-aim.js';
import { findSeries } from '../scenes.js';
import { completeColumn } from '../second-gse/second-gse.js';

/**
 * GSE-AI reads scenes, and sends them on as GM* together with the inputs that it predicts. It predicts every input,
 * wanted or not, because PE-AI, BE-AI and RE-AI may depend on any of them. In an audit it says how surprising the
 * true input was, and sends that input on in place of its prediction.
 */
export function defineGseAi(
  games: Games,
): AimDefinition<{ inputs: { Scenes: Scenes }; outputs: { GMStar: GMStar }; params: AiParams }> {
  return defineAim(async (aim) => {
    const predict = await openPredictor(aim, 'gse-ai', games);
    aim.shareInputs();
    aim.on('Scenes', (scenes) => {
      const specs = columnSpecs(scenes.layout as Layout).filter(({ input }) => input);
      const request = { scenes: { ...scenes, wanted: specs.map(({ name }) => name) }, inputs: [] };
      return withAnswer(predict(request), (answer) => {
        const inputs = specs.map(
          (spec) => findSeries(scenes.observed, spec.name) ?? completeColumn(scenes, spec, answer),
        );
        aim.send('GMStar', { scenes, inputs, surprises: answer.surprises });
      });
    });
  });
}
