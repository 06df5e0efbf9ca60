import * as tf from '@tensorflow/tfjs-core';

let isInstalled = false;

/**
 * The wasm backend has a SIMD product only for matrices that are not transposed, and every gradient of a dense
 * layer is a transposed product. Transposing first makes training several times faster.
 */
export function speedUpWasmGradients(): void {
  if (isInstalled) return;
  isInstalled = true;
  const product = tf.getKernel(tf.BatchMatMul, 'wasm');
  const transpose = tf.getKernel(tf.Transpose, 'wasm');
  const kernelFunc: tf.KernelFunc = ({ inputs, attrs, backend }) => {
    const { a, b } = inputs as Record<'a' | 'b', tf.TensorInfo>;
    if (a.shape.length !== 2 || b.shape.length !== 2) return product.kernelFunc({ inputs, attrs, backend });
    const temporaries: tf.TensorInfo[] = [];
    const untransposed = (x: tf.TensorInfo, isTransposed: unknown): tf.TensorInfo => {
      if (!isTransposed) return x;
      temporaries.push(
        transpose.kernelFunc({ inputs: { x }, attrs: { perm: [1, 0] }, backend }) as tf.TensorInfo,
      );
      return temporaries.at(-1)!;
    };
    const operands = { a: untransposed(a, attrs?.['transposeA']), b: untransposed(b, attrs?.['transposeB']) };
    const result = product.kernelFunc({
      inputs: operands,
      attrs: { transposeA: false, transposeB: false },
      backend,
    });
    for (const { dataId } of temporaries) (backend as tf.KernelBackend).disposeData(dataId);
    return result;
  };
  tf.unregisterKernel(tf.BatchMatMul, 'wasm');
  tf.registerKernel({ ...product, kernelFunc });
}
