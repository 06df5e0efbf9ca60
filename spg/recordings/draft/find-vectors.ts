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
const QUATERNION_PART = /^(.*?)[\s._-]*([xyzw]|[0-3])$/i;

type Derived = [name: string, column: MappedColumn][];

function isUnit(rows: (number[] | undefined)[]): boolean {
  const lengths = rows.map((parts) => Math.hypot(...(parts ?? [NaN]))).filter((length) => length > 0);
  return lengths.filter((length) => Math.abs(length - 1) < UNIT_TOLERANCE).length > lengths.length * 0.95;
}

/** Players turn mostly about the up axis, which leaves w and that axis as the largest parts. */
function conventionOf(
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
  const { order, up } = conventions.reduce((best, next) => (next.fit > best.fit * 1.01 ? next : best));
  return { ...(order === 'xyzw' ? {} : { order }), up };
}

function anglesOf(
  stem: string,
  from: MappedColumn['from'],
  convention: Pick<MappedColumn, 'order' | 'up'>,
): Derived {
  return ANGLES.map((angle) => [`${stem || 'rotation'}_${angle}`, { from, angle, ...convention }]);
}

function fromTransforms(stem: string, from: string, transforms: number[][]): Derived {
  const upright = (axis: number): number =>
    transforms.reduce((sum, parts) => sum + matrixCell(parts, axis, axis), 0);
  const position: Derived = ['x', 'y', 'z'].map((axis, part) => [`${stem}_${axis}`, { from, part }]);
  return [...position, ...anglesOf(stem, from, { up: upright(2) > upright(1) ? 'z' : 'y' })];
}

function fromCells(column: SampledColumn): Derived {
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
  if (transforms.length > filled.length * 0.95) return fromTransforms(stem, name, transforms);
  if (size === AXES.length && !looksLike(name, 'control') && isUnit(vectors)) {
    const order = (['xyzw', 'wxyz'] as const).find(
      (known) => known === labels.join('') || name.toLowerCase().includes(known),
    );
    return anglesOf(stem, name, conventionOf(vectors, order));
  }
  return Array.from({ length: size }, (_, part) => {
    const label = labels.includes('p') ? (ROTATOR.get(labels[part]!) ?? labels[part]) : labels[part];
    return [`${stem}_${label ?? (size > AXES.length ? part : AXES[part])}`, { from: name, part }];
  });
}

/** Quaternions in four columns, such as qx, qy, qz, qw, or q0 to q3. */
function fromColumns(columns: SampledColumn[]): Derived {
  const stems = new Map<string, Map<string, SampledColumn>>();
  for (const column of columns) {
    const [, stem, part] = QUATERNION_PART.exec(column.name) ?? [];
    if (stem !== undefined)
      stems.set(stem, (stems.get(stem) ?? new Map<string, SampledColumn>()).set(part!.toLowerCase(), column));
  }
  return [...stems].flatMap(([stem, parts]) => {
    const isNumbered = parts.has('0') && /^q|quat|rot|orient/i.test(stem);
    const four = (isNumbered ? ['0', '1', '2', '3'] : AXES).flatMap((part) => parts.get(part) ?? []);
    if (four.length < AXES.length) return [];
    const rows = four[0]!.values.map((_, row) => four.map(({ values }) => values[row]!));
    if (!isUnit(rows)) return [];
    return anglesOf(
      stem,
      four.map(({ name }) => name),
      conventionOf(rows, isNumbered ? undefined : 'xyzw'),
    );
  });
}

/** A column for each part of a vector, and for each angle of a quaternion, under a name that the files do not have. */
export function findVectors({ columns }: FileSample, keys: SampledColumn[]): Record<string, MappedColumn> {
  const others = columns.filter((column) => !keys.includes(column));
  const taken = new Set(columns.map(({ name }) => columnKey(name)));
  const derived = [...others.flatMap(fromCells), ...fromColumns(others)].map(([wish, column]) => {
    let name = wish;
    while (taken.has(columnKey(name))) name += '_';
    taken.add(columnKey(name));
    return [name, column] as const;
  });
  return Object.fromEntries(derived);
}
