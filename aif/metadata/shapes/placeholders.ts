import { isPlaceholder } from '../descriptors/opaque-type.js';
import type { Reporter } from '../findings.js';
import { identifierName } from './identifier.js';
import { endsOf, isObject, type JsonObject } from './json-object.js';

function hasPlaceholderIn(row: JsonObject, ...fields: string[]): boolean {
  return fields.some((field) => isPlaceholder(row[field]));
}

function isTemplatePort(row: JsonObject): boolean {
  // V3 can address a port by its type alone.
  const hasType = row['DataType'] !== undefined && !hasPlaceholderIn(row, 'DataType');
  return hasPlaceholderIn(row, 'Direction') || (hasPlaceholderIn(row, 'Name') && !hasType);
}

function isTemplateSubAim(row: JsonObject): boolean {
  const identifier = row['Identifier'];
  if (identifierName(identifier) !== undefined) return false;
  return row['Name'] === undefined
    ? JSON.stringify(identifier ?? '').includes('"/*')
    : hasPlaceholderIn(row, 'Name');
}

/** For each list, the test for a template row: one with a placeholder in a field that it cannot do without. */
const IS_TEMPLATE: Record<string, (row: JsonObject) => boolean> = {
  Types: (row) => hasPlaceholderIn(row, 'Name'),
  InternalTypes: (row) => hasPlaceholderIn(row, 'Name'),
  Ports: isTemplatePort,
  ExternalPorts: isTemplatePort,
  SubAIMs: isTemplateSubAim,
  Topology: (row) => endsOf(row).some((end) => hasPlaceholderIn(end, 'AIMName', 'PortName', 'DataType')),
  Implementations: (row) => hasPlaceholderIn(row, 'BinaryName'),
  ResourcePolicies: (row) => hasPlaceholderIn(row, 'Name'),
  Documentation: () => false,
};

/**
 * Placeholders in these fields are kept: they hold the user's own text, or a name or a type that is handled later.
 */
const EXEMPT_FIELDS = new Set(
  'Description Parameters Arguments Type RecordType DataType AIMName AIM'.split(' '),
);

/** Removes the fields that are placeholders, and gives their paths. */
function removeFields(object: JsonObject, prefix: string): string[] {
  return Object.entries(object).flatMap(([field, value]) => {
    if (EXEMPT_FIELDS.has(field)) return [];
    if (isObject(value)) return removeFields(value, `${prefix}${field}.`);
    if (!isPlaceholder(value)) return [];
    delete object[field];
    return [`${prefix}${field}`];
  });
}

/**
 * Removes the placeholders that an implementer is expected to fill in, and returns the template rows' paths in the
 * classic shape. Those rows become null, so that the other rows keep their paths.
 */
export function removePlaceholders(descriptor: JsonObject, report: Reporter): Set<string> {
  const templates = new Set<string>();
  const removed = removeFields(descriptor, '');
  for (const [list, isTemplate] of Object.entries(IS_TEMPLATE)) {
    const rows: unknown = descriptor[list];
    if (!Array.isArray(rows)) continue;
    rows.forEach((row: unknown, at) => {
      if (isPlaceholder(row) || (isObject(row) && isTemplate(row))) {
        report.warn(
          `${list}[${at}]`,
          'this row is a template, with a placeholder to fill in, and is ignored.',
        );
        rows[at] = null;
        templates.add(`${list === 'ExternalPorts' ? 'Ports' : list}[${at}]`);
      } else if (isObject(row)) for (const path of removeFields(row, `${list}[${at}].`)) removed.push(path);
    });
  }
  const [first] = removed;
  const others = removed.length > 1 ? `, as are ${removed.length - 1} more in this file` : '';
  if (first !== undefined) report.warn(first, `this is a placeholder, and is ignored${others}.`);
  return templates;
}
