// Every part of this library uses bounded memory, and ignores times and positions that are not finite. If it
// is called about ten times a second or more, it recovers within a second from a stall or a jump of either
// clock. A jump that is smaller than the link's jitter takes longer, because it looks like jitter.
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
