// Checks a file's tensors against the signature, and works out how to call it.
import { InputError, suggest } from '../../../aif/sdk/index.js';
import type { AiName } from '../../game/columns.js';
import type { Layout } from '../../game/layout.generated.js';
import { counted, listed } from '../../wording.js';
import type { InputName, OutputName } from '../export/signature.js';
import { findSeries } from '../scenes.js';
import { nearestRowsFor, WINDOW_ROWS } from '../timing.js';
import { type FileColumn, fileColumns } from './column-order.js';
import type { DeclaredTensor, OnnxFile } from './onnx-file.js';

/** Each tensor's dimensions, by the letters of the signature. */
const INPUTS = {
  rows: ['P', 'R', '1 + C'],
  nearest: ['P', 'S', '1 + C'],
  origin: ['P', 'A'],
  gaps: ['P', 'G'],
  inputs: ['P', 'G', 'I'],
} as const;
const OUTPUTS = { position: ['P', 'G', 'A'], radius: ['P', 'G'], columns: ['P', 'G', 'C'] } as const;
const DIMENSIONS = { ...INPUTS, ...OUTPUTS };

type TensorName = InputName | OutputName;
type Dimension = (typeof DIMENSIONS)[TensorName][number];
/** The size of each dimension. A dynamic one has none. */
export type Sizes = Partial<Record<Dimension, number>>;

/** How to call one file as one AI AIM, in one game. */
export interface CallPlan {
  inputs: InputName[];
  /** Those of the file's outputs that the AIM has a use for. */
  outputs: OutputName[];
  sizes: Sizes & Record<'R' | 'S', number>;
  columns: FileColumn[];
  /** The position columns. */
  axes: FileColumn[];
  centre: number[];
  /** The AIM's columns that are read from the output `columns`. Positions are, unless the file has `position`. */
  predicted: FileColumn[];
  warnings: string[];
}

export function shapeOf(name: TensorName, sizes: Sizes): (number | Dimension)[] {
  return DIMENSIONS[name].map((dimension) => sizes[dimension] ?? dimension);
}

export function formatShape(shape: readonly (number | string)[]): string {
  return `[${shape.join(', ')}]`;
}

function fixedSize({ name, shape }: DeclaredTensor, dimension: Dimension): number | undefined {
  const dimensions: readonly Dimension[] = DIMENSIONS[name as TensorName];
  const size = shape?.length === dimensions.length ? shape[dimensions.indexOf(dimension)] : undefined;
  return typeof size === 'number' && size > 0 ? size : undefined;
}

/** P, G, R and S, where the file fixes them. */
function sizesOfFile({ inputs, metadata }: OnnxFile): CallPlan['sizes'] {
  const fixed = (dimension: Dimension): number | undefined =>
    inputs.map((input) => fixedSize(input, dimension)).find((size) => size !== undefined);
  // Only metadata can ask for a longer window than usual, as that of a model from an earlier release does.
  const rows = (dimension: Dimension, usual: number, declared = usual): number =>
    Math.min(fixed(dimension) ?? declared, Math.max(usual, declared));
  const takesGaps = inputs.some(({ name }) => name === 'gaps' || name === 'inputs');
  return {
    P: fixed('P'),
    G: takesGaps ? fixed('G') : 1,
    R: rows('R', WINDOW_ROWS, metadata?.windowRows),
    S: rows('S', nearestRowsFor(WINDOW_ROWS), metadata?.nearestRows),
  };
}

function explain(dimension: Dimension, sizes: Sizes, columns: FileColumn[]): string {
  const namesOf = (some: FileColumn[]): string => some.map(({ name }) => name).join(', ');
  switch (dimension) {
    case 'P':
      return 'Every tensor must have the same number of players.';
    case 'G':
      return 'Every tensor must have the same number of gaps, which is 1 in a file that does not take "gaps".';
    case 'R':
    case 'S':
      return `The window holds at most ${counted(sizes[dimension]!, 'row')}.`;
    case '1 + C':
      return `A row holds its age, and then ${namesOf(columns)}.`;
    case 'C':
      return `The columns are ${namesOf(columns)}.`;
    case 'A':
      return `The position columns are ${namesOf(columns.filter(({ kind }) => kind === 'position')) || 'none'}.`;
    case 'I':
      return `The game's inputs are ${namesOf(columns.filter(({ input }) => input)) || 'none'}.`;
  }
}

function checkTensor(file: string, tensor: DeclaredTensor, sizes: Sizes, columns: FileColumn[]): void {
  const { type, shape } = tensor;
  const name = tensor.name as TensorName;
  const title = `${file}: the ${name in INPUTS ? 'input' : 'output'} "${name}"`;
  if (type !== 'float32')
    throw new InputError(`${title} is ${type}, where float32 is expected. Cast it in the graph.`);
  if (!shape) return;
  const expected = shapeOf(name, sizes);
  const wrongAt = expected.findIndex(
    (size, at) => typeof size === 'number' && typeof shape[at] === 'number' && shape[at] !== size,
  );
  if (shape.length === expected.length && wrongAt < 0) return;
  const reason =
    shape.length === expected.length
      ? explain(DIMENSIONS[name][wrongAt]!, sizes, columns)
      : `In the signature it is ${formatShape(DIMENSIONS[name])}, for P players and G gaps.`;
  throw new InputError(
    `${title} has the shape ${formatShape(shape)}, where ${formatShape(expected)} is expected. ${reason}`,
  );
}

function checkInputNames({ name: file, inputs }: OnnxFile, aim: AiName): void {
  const offered = Object.keys(INPUTS).filter((name) => name !== 'inputs' || aim !== 'gse-ai');
  const unknown = inputs.find(({ name }) => !offered.includes(name));
  if (!unknown) return;
  throw new InputError(
    `${file}: has the input "${unknown.name}", which ${aim.toUpperCase()} is not given. Name each input one of ${offered.join(', ')}.`,
  );
}

function outputsOf(aim: AiName): OutputName[] {
  return aim === 'pe-ai' ? ['position', 'radius', 'columns'] : ['columns'];
}

function usableOutputs({ name: file, outputs }: OnnxFile, aim: AiName): DeclaredTensor[] {
  const usable = outputsOf(aim).flatMap((name) => findSeries(outputs, name) ?? []);
  if (usable.length > 0) return usable;
  const found = listed(outputs.map(({ name }) => `"${name}"`)) || 'none';
  throw new InputError(
    `${file}: has no output that ${aim.toUpperCase()} can use. It has ${found}, where ${outputsOf(aim)
      .map((name) => `"${name}"`)
      .join(' or ')} is expected.`,
  );
}

/** Checks all that does not depend on the game. */
export function checkTensors(file: OnnxFile, aim: AiName): void {
  checkInputNames(file, aim);
  for (const tensor of [...file.inputs, ...usableOutputs(file, aim)])
    checkTensor(file.name, tensor, sizesOfFile(file), []);
}

/** Throws an `InputError` that names the first tensor which does not fit. */
export function planCalls(file: OnnxFile, aim: AiName, layout: Layout): CallPlan {
  checkInputNames(file, aim);
  const usable = usableOutputs(file, aim);
  const columns = fileColumns(file, layout);
  const axes = columns.filter(({ kind }) => kind === 'position');
  const sizes = {
    ...sizesOfFile(file),
    A: axes.length,
    C: columns.length,
    '1 + C': 1 + columns.length,
    I: columns.filter(({ input }) => input).length,
  };
  for (const tensor of [...file.inputs, ...usable]) checkTensor(file.name, tensor, sizes, columns);

  const outputs = usable.map(({ name }) => name as OutputName);
  const own = outputs.includes('columns') ? columns.filter(({ owner }) => owner === aim) : [];
  const unlisted = own.filter(({ kind, categories }) => kind === 'category' && !categories);
  const warnings = file.outputs
    .filter(({ name }) => !Object.hasOwn(OUTPUTS, name))
    .map(({ name }) => `${file.name}: the output "${name}" is not used. ${suggest(name, outputsOf(aim))}`);
  if (unlisted.length > 0) {
    const problem = `${file.name}: cannot predict ${listed(unlisted.map(({ name }) => name))}, because it lists no categories. List them in its metadata.`;
    if (unlisted.length === own.length && outputs.length === 1) throw new InputError(problem);
    warnings.push(problem);
  }
  return {
    inputs: file.inputs.map(({ name }) => name as InputName),
    outputs,
    sizes,
    columns,
    axes,
    centre: axes.map((_, axis) => file.metadata?.centre?.[axis] ?? 0),
    predicted: own.filter(
      (column) => !unlisted.includes(column) && !(column.kind === 'position' && outputs.includes('position')),
    ),
    warnings,
  };
}
