export { hermiteCorrection, type Motion } from './convergence.js';
export { deadReckon, type PositionUpdate } from './dead-reckoning.js';
export { InputBuffer, type SavedInputs } from './input-buffer.js';
export {
  LINK_PRESETS,
  type LinkModel,
  type LinkPreset,
  type NetworkTrace,
  presetLink,
  traceLink,
} from './link-model.js';
export { createRandom, noise, type Random } from './random.js';
