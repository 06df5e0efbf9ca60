import { readFileSync, statSync } from 'node:fs';
import { describeFileError, nearest } from '../../platform/errors.js';
import { MAX_JSON_BYTES, parseJson } from '../../platform/json/parse.js';
import { compileSchema, type SchemaProblem } from '../../platform/json/schema.js';
import { readPackageJson } from '../../platform/paths.js';
import type { Descriptor } from '../descriptor.generated.js';
import type { Reporter } from '../findings.js';
import { isObject } from '../shapes/json-object.js';

const FORMAT_VERSION = 1;

type ListField =
  | 'ImportTypes'
  | 'Types'
  | 'InternalTypes'
  | 'Parameters'
  | 'Ports'
  | 'SubAIMs'
  | 'Topology'
  | 'Implementations'
  | 'ResourcePolicies';

/** A row of one of a descriptor's lists. A row that breaks the schema keeps only its name, if it has one. */
export interface DescriptorRow<Entry> {
  path: string;
  name: string | undefined;
  entry: Entry | undefined;
}

export type DescriptorRows<Field extends ListField> = DescriptorRow<NonNullable<Descriptor[Field]>[number]>[];

/**
 * The valid parts of a descriptor. Invalid fields and rows read as undefined, so that one error does not hide
 * others.
 */
export interface CheckedDescriptor {
  field: <Field extends keyof Descriptor>(name: Field) => Descriptor[Field] | undefined;
  rows<Field extends ListField>(name: Field): DescriptorRows<Field>;
}

let checkSchema: ((value: unknown) => SchemaProblem[]) | undefined;

export function readJsonFile(file: string, report: Reporter): unknown {
  try {
    if (statSync(file).size > MAX_JSON_BYTES)
      throw new Error(`larger than the limit of ${MAX_JSON_BYTES} bytes`);
    const { value, errors, warnings } = parseJson(readFileSync(file));
    for (const { path, message } of errors) report.error(path, message);
    for (const { path, message } of warnings) report.warn(path, message);
    return value;
  } catch (error) {
    report.error('', `${describeFileError(error)}.`);
    return undefined;
  }
}

/**
 * Checks a JSON value against the descriptor schema, except for the rows at the paths in `templates`. An unknown
 * field is only a warning, since published files have them.
 */
export function checkDescriptor(
  value: unknown,
  report: Reporter,
  templates = new Set<string>(),
): CheckedDescriptor | undefined {
  const descriptor = value as Descriptor;
  if (isObject(value) && Number(descriptor.FormatVersion) > FORMAT_VERSION) {
    report.error('FormatVersion', `this release reads version ${FORMAT_VERSION} at most. Upgrade aif.`);
    return undefined;
  }
  checkSchema ??= compileSchema(readPackageJson('schemas/descriptor.schema.json') as object);
  const invalidPaths = new Set<string>();
  for (const { path, message, unknownField } of checkSchema(value)) {
    if (templates.has(path)) continue;
    if (unknownField) {
      const suggestion = nearest(unknownField.name, unknownField.known);
      const hint = suggestion ? ` Did you mean "${suggestion}"?` : '';
      report.warn(path, `"${unknownField.name}" is not a known field, and is ignored.${hint}`);
    } else {
      report.error(path, message);
      invalidPaths.add(path.split('.')[0]!);
    }
  }
  if (!isObject(value)) return undefined;
  const field: CheckedDescriptor['field'] = (name) => (invalidPaths.has(name) ? undefined : descriptor[name]);
  return {
    field,
    rows: <Field extends ListField>(list: Field) =>
      (field(list) ?? []).flatMap((entry, index) => {
        const path = `${list}[${index}]`;
        if (templates.has(path)) return [];
        const name = (entry as { Name?: unknown } | null)?.Name;
        return {
          path,
          name: typeof name === 'string' ? name : undefined,
          entry: invalidPaths.has(path) ? undefined : entry,
        };
      }),
  };
}
