// Compiles the dense layer's WebAssembly text into a module of TypeScript, so that a bundle needs no second file.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import loadWabt from 'wabt';
import { ROOT } from './shell.js';

const SOURCE = 'spg/twin/layers/dense.wat';

export async function generateKernel() {
  const module = (await loadWabt()).parseWat(SOURCE, readFileSync(join(ROOT, SOURCE), 'utf8'));
  module.validate();
  const base64 = Buffer.from(module.toBinary({}).buffer).toString('base64');
  return {
    target: 'spg/twin/layers/dense.generated.ts',
    text: `// Made from ${SOURCE} by "npm run generate". Do not edit.\n\nexport const DENSE_WASM_BASE64: string =\n  '${base64}';\n`,
  };
}
