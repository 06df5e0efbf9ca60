import type { Layout } from '../game/layout.generated.js';
import type { GSp, Scenes } from '../game/messages/wire.generated.js';
import { readTwin } from '../twin/export/read-twin.js';
import { OnnxFileError } from '../twin/export/signature.js';
import type { RowFormat } from '../twin/history/row-format.js';
import type { SamplePoint } from '../twin/history/track.js';
import { createPredictors } from '../twin/layers/create-predictors.js';
import { PortableTwin } from '../twin/portable-twin.js';
import type { SceneQuery } from '../twin/scenes.js';

/** A model that runs in this process. It keeps no history, so any number of matches can share it. */
export interface Twin {
  /** The hash of the model that was exported. */
  readonly version: string;
  /** The game's columns, as in recording.json. */
  readonly layout: Layout;
  /** This and the two methods are for `Predictor` and for threshold sending. */
  readonly format: RowFormat;
  scenes(samplePoints: SamplePoint[], query: SceneQuery): Scenes;
  predict(scenes: Scenes): GSp;
}

function explain(cause: unknown): unknown {
  if (cause instanceof OnnxFileError) return new Error(`the twin's file: ${cause.message}`, { cause });
  if (!['EvalError', 'CompileError'].includes((cause as Error).name)) return cause;
  return new Error(
    "the twin cannot compile its code here. It needs WebAssembly with SIMD, and 'unsafe-eval' in the script-src of any Content-Security-Policy. A worker can have a policy of its own.",
    { cause },
  );
}

/** Loads the contents of a file that `aif export` wrote. */
export function loadTwin(file: Uint8Array | ArrayBuffer): Twin {
  if (typeof file?.byteLength !== 'number')
    throw new TypeError(
      'loadTwin takes the bytes of a file. Read it with readFile, or with fetch and arrayBuffer.',
    );
  try {
    const { metadata, manifest, weights } = readTwin(ArrayBuffer.isView(file) ? file : new Uint8Array(file));
    const { layout } = manifest;
    const twin = new PortableTwin({ layout, measured: manifest }, createPredictors(manifest, weights));
    const { format, predict } = twin;
    return { version: metadata.model, layout, format, scenes: twin.scenes.bind(twin), predict };
  } catch (cause) {
    throw explain(cause);
  }
}
