import { formatType, type WireField, type WireType } from '../../communication/codec/wire-type.js';
import type { PortSpec } from '../../communication/links/output-port.js';
import { isOpaque } from './opaque-type.js';

function formatShortened(type: WireType): string {
  const text = formatType(type);
  return text.length > 80 ? `${text.slice(0, 77)}...` : text;
}

function describeField(field: WireField | undefined): string {
  return field ? `the field "${field.name}"` : 'no field';
}

/** The first place at which two types differ, such as `at .x, float32 against float64`. */
function firstDifference(a: WireType, b: WireType, path = ''): string {
  if (a.kind === 'array' && b.kind === 'array') return firstDifference(a.element, b.element, `${path}[]`);
  const place = path && `at ${path}, `;
  if ('fields' in a && 'fields' in b && a.kind === b.kind) {
    for (let at = 0; at < Math.max(a.fields.length, b.fields.length); at++) {
      const fieldA = a.fields[at];
      const fieldB = b.fields[at];
      if (!fieldA || fieldA.name !== fieldB?.name)
        return `${place}${describeField(fieldA)} against ${describeField(fieldB)}`;
      if (formatType(fieldA.type) !== formatType(fieldB.type))
        return firstDifference(fieldA.type, fieldB.type, `${path}.${fieldA.name}`);
    }
  }
  return `${place}${formatShortened(a)} against ${formatShortened(b)}`;
}

/** How two types differ, if they do. An opaque type fits any structure, and an opaque type that shares an id. */
export function typeDifference(a: WireType, b: WireType): string | undefined {
  if (isOpaque(a) && isOpaque(b)) {
    const fits = a.ids.length === 0 || b.ids.length === 0 || a.ids.some((id) => b.ids.includes(id));
    return fits ? undefined : `${a.ids.join(' or ')} against ${b.ids.join(' or ')}`;
  }
  if (a === b || isOpaque(a) || isOpaque(b) || formatType(a) === formatType(b)) return undefined;
  return firstDifference(a, b);
}

/**
 * Whether only one of the ports is keyed. A port of opaque type takes its keying from the port that it is linked
 * to.
 */
export function differInKeys(a: PortSpec, b: PortSpec): boolean {
  return a.isKeyed !== b.isKeyed && !isOpaque(a.type) && !isOpaque(b.type);
}

/** Why these ports cannot be linked, or undefined if they can. */
export function linkMismatch(
  from: PortSpec,
  to: PortSpec,
  fromName: string,
  toName: string,
): string | undefined {
  const difference = typeDifference(from.type, to.type);
  if (difference !== undefined) {
    return (
      `the types do not match: ${fromName} gives ${from.typeName}, but ${toName} takes ` +
      `${to.typeName} (${difference}). Give both one type, or put a converting AIM between them.`
    );
  }
  if (!differInKeys(from, to)) return undefined;
  const [keyed, plain] = from.isKeyed ? [fromName, toName] : [toName, fromName];
  return `${keyed} is keyed, but ${plain} is not. Give both the same "IsKeyed".`;
}
