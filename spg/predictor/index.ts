// The entry points `aif-runtime/predictor` and `aif-client/predictor`. They run in Node.js and in a browser.
export type { Layout } from '../game/layout.generated.js';
export type { RowValues } from '../game/row-reader.js';
export * from '../twin/sending/index.js';
export { loadTwin, type Twin } from './load-twin.js';
export { type PlayerEstimate, type PredictionOptions, Predictor } from './predictor.js';
