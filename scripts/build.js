import { createHash } from 'node:crypto';
import { chmodSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buildClient, CLIENT } from './build-client.js';
import { npm, readJson, ROOT, run, say } from './shell.js';

export const COMPILER = join(ROOT, 'node_modules/typescript/bin/tsc');

function hashFiles(paths) {
  const hash = createHash('sha256');
  for (const path of paths) hash.update(path).update(readFileSync(join(ROOT, path)));
  return hash.digest('hex');
}

/** Does `work` unless it was last done with the same files. */
function whenChanged(stamp, paths, work) {
  const file = join(ROOT, stamp);
  const hash = hashFiles(paths);
  if (existsSync(file) && readFileSync(file, 'utf8') === hash) return;
  work();
  writeFileSync(file, hash);
}

export function installDependencies() {
  whenChanged('node_modules/.aif-installed', ['package-lock.json'], () => {
    // After a user's own `npm install` there is nothing to do.
    if (existsSync(join(ROOT, 'node_modules')) && npm(['ls', '--include=dev'], { isProbe: true })) return;
    say('Installing dependencies');
    npm(['ci', '--include=dev', '--no-audit', '--no-fund', '--loglevel=error']);
  });
}

function sourceFiles() {
  const { include } = readJson('tsconfig.json');
  const below = (folder) =>
    readdirSync(join(ROOT, folder), { recursive: true }).map((name) => join(folder, name));
  return [...include, 'schemas', 'web']
    .flatMap(below)
    .filter((path) => /\.(ts|json)$/.test(path))
    .sort();
}

/** Compiles dist/ and bundles aif-client, unless they are up to date. */
export function build() {
  const sources = ['package-lock.json', 'tsconfig.json', ...sourceFiles()];
  whenChanged('dist/.aif-built', sources, () => {
    say('Building');
    rmSync(join(ROOT, 'dist'), { recursive: true, force: true });
    // The pages have the browser's types in place of Node's.
    for (const project of ['web', '.']) run(process.execPath, [COMPILER, '-p', project]);
    chmodSync(join(ROOT, 'dist/bin/aif.js'), 0o755);
  });
  // The container image is built without clients/.
  if (!existsSync(join(ROOT, CLIENT))) return;
  const clientSources = [...sources, `${CLIENT}/package.json`, 'scripts/build-client.js'];
  whenChanged(`${CLIENT}/dist/.aif-built`, clientSources, buildClient);
}
