import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT, run, say } from './shell.js';

/**
 * Installs conda-forge packages into .tools/FOLDER, unless `program` is there. Returns their bin folder, or
 * undefined on failure.
 */
export function fromConda(folder, program, packages) {
  const prefix = join(ROOT, '.tools', folder);
  const programs = join(prefix, 'bin');
  if (existsSync(join(programs, program))) return programs;
  if (!run('micromamba', ['--version'], { isProbe: true })) return undefined;
  say(`Fetching ${packages.join(', ')} from conda-forge`);
  const create = ['create', '-y', '-q', '-p', prefix, '--override-channels', '-c', 'conda-forge'];
  if (run('micromamba', [...create, ...packages], { isProbe: true })) return programs;
  rmSync(prefix, { recursive: true, force: true });
  return undefined;
}
