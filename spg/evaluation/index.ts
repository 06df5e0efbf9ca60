// The evaluation's public functions. Each loads its code at the first call, so that an import does not load TensorFlow.js.
import type { EvaluateOptions } from './evaluate.js';
import type { PredictedColumns, PredictedRow, PredictOptions } from './predict.js';
import type { Evaluation } from './result.js';

export type * from './result.js';
// `Evidence` is the public name of this type, after the JSON key that holds it.
export type { SampleSize as Evidence } from './result.js';
export type { EvaluateOptions, PredictedColumns, PredictedRow, PredictOptions };

/** Yields a prediction for every row of a recording and every gap length, by match, player, tick and gap length. */
export async function* predictRecording(options: PredictOptions): AsyncGenerator<PredictedRow> {
  yield* (await import('./predict.js')).predictRecording(options);
}

/** Measures a model on a recording, beside the classic methods. */
export async function evaluateTwin(options: EvaluateOptions): Promise<Evaluation> {
  return (await import('./evaluate.js')).evaluateTwin(options);
}

/** Renders one HTML page that needs no network and no script. */
export async function renderReport(evaluation: Evaluation): Promise<string> {
  return (await import('./report/page.js')).renderEvaluationPage(evaluation);
}
