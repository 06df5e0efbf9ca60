import { createHash } from 'node:crypto';
import { chmodSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readJson, ROOT, run, say } from './shell.js';

export const COMPILER = join(ROOT, 'node_modules/typescript/bin/tsc');

function hashFiles(paths) {
  const hash = createHash('sha256');
  for (const path of paths) hash.update(path).update(readFileSync(join(ROOT, path)));
  return hash.digest('hex');
}

/** Does `work` unless it was last done with the same files. */
export function whenChanged(stamp, paths, work) {
  const file = join(ROOT, stamp);
  const hash = hashFiles(paths);
  if (existsSync(file) && readFileSync(file, 'utf8') === hash) return;
  work();
  writeFileSync(file, hash);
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

/** Compiles dist/, unless it is up to date. */
export function build() {
  whenChanged('dist/.aif-built', ['package-lock.json', 'tsconfig.json', ...sourceFiles()], () => {
    say('Building');
    rmSync(join(ROOT, 'dist'), { recursive: true, force: true });
    // The pages have the browser's types in place of Node's.
    for (const project of ['web', '.']) run(process.execPath, [COMPILER, '-p', project]);
    chmodSync(join(ROOT, 'dist/bin/aif.js'), 0o755);
  });
}
