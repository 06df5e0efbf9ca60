import { InputError } from '../../../aif/sdk/index.js';
import { type ColumnSpec, columnSpecs } from '../../game/columns.js';
import type { Layout } from '../../game/layout.generated.js';
import { describeGame, layoutDifference } from '../../game/layout.js';
import { findSeries } from '../scenes.js';
import type { OnnxFile } from './onnx-file.js';

/** A column of the game, whose `at` is its index in a file's tensors. */
export interface FileColumn extends ColumnSpec {
  /** What each index stands for. A category column that has no list is neither read nor predicted. */
  categories: string[] | undefined;
}

/** The game's columns in the order of the file's metadata, or else of the layout. Refuses a file for another game. */
export function fileColumns({ name: file, metadata }: OnnxFile, layout: Layout): FileColumn[] {
  const specs = columnSpecs(layout);
  if (!metadata) return specs.map((spec) => ({ ...spec, categories: undefined }));
  const difference = metadata.layout && layoutDifference(metadata.layout, layout);
  if (difference !== undefined) {
    throw new InputError(
      `${file}: was made for ${describeGame(metadata.layout!)}, and does not fit ${describeGame(layout)}: ${difference}. Use a file that was trained on this game.`,
    );
  }
  const names = metadata.columns.map(({ name }) => name);
  if (names.length !== specs.length || !specs.every(({ name }) => names.includes(name))) {
    throw new InputError(
      `${file}: its metadata has the columns ${names.join(', ')}. List each of these once, in any order: ${specs.map(({ name }) => name).join(', ')}.`,
    );
  }
  const axisCount = specs.filter(({ kind }) => kind === 'position').length;
  if (metadata.centre && metadata.centre.length !== axisCount)
    throw new InputError(
      `${file}: the "centre" in its metadata must have a number for each of the ${axisCount} position columns.`,
    );
  return metadata.columns.map(({ name, categories }, at) => ({
    ...findSeries(specs, name)!,
    at,
    categories,
  }));
}
