// Bundles aif-client from the compiled project in dist/. Its package.json names each entry point by the path of its types.
import { cpSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { readJson, ROOT } from './shell.js';

export const CLIENT = 'clients/js';

const TYPES = './dist/types/';
/** These are bundled for no platform, so the build fails if one of them comes to import a module of Node's. */
const FOR_BROWSERS = ['./netcode', './predictor'];

/** Copies a declaration file, and those that it imports. They must need no package's types, not even Node's. */
function copyTypes(file, folder) {
  const target = join(folder, TYPES, file);
  if (existsSync(target)) return;
  cpSync(join(ROOT, 'dist', file), target);
  for (const [, path] of readFileSync(target, 'utf8').matchAll(
    /(?:from |import\(|^import )['"]([^'"]+)['"]/gm,
  )) {
    if (!path.startsWith('.'))
      throw new Error(`dist/${file} imports "${path}", which aif-client's types cannot.`);
    copyTypes(join(dirname(file), path.replace(/\.js$/, '.d.ts')), folder);
  }
}

/** The licence of a package, by name, with its text if it has one. */
function licenceOf(folder) {
  const { name, version, license } = readJson(join(folder, 'package.json'));
  const file = readdirSync(join(ROOT, folder)).find((each) => /^licen[cs]e/i.test(each));
  return `${name} ${version}: ${license}\n${file ? `\n${readFileSync(join(ROOT, folder, file), 'utf8')}` : ''}`;
}

/** Writes the package's dist/ in `folder`. */
export function buildClient(folder = join(ROOT, CLIENT)) {
  // Setup loads this file before anything is installed.
  const { buildSync } = createRequire(import.meta.url)('esbuild');
  const { exports, dependencies, peerDependencies } = readJson(join(CLIENT, 'package.json'));
  const bundled = new Set(['.']);
  rmSync(join(folder, 'dist'), { recursive: true, force: true });
  for (const [name, { types, default: bundle }] of Object.entries(exports)) {
    if (!types) continue;
    const declarations = types.slice(TYPES.length);
    const { metafile } = buildSync({
      absWorkingDir: ROOT,
      entryPoints: [join(ROOT, 'dist', declarations.replace(/\.d\.ts$/, '.js'))],
      outfile: join(folder, bundle),
      bundle: true,
      format: 'esm',
      ...(FOR_BROWSERS.includes(name)
        ? { platform: 'neutral', mainFields: ['module', 'main'] }
        : { platform: 'node' }),
      external: Object.keys({ ...dependencies, ...peerDependencies }),
      metafile: true,
    });
    copyTypes(declarations, folder);
    for (const input of Object.keys(metafile.inputs))
      bundled.add(/^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(input)?.[0] ?? '.');
  }
  writeFileSync(join(folder, 'dist/LICENSES.txt'), [...bundled].map(licenceOf).join('\n'));
}
