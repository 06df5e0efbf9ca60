// Fuzzes the loader: up to three values in valid descriptors are replaced at random.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { drawWorkflow, validateWorkflow } from '../../aif/index.js';

import { folderWith, SEEDED } from '../support/files.js';
import { classicFiles, v3Files, zephyrFiles } from '../support/published.js';
import { findingLines } from './support.js';

describe.each([
  ['classic', classicFiles],
  ['V3', v3Files],
  ['Zephyr', zephyrFiles],
])('damage to the %s shape', (_, makeFiles) => {
  const parts = (value, path = []) =>
    typeof value === 'object'
      ? Object.keys(value).flatMap((key) => [
          [[...path, key], value[key]],
          ...parts(value[key], [...path, key]),
        ])
      : [];
  const all = parts(JSON.parse(JSON.stringify(makeFiles())));
  const value = fc.oneof(
    fc.constantFrom(undefined, null, '', '/* x */', '__proto__', 2, []),
    fc.constantFrom(...all.map(([, part]) => part)),
    fc.jsonValue({ maxDepth: 2 }),
  );
  const damages = fc.array(
    fc.tuple(fc.constantFrom(...all.map(([path]) => path).filter((path) => path.length > 1)), value),
    { minLength: 1, maxLength: 3 },
  );

  test('gives findings or a drawing, and never a crash', async () => {
    const folder = folderWith();
    const file = join(folder, 'workflow.json');
    const check = async (list) => {
      const files = JSON.parse(JSON.stringify(makeFiles()));
      for (const [path, part] of list) {
        const parent = path.slice(0, -1).reduce((outer, key) => outer?.[key], files);
        if (typeof parent === 'object' && parent) parent[path.at(-1)] = structuredClone(part);
      }
      for (const name in files) writeFileSync(join(folder, name), JSON.stringify(files[name]));
      const { errors, warnings } = validateWorkflow(file);
      for (const line of findingLines([...errors, ...warnings]))
        expect(line).not.toMatch(/undefined|\[object|is not a function|Cannot read/);
      await drawWorkflow(file).catch((error) => {
        expect(error).toMatchObject({ name: 'InputError' });
        expect(errors).not.toEqual([]);
      });
    };
    await fc.assert(fc.asyncProperty(damages, check), SEEDED);
  });
});
