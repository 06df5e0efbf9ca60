// The reference's file formats and messages, from schemas/.
import { readJson } from '../shell.js';
import { code, codeList, escapeText, paragraphs, table } from './markdown.js';

const nameOf = ({ $ref }) => $ref.split('/').at(-1);

/** Follows a reference, unless it leads to an object, which has a table of its own. */
function resolve(field, definitions) {
  const target = field.$ref && definitions[nameOf(field)];
  if (!target || target.properties) return field;
  const { $ref: _, ...own } = field;
  return resolve({ ...target, ...own }, definitions);
}

function typeOf(given, definitions) {
  const field = resolve(given, definitions);
  if (field.$ref) return nameOf(field);
  if ('const' in field) return code(field.const);
  if (field.enum) return codeList(field.enum);
  if (field.anyOf) return field.anyOf.map((choice) => typeOf(choice, definitions)).join(' or ');
  if (field.type === 'array' && field.items) return `list of ${typeOf(field.items, definitions)}`;
  const values = field.additionalProperties;
  if (typeof values === 'object') return `${typeOf(values, definitions)} by name`;
  return [field.type ?? 'any'].flat().join(' or ');
}

/** A row for each field, and for each field of an object that is written in place. */
function fieldRows({ properties = {}, required = [] }, definitions, prefix = '') {
  return Object.entries(properties).flatMap(([name, given]) => {
    const field = resolve(given, definitions);
    const type = typeOf(field, definitions) + (required.includes(name) ? ', required' : '');
    return [
      [code(prefix + name), type, field.description ?? ''],
      ...fieldRows(field, definitions, `${prefix}${name}.`),
      ...fieldRows(field.items ?? {}, definitions, `${prefix}${name}[].`),
    ];
  });
}

export function describeSchema(name) {
  const schema = readJson(`schemas/${name}.schema.json`);
  const definitions = schema.$defs;
  // A field that several objects share is explained in the first of them.
  const explained = new Set();
  const describe = (object) => {
    const rows = fieldRows(object, definitions).map(([field, type, meaning]) => {
      const isRepeat = meaning !== '' && explained.has(field + meaning);
      explained.add(field + meaning);
      return [field, type, isRepeat ? 'As above.' : meaning];
    });
    return paragraphs(escapeText(object.description ?? ''), table(['Field', 'Type', 'Meaning'], rows));
  };
  const objects = Object.entries(definitions).filter(([, { properties }]) => properties);
  return paragraphs(
    describe(schema),
    objects.flatMap(([title, object]) => [`### ${title}`, describe(object)]),
  );
}

export function describeMessageTypes(library) {
  const { Description, Types } = readJson(`schemas/types/${library}.json`);
  const rows = Types.map(({ Name, Type, Description: meaning }) => [
    code(Name),
    typeof Type === 'string' ? code(Type) : 'JSON',
    meaning,
  ]);
  return paragraphs(Description, table(['Type', 'Structure', 'Meaning'], rows));
}
