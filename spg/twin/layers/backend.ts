import { createRequire } from 'node:module';
import * as tf from '@tensorflow/tfjs-core';
import { InputError, takeTurns } from '../../../aif/sdk/index.js';
import { speedUpWasmGradients } from './wasm-matmul.js';

export type BackendName = 'tfjs-node' | 'wasm';
export type BackendChoice = BackendName | 'auto';

export interface Backend {
  name: BackendName;
  /** Why `auto` did not get tfjs-node. */
  nativeProblem?: string;
}

const require = createRequire(import.meta.url);

async function activate(module: string, id: string): Promise<void> {
  // Keeps TensorFlow from printing notes on the processor and on kernels that are registered twice.
  process.env['TF_CPP_MIN_LOG_LEVEL'] ??= '2';
  tf.env().set('PROD', true);
  require(module);
  if (!(await tf.setBackend(id))) throw new Error(`the ${id} backend did not start`);
  // tfjs-node can load and still fail at its first operation, as it does on Node 23 and later.
  const [product] = tf.tidy(() => tf.matMul([[2]], [[3]]).dataSync());
  if (product !== 6) throw new Error(`the ${id} backend gives wrong results`);
}

function describeLoadError(error: unknown): string {
  const { code, message } = error as NodeJS.ErrnoException;
  return code === 'MODULE_NOT_FOUND' ? 'it is not installed' : message.split('\n')[0]!;
}

async function select(choice: BackendChoice): Promise<Backend> {
  let nativeProblem: string | undefined;
  if (choice !== 'wasm') {
    try {
      await activate(process.env['AIF_TFJS_NODE'] || '@tensorflow/tfjs-node', 'tensorflow');
      return { name: 'tfjs-node' };
    } catch (error) {
      nativeProblem = describeLoadError(error);
    }
    if (choice === 'tfjs-node')
      throw new InputError(`tfjs-node cannot be used: ${nativeProblem}. Use the wasm backend.`);
  }
  await activate('@tensorflow/tfjs-backend-wasm', 'wasm');
  speedUpWasmGradients();
  return { name: 'wasm', nativeProblem };
}

const inTurn = takeTurns();

/** Sets TensorFlow.js up for this process. `auto` takes tfjs-node where it loads and works, and wasm otherwise. */
export function selectBackend(choice: BackendChoice): Promise<Backend> {
  // AIMs that share a process take turns, because TensorFlow.js fails if a backend is set while another is starting.
  return inTurn(() => select(choice));
}
