// Finds the vectors, quaternions and transforms in a sample, and derives a numeric column for each of their parts.
import { columnKey } from '../../game/column-names.js';
import type { MappedColumn } from '../../game/layout.generated.js';
import { isTransform, matrixCell } from '../mapping/transform.js';
import { labelsOf } from '../mapping/vector-cell.js';
import type { FileSample, SampledColumn } from './sample.js';
import { looksLike } from './vocabulary.js';

const AXES = ['x', 'y', 'z', 'w'];
const ANGLES = ['yaw', 'pitch', 'roll'] as const;
/** Unreal writes a rotation as "P=0 Y=90 R=0". */
const ROTATOR = new Map([
  ['p', 'pitch'],
  ['y', 'yaw'],
  ['r', 'roll'],
]);
const MAX_PARTS = 16;
/** Unity prints one decimal, which leaves a quaternion this far from unit length. */
const UNIT_TOLERANCE = 0.1;
const NEARLY_ALL = 0.95;
/** The conventions are tried from the commonest on, and a later one must fit this much better. */
const MIN_BETTER_FIT = 1.01;
const QUATERNION_PART = /^(.*?)[\s._-]*([xyzw]|[0-3])$/i;

type DerivedColumnList = [name: string, column: MappedColumn][];

function haveUnitLength(rows: (number[] | undefined)[]): boolean {
  const lengths = rows.map((parts) => Math.hypot(...(parts ?? [NaN]))).filter((length) => length > 0);
  return (
    lengths.filter((length) => Math.abs(length - 1) < UNIT_TOLERANCE).length > lengths.length * NEARLY_ALL
  );
}

/** Guesses a quaternion's order and up axis. Players turn mostly about that axis, so it and w are the largest parts. */
function guessConvention(
  rows: (number[] | undefined)[],
  known?: MappedColumn['order'],
): Pick<MappedColumn, 'order' | 'up'> {
  const weight = (part: number): number =>
    rows.reduce((sum, parts) => sum + (Number.isFinite(parts?.[part]) ? parts![part]! ** 2 : 0), 0);
  const conventions = (known ? [known] : (['xyzw', 'wxyz'] as const)).flatMap((order) =>
    (['y', 'z'] as const).map((up) => ({
      order,
      up,
      fit: weight(order.indexOf('w')) + weight(order.indexOf(up)),
    })),
  );
  const { order, up } = conventions.reduce((best, next) =>
    next.fit > best.fit * MIN_BETTER_FIT ? next : best,
  );
  return { ...(order === 'xyzw' ? {} : { order }), up };
}

function anglesOf(
  stem: string,
  from: MappedColumn['from'],
  convention: Pick<MappedColumn, 'order' | 'up'>,
): DerivedColumnList {
  return ANGLES.map((angle) => [`${stem || 'rotation'}_${angle}`, { from, angle, ...convention }]);
}

/** The up axis of a transform is the one that its rotation changes least. */
function fromTransforms(stem: string, from: string, transforms: number[][]): DerivedColumnList {
  const upright = (axis: number): number =>
    transforms.reduce((sum, parts) => sum + matrixCell(parts, axis, axis), 0);
  const position: DerivedColumnList = ['x', 'y', 'z'].map((axis, part) => [
    `${stem}_${axis}`,
    { from, part },
  ]);
  return [...position, ...anglesOf(stem, from, { up: upright(2) > upright(1) ? 'z' : 'y' })];
}

/** The columns to derive from one whose cells each hold a whole vector, quaternion or transform. */
function fromCells(column: SampledColumn): DerivedColumnList {
  const { name } = column;
  const vectors = column.vectors() ?? [];
  const first = vectors.findIndex((parts) => parts !== undefined);
  const size = vectors[first]?.length ?? 0;
  const isOneSize = vectors.every((parts) => parts === undefined || parts.length >= size);
  if (size === 0 || size > MAX_PARTS || !isOneSize) return [];
  const labels = labelsOf(column.cells[first]!);
  const stem = name.replace(/\s*(\(.*\)|\[.*\])$/, '');
  const filled = vectors.filter((parts) => parts !== undefined);
  const transforms = filled.filter(isTransform);
  if (transforms.length > filled.length * NEARLY_ALL) return fromTransforms(stem, name, transforms);
  if (size === AXES.length && !looksLike(name, 'control') && haveUnitLength(vectors)) {
    const order = (['xyzw', 'wxyz'] as const).find(
      (known) => known === labels.join('') || name.toLowerCase().includes(known),
    );
    return anglesOf(stem, name, guessConvention(vectors, order));
  }
  return Array.from({ length: size }, (_, part) => {
    const label = labels.includes('p') ? (ROTATOR.get(labels[part]!) ?? labels[part]) : labels[part];
    return [`${stem}_${label ?? (size > AXES.length ? part : AXES[part])}`, { from: name, part }];
  });
}

/** The angles to derive from quaternions that are logged in four columns, such as qx, qy, qz, qw, or q0 to q3. */
function fromColumns(columns: SampledColumn[]): DerivedColumnList {
  const stems = new Map<string, Map<string, SampledColumn>>();
  for (const column of columns) {
    const [, stem, part] = QUATERNION_PART.exec(column.name) ?? [];
    if (stem === undefined) continue;
    if (!stems.has(stem)) stems.set(stem, new Map());
    stems.get(stem)!.set(part!.toLowerCase(), column);
  }
  return [...stems].flatMap(([stem, parts]) => {
    const isNumbered = parts.has('0') && /^q|quat|rot|orient/i.test(stem);
    const four = (isNumbered ? ['0', '1', '2', '3'] : AXES).flatMap((part) => parts.get(part) ?? []);
    if (four.length < AXES.length) return [];
    const rows = four[0]!.values.map((_, row) => four.map(({ values }) => values[row]!));
    if (!haveUnitLength(rows)) return [];
    return anglesOf(
      stem,
      four.map(({ name }) => name),
      guessConvention(rows, isNumbered ? undefined : 'xyzw'),
    );
  });
}

/** Derives a column for each part of a vector and each angle of a quaternion, under names that the files do not use. */
export function findVectors({ columns }: FileSample, keys: SampledColumn[]): Record<string, MappedColumn> {
  const others = columns.filter((column) => !keys.includes(column));
  const taken = new Set(columns.map(({ name }) => columnKey(name)));
  const derived: DerivedColumnList = [];
  for (const [preferred, column] of [...others.flatMap(fromCells), ...fromColumns(others)]) {
    let name = preferred;
    while (taken.has(columnKey(name))) name += '_';
    taken.add(columnKey(name));
    derived.push([name, column]);
  }
  return Object.fromEntries(derived);
}
