export { ClientPrediction, type Step } from './client-prediction.js';
export { ClockSync } from './clock-sync.js';
export {
  type Convergence,
  Converger,
  type ConvergerOptions,
  hermiteCorrection,
  lineCorrection,
  type Motion,
} from './convergence.js';
export {
  deadReckon,
  extrapolate,
  HISTORY_UPDATES,
  type Order,
  type PositionUpdate,
  type Reckoning,
  reckoningOf,
} from './dead-reckoning.js';
export { InputBuffer, type SavedInputs } from './input-buffer.js';
export { JitterBuffer, type JitterOptions, type Playout } from './jitter-buffer.js';
export { rewind, type RewindLimits, type Sighting, trustedLag } from './lag-compensation.js';
export {
  LINK_PRESETS,
  type LinkModel,
  type LinkPreset,
  type NetworkTrace,
  presetLink,
  traceLink,
} from './link-model.js';
export { LocalLag, type TimedAction } from './local-lag.js';
export { createRandom, noise, type Random } from './random.js';
export { type SenderOptions, ThresholdSender } from './threshold-sender.js';
