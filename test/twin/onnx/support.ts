// Builds tiny ONNX files.
import { join } from 'node:path';
import { create, toBinary } from '@bufbuild/protobuf';
import { AttributeProto_AttributeType, ModelProtoSchema, TensorProto_DataType } from 'onnx-buf';
import { folderWith } from '../../support/files.js';

const { FLOAT, INT64 } = TensorProto_DataType;

function valueInfo([name, declared]) {
  const { shape, elemType = FLOAT } = Array.isArray(declared) ? { shape: declared } : declared;
  const dim = shape?.map((size) => ({
    value:
      typeof size === 'string'
        ? { case: 'dimParam', value: size }
        : { case: 'dimValue', value: BigInt(size) },
  }));
  return { name, type: { value: { case: 'tensorType', value: { elemType, shape: dim && { dim } } } } };
}

/**
 * `inputs` and `outputs` give each tensor's shape, or its `shape` and `elemType`. `build` gets functions that add to
 * the graph, and returns the value of each output.
 */
export function onnxBytes({ inputs, outputs, build, metadata, initializers = [] }) {
  const node = [];
  const initializer = [...initializers];
  const constant = (fields) =>
    initializer[initializer.push({ name: `c${initializer.length}`, ...fields }) - 1].name;
  const ints = (...values) =>
    constant({ dataType: INT64, dims: [BigInt(values.length)], int64Data: values.map(BigInt) });
  const float = (value) => constant({ dataType: FLOAT, floatData: [value] });
  const op = (opType, input, attributes = {}) => {
    const attribute = Object.entries(attributes).map(([name, value]) => ({
      name,
      type: AttributeProto_AttributeType.INT,
      i: BigInt(value),
    }));
    return node[node.push({ opType, input, attribute, output: [`v${node.length}`] }) - 1].output[0];
  };
  /** [P, 1, to - from]: some cells of one row of a window. */
  const cells = (window, row, from, to) =>
    op('Slice', [window, ints(row, from), ints(row + 1, to), ints(1, 2)]);
  /** [P, G, 1] */
  const gaps = () => op('Unsqueeze', ['gaps', ints(2)]);
  const atEachGap = (value) => op('Add', [value, op('Mul', [gaps(), float(0)])]);
  for (const [name, value] of Object.entries(build({ op, ints, float, cells, gaps, atEachGap })))
    node.push({ opType: 'Identity', input: [value], output: [name] });
  const graph = {
    name: 'test',
    node,
    initializer,
    input: Object.entries(inputs).map(valueInfo),
    output: Object.entries(outputs).map(valueInfo),
  };
  const value = JSON.stringify({ format: 'aif-onnx', version: 1, ...metadata });
  const metadataProps = metadata ? [{ key: 'aif', value }] : [];
  const model = create(ModelProtoSchema, {
    irVersion: 8n,
    opsetImport: [{ version: 13n }],
    graph,
    metadataProps,
  });
  return toBinary(ModelProtoSchema, model);
}

export const onnxFile = (bytes) => join(folderWith({ 'mine.onnx': bytes }), 'mine.onnx');

/** A PE-AI that repeats a player's last step `gain` times a tick, with the gap as its radius. The axes must be adjacent. */
export function linearModel(layout, { P = 'P', G = 'G', R = 64, gain = 1, ...changes } = {}) {
  const names = [...Object.keys(layout.inputs), ...Object.keys(layout.state)];
  const x = 1 + names.indexOf('x');
  const axes = Object.values(layout.state).filter(({ kind }) => kind === 'position').length;
  return onnxBytes({
    inputs: { rows: [P, R, 1 + names.length], gaps: [P, G] },
    outputs: { position: [P, G, axes], radius: [P, G] },
    build: ({ op, float, cells, gaps }) => ({
      position: op('Mul', [op('Mul', [cells('rows', 1, x, x + axes), float(-gain)]), gaps()]),
      radius: 'gaps',
    }),
    ...changes,
  });
}
