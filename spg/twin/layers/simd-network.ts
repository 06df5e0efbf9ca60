// A network's forward pass on the kernel in dense.wat. It needs no TensorFlow.js, so it also runs in a game's client.
import type { FeatureBatch } from '../features/extractor.js';
import type { ForwardPass } from './ai-networks.js';
import { DENSE_WASM_BASE64 } from './dense.generated.js';
import { NetworkInputs } from './network-inputs.js';
import { type NetworkShape, weightOffsets } from './network-shape.js';

/** The part of the WebAssembly API that is used here. TypeScript declares it only along with the DOM. */
declare const WebAssembly: {
  Module: new (bytes: Uint8Array) => object;
  Memory: new (pages: { initial: number; maximum: number }) => { buffer: ArrayBuffer };
  Instance: new (module: object, imports: object) => { exports: { dense: Dense } };
};

/** Addresses are in bytes. dense.wat describes the parameters. */
type Dense = (
  values: number,
  rows: number,
  rowBytes: number,
  inputs: number,
  floor: number,
  weights: number,
  blocks: number,
  scratch: number,
) => void;

const BLOCK_OUTPUTS = 32;
/** Rows go through the layers this many at a time, so the memory has a fixed size. */
const ROWS_PER_PASS = 64;
const FLOAT_BYTES = 4;
const PAGE_BYTES = 65_536;

let kernel: object | undefined;

function blockCount(outputs: number): number {
  return Math.ceil(outputs / BLOCK_OUTPUTS);
}

/** The memory holds the rows of one pass, then each layer's weights, and then the kernel's scratch space. */
export class SimdNetwork implements ForwardPass {
  private readonly inputs: NetworkInputs;
  private readonly dense: Dense;
  private readonly memory: Float32Array;
  /** The floats between one row and the next. A row holds each layer's values in turn. */
  private readonly stride: number;
  private readonly layers: { start: number; inputs: number; blocks: number }[];
  private readonly scratchStart: number;

  constructor(
    private readonly shape: NetworkShape,
    weights: Float32Array,
  ) {
    const { layers } = weightOffsets(shape);
    this.inputs = new NetworkInputs(shape, weights);
    this.stride = BLOCK_OUTPUTS * blockCount(Math.max(...shape.widths));
    let end = ROWS_PER_PASS * this.stride;
    this.layers = layers.map(({ inputs, outputs }) => {
      const start = end;
      end += blockCount(outputs) * BLOCK_OUTPUTS * (1 + inputs);
      return { start, inputs, blocks: blockCount(outputs) };
    });
    this.scratchStart = end;
    const scratchFloats = 2 * (ROWS_PER_PASS + 1) * (this.stride + 1);
    const pages = Math.ceil((FLOAT_BYTES * (end + scratchFloats)) / PAGE_BYTES);
    const memory = new WebAssembly.Memory({ initial: pages, maximum: pages });
    kernel ??= new WebAssembly.Module(Uint8Array.from(atob(DENSE_WASM_BASE64), (byte) => byte.charCodeAt(0)));
    this.dense = new WebAssembly.Instance(kernel, { layer: { memory } }).exports.dense;
    this.memory = new Float32Array(memory.buffer);

    layers.forEach(({ kernel: matrix, bias, inputs, outputs }, layer) => {
      let to = this.layers[layer]!.start;
      for (let first = 0; first < outputs; first += BLOCK_OUTPUTS) {
        const count = Math.min(BLOCK_OUTPUTS, outputs - first);
        for (let input = -1; input < inputs; input++, to += BLOCK_OUTPUTS) {
          const from = (input < 0 ? bias : matrix + input * outputs) + first;
          this.memory.set(weights.subarray(from, from + count), to);
        }
      }
    });
  }

  run(batch: FeatureBatch, gaps: ArrayLike<number> = []): Float32Array {
    const { memory, stride } = this;
    const width = this.shape.widths.at(-1)!;
    const rowCount = this.inputs.rowCount(batch, gaps);
    const outputs = new Float32Array(rowCount * width);
    for (let first = 0; first < rowCount; first += ROWS_PER_PASS) {
      const rows = Math.min(ROWS_PER_PASS, rowCount - first);
      this.inputs.write(batch, gaps, [first, first + rows], memory, stride);
      this.runLayers(rows);
      for (let row = 0; row < rows; row++)
        outputs.set(memory.subarray(row * stride, row * stride + width), (first + row) * width);
    }
    return outputs;
  }

  private runLayers(rows: number): void {
    const rowBytes = FLOAT_BYTES * this.stride;
    const scratch = FLOAT_BYTES * this.scratchStart;
    this.layers.forEach(({ start, inputs, blocks }, layer) => {
      const floor = layer === 0 ? -Infinity : 0;
      this.dense(0, rows, rowBytes, inputs, floor, FLOAT_BYTES * start, blocks, scratch);
    });
  }
}
