import { isPlaceholder } from '../descriptors/opaque-type.js';
import type { Reporter } from '../findings.js';
import { identifierName } from './identifier.js';
import { endsOf, isObject, type JsonObject } from './json-object.js';

function anyOf(row: JsonObject, ...fields: string[]): boolean {
  return fields.some((field) => isPlaceholder(row[field]));
}

function isTemplatePort(row: JsonObject): boolean {
  // V3 can address a port by its type alone.
  const hasType = row['DataType'] !== undefined && !anyOf(row, 'DataType');
  return anyOf(row, 'Direction') || (anyOf(row, 'Name') && !hasType);
}

function isTemplateSubAim(row: JsonObject): boolean {
  const identifier = row['Identifier'];
  if (identifierName(identifier) !== undefined) return false;
  return row['Name'] === undefined ? JSON.stringify(identifier ?? '').includes('"/*') : anyOf(row, 'Name');
}

/** For each list, whether a row lacks what would make it mean something. */
const IS_TEMPLATE: Record<string, (row: JsonObject) => boolean> = {
  Types: (row) => anyOf(row, 'Name'),
  InternalTypes: (row) => anyOf(row, 'Name'),
  Ports: isTemplatePort,
  ExternalPorts: isTemplatePort,
  SubAIMs: isTemplateSubAim,
  Topology: (row) => endsOf(row).some((end) => anyOf(end, 'AIMName', 'PortName', 'DataType')),
  Implementations: (row) => anyOf(row, 'BinaryName'),
  ResourcePolicies: (row) => anyOf(row, 'Name'),
  Documentation: () => false,
};

/** These hold the user's own text, or a name or a type, where a placeholder has a meaning. */
const KEPT = new Set('Description Parameters Arguments Type RecordType DataType AIMName AIM'.split(' '));

/** Removes the fields that are placeholders, and gives their paths. */
function removeFields(object: JsonObject, prefix: string): string[] {
  return Object.entries(object).flatMap(([field, value]) => {
    if (KEPT.has(field)) return [];
    if (isObject(value)) return removeFields(value, `${prefix}${field}.`);
    if (!isPlaceholder(value)) return [];
    delete object[field];
    return [`${prefix}${field}`];
  });
}

/**
 * Takes out what an implementer was meant to fill in, and gives the template rows' paths in the classic shape. Those
 * rows become null, so that the others keep their paths.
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
