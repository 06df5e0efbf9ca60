// Writes the files that are derived from others. With --check it changes nothing, and fails if one is out of date.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { generateKernel } from './generate-kernel.js';
import { generateTypes } from './generate-types.js';
import { generateReference } from './reference/page.js';
import { ROOT } from './shell.js';

const files = [...(await generateTypes()), await generateKernel(), await generateReference()];
for (const { target, text } of files) {
  const path = join(ROOT, target);
  if (!process.argv.includes('--check')) {
    writeFileSync(path, text);
  } else if (readFileSync(path, 'utf8') !== text) {
    process.stderr.write(`${target} is out of date. Run "npm run generate".\n`);
    process.exitCode = 1;
  }
}
