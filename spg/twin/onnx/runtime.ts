// Runs an ONNX graph on onnxruntime-web. The package is optional, so its types are restated here, and it is loaded only
// when a file is to be run.
import { createRequire } from 'node:module';
import { InputError, takeTurns } from '../../../aif/sdk/index.js';

export interface Tensor {
  data: Float32Array;
  dims: readonly number[];
}

export type Tensors = Record<string, Tensor>;

export interface Session {
  run(inputs: Tensors, outputs: readonly string[]): Promise<Tensors>;
  close(): Promise<void>;
}

interface OnnxRuntime {
  env: { logLevel: string; wasm: { numThreads: number }; versions: { web: string } };
  Tensor: new (type: 'float32', data: Float32Array, dims: readonly number[]) => Tensor;
  InferenceSession: {
    create(
      bytes: Uint8Array,
      options: typeof QUIET,
    ): Promise<{
      run(inputs: Tensors, outputs: readonly string[], options: typeof QUIET): Promise<Tensors>;
      release(): Promise<void>;
    }>;
  };
}

export const HOW_TO_GET_ONNX_RUNTIME = 'Run "npm install onnxruntime-web" where aif is installed.';

/** Every error is also thrown, so the runtime need not print it. */
const QUIET = { logSeverityLevel: 4 };

/** The sessions of a process share one WebAssembly stack, which a call holds across its awaits. */
const inTurn = takeTurns();

/** Throws if the package is missing. Under Node it reads its WebAssembly from its own folder, and fetches nothing. */
export function loadRuntime(): OnnxRuntime {
  let runtime: OnnxRuntime;
  try {
    runtime = createRequire(import.meta.url)('onnxruntime-web') as OnnxRuntime;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'MODULE_NOT_FOUND') throw error;
    throw new InputError('onnxruntime-web is not installed', { cause: error });
  }
  runtime.env.wasm.numThreads = 1;
  runtime.env.logLevel = 'fatal';
  return runtime;
}

/** The runtime's message, without its error code and the places in its C++ source. */
export function describeRuntimeError(error: unknown): string {
  return (error instanceof Error ? error.message : String(error))
    .replace(/^.*?ERROR_MESSAGE: /s, '')
    .replace(/\S+\.(?:cc|h):\d+ [^(]*\((?:[^()]|\([^()]*\))*\)(?: const)?(?: \[[^\]]*\])? /g, '')
    .replace(/\s+/g, ' ')
    .replace(/[. ]+$/, '');
}

/** `file` is the name to show in an error. */
export async function openSession(file: string, bytes: Uint8Array): Promise<Session> {
  let runtime: OnnxRuntime;
  try {
    runtime = loadRuntime();
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    throw new InputError(`${file}: cannot be run, because ${error.message}. ${HOW_TO_GET_ONNX_RUNTIME}`);
  }
  const session = await inTurn(() => runtime.InferenceSession.create(bytes, QUIET)).catch(
    (error: unknown) => {
      throw new InputError(
        `${file}: onnxruntime-web ${runtime.env.versions.web} cannot load it: ${describeRuntimeError(error)}. ` +
          'Export it again with standard operators only, at an opset such as 17.',
        { cause: error },
      );
    },
  );
  return {
    run(inputs, outputs) {
      const feeds = Object.entries(inputs).map(
        ([name, { data, dims }]) => [name, new runtime.Tensor('float32', data, dims)] as const,
      );
      return inTurn(() => session.run(Object.fromEntries(feeds), outputs, QUIET));
    },
    close: () => inTurn(() => session.release()),
  };
}
