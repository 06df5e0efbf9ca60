import { readdirSync, readFileSync } from 'node:fs';
import { compileCodec } from '../../aif/communication/codec/codec.js';
import { compileCode, joinLines, js, stringLiteral } from '../../aif/platform/generated-code.js';
import { packagePath } from '../../aif/platform/paths.js';

/** Texts that would throw, or fail to compile, if they reached a source unescaped. */
const BREAKOUTS = ['"+(null.x)+"', "'+(null.x)+'", '${null.x}`', '\\', '*/null.x/*', '\nnull.x', '\u2028'];

test('numbers and other code go into a template', () => {
  const body = js`return [${joinLines([js`a,`, js`${-1.5}, ${NaN}, ${1e21}, ${-Infinity}`])}];`;
  expect(compileCode([js`a`], body)(7)).toEqual([7, -1.5, NaN, 1e21, -Infinity]);
});

test.each([['1'], [[1]], [{ text: '1' }], [null], [undefined], [true]])('%j is refused as code', (value) => {
  const message = /takes only numbers and other code/;
  expect(() => js`${value}`).toThrow(message);
  expect(() => joinLines([value])).toThrow(message);
  expect(() => compileCode([], value)).toThrow(message);
  expect(() => compileCode([value], js``)).toThrow(message);
});

test.each([...BREAKOUTS, '', 'é😀', '\ud800'])(
  'the literal of %j holds only numbers, and gives the text back',
  (text) => {
    expect(stringLiteral(text).text).toMatch(/^"(\\u\{[0-9a-f]+\})*"$/);
    expect(compileCode([], js`return ${stringLiteral(text)};`)()).toBe(text);
  },
);

// A type that a trace or a worker's message holds has not been through the grammar, so its names may be anything.
test.each(BREAKOUTS)('a field named %j stays a name, in a struct and in a JSON Schema', (name) => {
  const struct = compileCodec({ kind: 'struct', fields: [{ name, type: { kind: 'int8' } }] });
  expect(struct.decode(struct.encode({ [name]: 3 }))).toEqual({ [name]: 3 });
  const schema = { $comment: name, required: [name], properties: { [name]: { const: name } } };
  const json = compileCodec({ kind: 'json', schema });
  expect(json.decode(json.encode({ [name]: name }))).toEqual({ [name]: name });
});

test('no other file compiles source, but for the loader of game files and the call that fetches gc', () => {
  const compiles = /['"](node:)?vm['"]|\b(Function|eval)\(|\beval: true/;
  const files = ['aif', 'aims', 'games', 'netcode', 'spg'].flatMap((folder) =>
    readdirSync(packagePath(folder), { recursive: true })
      .filter((file) => file.endsWith('.ts'))
      .map((file) => `${folder}/${file}`),
  );
  expect(files.filter((file) => compiles.test(readFileSync(packagePath(file), 'utf8'))).sort()).toEqual([
    'aif/execution/worker/garbage-collection.ts',
    'aif/platform/generated-code.ts',
    'spg/game/loader/game-script.ts',
  ]);
});
