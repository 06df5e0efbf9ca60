import { InputError, parseDocument, suggest } from '../../aif/sdk/index.js';
import schema from '../../schemas/recording.schema.json' with { type: 'json' };
import { columnKey } from './column-names.js';
import type { Layout } from './layout.generated.js';
import { inputSpecs } from './layout.js';

/** A game must declare its inputs, but a recording that has none may leave the key out. */
const FILE_SCHEMA = { ...schema, required: schema.required.filter((key) => key !== 'inputs') };

/** Parses and validates the JSON of a layout, which in a recording may also hold a `mapping`. */
export function parseLayout(file: string, bytes: Uint8Array): Layout {
  const layout = parseDocument<Layout>(file, bytes, FILE_SCHEMA);
  // Version 2 adds only the mapping, which is not part of the layout that models and messages get.
  if (layout.version === 2) layout.version = 1;
  layout.inputs ??= {};
  const emptyRange = inputSpecs(layout).find(({ min, max }) => !(min < max));
  if (emptyRange) throw new InputError(`${file}: inputs.${emptyRange.name}: "min" must be below "max".`);
  return layout;
}

/** Says why a column cannot have this name, or returns undefined if it can. */
export function columnNameError(name: string): string | undefined {
  const key = columnKey(name);
  if (['match', 'player', 'tick'].includes(key)) return `"${key}" says whose row it is, and is not declared`;
  return key === '' || name === '__proto__' ? `a column cannot be called "${name}"` : undefined;
}

/** Throws unless the declared columns would all be distinct in a CSV file, and `alive` names one of them. */
export function checkColumns(file: string, { inputs, state, label, corrected, alive }: Layout): void {
  const declared = [
    ...Object.keys(inputs).map((name) => ({ name, place: `inputs.${name}` })),
    ...Object.keys(state).map((name) => ({ name, place: `state.${name}` })),
    ...(label ? [{ name: label, place: 'label' }] : []),
    ...(corrected ? [{ name: corrected, place: 'corrected' }] : []),
  ];
  const places = new Map<string, string>();
  for (const { name, place } of declared) {
    const earlier = places.get(columnKey(name));
    const problem = earlier ? `names the same column as ${earlier}` : columnNameError(name);
    if (problem) throw new InputError(`${file}: ${place}: ${problem}. Remove or rename it.`);
    places.set(columnKey(name), place);
  }
  if (alive !== undefined && !Object.hasOwn(state, alive))
    throw new InputError(
      `${file}: alive: "${alive}" is not a state column. ${suggest(alive, Object.keys(state))}`,
    );
}

/**
 * Lists unknown keys that resemble known ones. A typo such as "engin" passes the schema, and would silently turn a
 * column into context.
 */
export function likelyTypos(file: string, layout: Layout): string[] {
  const typosIn = (place: string, fields: object, { properties }: { properties: object }): string[] =>
    Object.keys(fields)
      .filter((key) => !Object.hasOwn(properties, key))
      .map((key) => `${file}: ${place}${key}: is not a known field. ${suggest(key, Object.keys(properties))}`)
      // `suggest` asks a question only if some known key is close.
      .filter((message) => message.endsWith('?'));
  return [
    ...typosIn('', layout, schema),
    ...Object.entries(layout.inputs).flatMap(([name, input]) =>
      typosIn(`inputs.${name}.`, input, schema.$defs.InputColumn),
    ),
    ...Object.entries(layout.state).flatMap(([name, state]) =>
      typosIn(`state.${name}.`, state, schema.$defs.StateColumn),
    ),
  ];
}
