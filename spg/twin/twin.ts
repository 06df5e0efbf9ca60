import type { Resource } from '../../aif/sdk/index.js';
import { AI_NAMES } from '../game/columns.js';
import type { Layout } from '../game/layout.generated.js';
import type { BackendChoice } from './layers/backend.js';
import { openTwinModel } from './model-files/model.js';
import { PortableTwin } from './portable-twin.js';

export { type Predict, SceneWriter } from './portable-twin.js';

/** The twin in this process, which can be opened from a model folder. */
export class InlineTwin extends PortableTwin {
  static async open(
    folder: Resource,
    layout: Layout | undefined,
    backend: BackendChoice = 'wasm',
  ): Promise<InlineTwin> {
    const model = await openTwinModel(folder, { layout });
    return new InlineTwin(model, await model.load(AI_NAMES, backend));
  }
}
