// Parses a cell that holds a whole vector, in the forms that game engines and languages print.
import { parseNumber } from '../csv/parse-number.js';
import { TRANSFORM_PARTS, transformOf } from './transform.js';

const MAX_LENGTH = 512;
const BRACKETS = /^\w*\s*[([{<](.*)[)\]}>]$/;
/** The separators are tried in this order. Unity writes "(1,5, 0,0)" where a comma is the decimal mark. */
const SEPARATORS = [/[;|]/, /,\s+/, /\s+/, /,/];
const LABEL = /["']?([a-z]+)["']?\s*[=:]\s*/gi;
/** NumPy prints each number of a tuple as np.float64(1.5). */
const TYPED_NUMBER = /\b(?:np|numpy)\.(?:float|u?int)\d*\(([^()]*)\)/g;
/** Godot prints a transform as [X: (1, 0, 0), Y: (0, 1, 0), Z: (0, 0, 1), O: (1.5, 0, 2)]. */
const GODOT_TRANSFORM = /^\[X: (\(.*?\)), Y: (\(.*?\)),(?: Z: (\(.*?\)),)? O: (\(.*\))\]$/;
/** A coordinate or an angle among an object's other fields, as in Location{world=lobby,x=1.5,y=0,z=2}. */
const FIELD = /\b([xyzw]|pitch|yaw|roll)["']?\s*[=:]\s*([^\s,;)\]}>]+)/gi;

function unwrapped(text: string): string {
  return BRACKETS.exec(text)?.[1] ?? text;
}

/** A part may have a decimal comma, or the suffix of a float literal, as in 1.5f. */
function parsePart(text: string): number | undefined {
  const withPoint = text.trim().replace(',', '.');
  return parseNumber(withPoint.replace(/(?<=\d)f$/, ''));
}

function parseList(text: string): number[] | undefined {
  // An array may be in two pairs of brackets, as in array([1.5, 0, 2]).
  const inner = unwrapped(unwrapped(text.replace(TYPED_NUMBER, '$1')))
    .replace(LABEL, '')
    .replaceAll('\u2212', '-')
    .trim();
  const separator = SEPARATORS.find((pattern) => pattern.test(inner));
  if (!separator) return undefined;
  const parts = inner.split(separator).map(parsePart);
  return parts.includes(undefined) ? undefined : (parts as number[]);
}

function parseFields(text: string): number[] | undefined {
  const parts = Array.from(text.matchAll(FIELD), ([, , value]) => parseNumber(value!));
  const isObject = BRACKETS.test(text) && parts.length > 1;
  return isObject && !parts.includes(undefined) ? (parts as number[]) : undefined;
}

function parseGodotTransform(text: string): number[] | undefined {
  const vectors = GODOT_TRANSFORM.exec(text)?.slice(1).filter(Boolean).map(parseList);
  if (!vectors?.every((parts) => parts !== undefined)) return undefined;
  return transformOf(vectors.slice(0, -1), vectors.at(-1)!);
}

/**
 * The parts of a cell such as "(1.5, 0, 2)", "[1.5 0 2]", "Vector3(1.5, 0, 2)" or "X=1.5 Y=0 Z=2". A part that is
 * not finite, or is missing, is infinite or NaN. Undefined if the cell is no vector.
 */
export function parseVector(cell: string): number[] | undefined {
  if (cell.length > MAX_LENGTH) return undefined;
  const text = cell.trim();
  const parts = parseGodotTransform(text) ?? parseList(text) ?? parseFields(text);
  // Godot's var_to_str has the position last.
  const isOriginLast = parts?.length === TRANSFORM_PARTS && /^Transform(3D)?\(/.test(text);
  return isOriginLast ? [...parts.slice(-3), ...parts.slice(0, -3)] : parts;
}

/** What a cell such as "X=1.5 Y=0 Z=2" calls its parts, in lower case. */
export function labelsOf(cell: string): string[] {
  return Array.from(cell.matchAll(parseList(cell.trim()) ? LABEL : FIELD), ([, label]) =>
    label!.toLowerCase(),
  );
}
