// Derives TypeScript types from schemas/.
import { join } from 'node:path';
import { compile } from 'json-schema-to-typescript';
import { format, resolveConfig } from 'prettier';
import { readJson, ROOT } from './shell.js';

const OPTIONS = { bannerComment: '', ignoreMinAndMaxItems: true, cwd: join(ROOT, 'schemas') };
const fromSchema = (schema, name) => compile(schema, name, OPTIONS);
const identifier = (typeName) => typeName.replace(/^(SPG|Shard)-/, '');

function scalar(kind) {
  if (kind === 'boolean' || kind === 'string') return kind;
  return kind.endsWith('int64') ? 'bigint' : 'number';
}

/** Each named type of a library, as the codec decodes it. */
async function fromTypeLibrary({ Types }) {
  const { parseType } = await import('../dist/aif/communication/codec/type-grammar.js');
  const { NUMBER_FORMATS } = await import('../dist/aif/communication/codec/numbers.js');
  const scope = { names: () => [], resolve: (name) => ({ kind: 'named', name }) };
  const print = (type) => {
    if (type.kind === 'named') return identifier(type.name);
    if (type.kind === 'array')
      return NUMBER_FORMATS[type.element.kind]?.array.name ?? `(${print(type.element)})[]`;
    if (!type.fields) return scalar(type.kind);
    const fields = type.fields.map((field) => `${field.name}: ${print(field.type)}`);
    return type.kind === 'struct' ? `{\n${fields.join(';')}}` : fields.map((field) => `{${field}}`).join('|');
  };
  const declarations = Types.map(async ({ Name, Type, Description }) => {
    if (typeof Type !== 'string') return fromSchema({ description: Description, ...Type }, identifier(Name));
    return `/** ${Description} */\nexport type ${identifier(Name)} = ${print(parseType(Type, scope))};\n`;
  });
  return (await Promise.all(declarations)).join('\n');
}

const TARGETS = [
  ['schemas/descriptor.schema.json', 'aif/metadata/descriptor.generated.ts', fromSchema],
  ['schemas/controller.schema.json', 'spg/game/controllers/controller.generated.ts', fromSchema],
  ['schemas/sdl-mappings.schema.json', 'spg/game/controllers/sdl/mappings.generated.ts', fromSchema],
  ['schemas/recording.schema.json', 'spg/game/layout.generated.ts', fromSchema],
  ['schemas/arena-map.schema.json', 'games/arena/map.generated.ts', fromSchema],
  ['schemas/controller-data.schema.json', 'spg/game/messages/controller-data.generated.ts', fromSchema],
  ['schemas/game-state.schema.json', 'spg/game/messages/game-state.generated.ts', fromSchema],
  ['schemas/types/spg.json', 'spg/game/messages/wire.generated.ts', fromTypeLibrary],
  ['schemas/types/lockstep.json', 'spg/sync/lockstep/wire.generated.ts', fromTypeLibrary],
  ['schemas/sidecar.schema.json', 'spg/sidecar/protocol.generated.ts', fromSchema],
  ['schemas/types/sidecar.json', 'spg/sidecar/wire.generated.ts', fromTypeLibrary],
  ['schemas/types/shards.json', 'spg/sync/shards/wire.generated.ts', fromTypeLibrary],
];

export function generateTypes() {
  const files = TARGETS.map(async ([source, target, generate]) => {
    const filepath = join(ROOT, target);
    const banner = `// Made from ${source} by "npm run generate". Do not edit.\n\n`;
    const code = banner + (await generate(readJson(source)));
    return { target, text: await format(code, { ...(await resolveConfig(filepath)), filepath }) };
  });
  return Promise.all(files);
}
