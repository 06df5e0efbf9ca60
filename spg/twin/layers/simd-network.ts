// A network's forward pass on the kernel in dense.wat. It needs no TensorFlow.js, so it also runs in a game's client.
import type { FeatureBatch } from '../features/extractor.js';
import { BAG_COUNT } from '../features/tokens.js';
import type { ForwardPass } from './ai-networks.js';
import { DENSE_WASM_BASE64 } from './dense.generated.js';
import { inputRowCount, NetworkInputs, writeGap } from './network-inputs.js';
import { GAP_INPUTS, type NetworkShape, weightOffsets } from './network-shape.js';

/** The part of the WebAssembly API that is used here. TypeScript declares it only along with the DOM. */
declare const WebAssembly: {
  Module: new (bytes: Uint8Array) => object;
  Memory: new (pages: { initial: number; maximum: number }) => { buffer: ArrayBuffer };
  Instance: new (module: object, imports: object) => { exports: Kernel };
};

/** Addresses are in bytes. dense.wat describes the parameters. */
interface Kernel {
  addVector: (to: number, from: number, bytes: number) => void;
  dense: (
    values: number,
    rows: number,
    rowBytes: number,
    origin: number,
    inputs: number,
    floor: number,
    weights: number,
    blocks: number,
    scratch: number,
  ) => void;
}

const BLOCK_OUTPUTS = 32;
/** Rows go through the layers this many at a time, so the memory has a fixed size. */
const ROWS_PER_PASS = 64;
const FLOAT_BYTES = 4;
const PAGE_BYTES = 65_536;

let compiled: object | undefined;

function startKernel(floats: number): Kernel & { memory: Float32Array } {
  compiled ??= new WebAssembly.Module(Uint8Array.from(atob(DENSE_WASM_BASE64), (byte) => byte.charCodeAt(0)));
  const pages = Math.ceil((FLOAT_BYTES * floats) / PAGE_BYTES);
  const memory = new WebAssembly.Memory({ initial: pages, maximum: pages });
  const { addVector, dense } = new WebAssembly.Instance(compiled, { layer: { memory } }).exports;
  return { addVector, dense, memory: new Float32Array(memory.buffer) };
}

function blockCount(outputs: number): number {
  return Math.ceil(outputs / BLOCK_OUTPUTS);
}

/** A layer's weights in the kernel's order. Its biases are raised by what the inputs `origin` would add. */
function packLayer(
  weights: Float32Array,
  { kernel, bias, inputs, outputs }: ReturnType<typeof weightOffsets>['layers'][number],
  origin: Float32Array,
): Float32Array {
  const packed = new Float32Array(blockCount(outputs) * BLOCK_OUTPUTS * (1 + inputs));
  for (let output = 0; output < outputs; output++) {
    const first =
      Math.floor(output / BLOCK_OUTPUTS) * BLOCK_OUTPUTS * (1 + inputs) + (output % BLOCK_OUTPUTS);
    let sum = weights[bias + output]!;
    for (let input = 0; input < inputs; input++) {
      const weight = weights[kernel + input * outputs + output]!;
      packed[first + (1 + input) * BLOCK_OUTPUTS] = weight;
      sum += origin[input]! * weight;
    }
    packed[first] = sum;
  }
  return packed;
}

export class SimdNetwork implements ForwardPass {
  private readonly inputs: NetworkInputs;
  private readonly dense: Kernel['dense'];
  /** It starts with the rows of one pass. A row holds each layer's values in turn. */
  private readonly memory: Float32Array;
  /** The floats from one row to the next. */
  private readonly stride: number;
  private readonly layers: { origin: number; inputs: number; weights: number; blocks: number }[];
  private readonly scratch: number;
  private readonly gapInputs = new Float32Array(GAP_INPUTS);

  /**
   * The numeric features are measured from `usualNumbers`, and the first biases make up for that. A feature that has
   * its usual value is then zero, and costs nothing.
   */
  constructor(
    private readonly shape: NetworkShape,
    weights: Float32Array,
    usualNumbers: Float64Array,
  ) {
    const { layers, embeddingsOffset } = weightOffsets(shape);
    const stride = BLOCK_OUTPUTS * blockCount(Math.max(...shape.widths));
    const contents: [values: Float32Array, start: number][] = [];
    let end = ROWS_PER_PASS * stride;
    /** Returns the address that the values will have. */
    const place = (values: Float32Array): number => {
      const start = end;
      contents.push([values, start]);
      end += BLOCK_OUTPUTS * blockCount(values.length);
      return FLOAT_BYTES * start;
    };
    this.layers = layers.map((layer, at) => {
      const origin = new Float32Array(stride);
      if (at === 0) origin.set(usualNumbers, BAG_COUNT * shape.vectorSize);
      const packed = place(packLayer(weights, layer, origin));
      return {
        origin: place(origin),
        inputs: layer.inputs,
        weights: packed,
        blocks: blockCount(layer.outputs),
      };
    });
    const embeddings = place(weights.subarray(embeddingsOffset));
    const scratchFloats = 2 * (ROWS_PER_PASS + 1) * (stride + 1);
    const { addVector, dense, memory } = startKernel(end + scratchFloats);
    for (const [values, start] of contents.splice(0)) memory.set(values, start);

    const vectorBytes = FLOAT_BYTES * shape.vectorSize;
    this.inputs = new NetworkInputs(shape, memory, stride, (to, from) =>
      addVector(FLOAT_BYTES * to, embeddings + FLOAT_BYTES * from, vectorBytes),
    );
    this.dense = dense;
    this.memory = memory;
    this.stride = stride;
    this.scratch = FLOAT_BYTES * end;
  }

  run(batch: FeatureBatch, gaps: ArrayLike<number> = []): Float32Array {
    const { memory, stride } = this;
    const width = this.shape.widths.at(-1)!;
    const rowCount = inputRowCount(this.shape, batch, gaps);
    const outputs = new Float32Array(rowCount * width);
    for (let first = 0; first < rowCount; first += ROWS_PER_PASS) {
      const rows = Math.min(ROWS_PER_PASS, rowCount - first);
      if (rowCount > batch.rows) this.runFirstLayerByScene(batch, gaps, first, rows);
      else {
        this.inputs.write(batch, gaps, first, first + rows);
        this.runLayer(0, rows);
      }
      for (let layer = 1; layer < this.layers.length; layer++) this.runLayer(layer, rows);
      for (let row = 0; row < rows; row++)
        outputs.set(memory.subarray(row * stride, row * stride + width), (first + row) * width);
    }
    return outputs;
  }

  private runLayer(layer: number, rows: number): void {
    const { origin, inputs, weights, blocks } = this.layers[layer]!;
    const rowBytes = FLOAT_BYTES * this.stride;
    const floor = layer === 0 ? -Infinity : 0;
    this.dense(0, rows, rowBytes, origin, inputs, floor, weights, blocks, this.scratch);
  }

  /**
   * A scene's rows differ only in the gap, whose inputs come last. So the first layer sums the others once for each
   * scene, and the gap's terms are added to that. The order of the sum, and so every bit of it, is the kernel's.
   */
  private runFirstLayerByScene(
    batch: FeatureBatch,
    gaps: ArrayLike<number>,
    first: number,
    rows: number,
  ): void {
    const { memory, stride } = this;
    const gapsPerScene = gaps.length / batch.rows;
    const firstScene = Math.floor(first / gapsPerScene);
    const scenes = Math.floor((first + rows - 1) / gapsPerScene) + 1 - firstScene;
    for (let at = 0; at < scenes; at++) {
      this.inputs.writeScene(batch, firstScene + at, at * stride);
      const end = at * stride + this.layers[0]!.inputs;
      memory.fill(0, end - GAP_INPUTS, end);
    }
    this.runLayer(0, scenes);
    // The last row goes first, since the scenes' sums lie in the first rows.
    for (let row = rows - 1; row >= 0; row--) {
      const scene = Math.floor((first + row) / gapsPerScene) - firstScene;
      this.addGap(gaps[first + row]!, scene * stride, row * stride);
    }
  }

  /** Writes the first layer's outputs at `to`, from its sums without a gap at `from`. */
  private addGap(gap: number, from: number, to: number): void {
    const { memory, gapInputs } = this;
    const { inputs, weights, blocks } = this.layers[0]!;
    writeGap(gap / this.shape.longestGap!, gapInputs, 0);
    for (let input = 0; input < GAP_INPUTS; input++) {
      const value = gapInputs[input]!;
      const source = input === 0 ? from : to;
      for (let block = 0; block < blocks; block++) {
        const weight =
          ((weights / FLOAT_BYTES) | 0) + BLOCK_OUTPUTS * ((block + 1) * (1 + inputs) - GAP_INPUTS + input);
        for (let at = 0, output = block * BLOCK_OUTPUTS; at < BLOCK_OUTPUTS; at++, output++)
          memory[to + output] = memory[source + output]! + Math.fround(value * memory[weight + at]!);
      }
    }
  }
}
