import { spawnSync } from 'node:child_process';
import { cpSync } from 'node:fs';
import { basename, join } from 'node:path';
import { HOW_TO_GET_GODOT } from './fetch-godot.js';
import { ROOT } from './shell.js';

/**
 * Installs the addon in a project as a user would, and returns how to run that project without a window. Godot then
 * keeps its own files in the project's folder too.
 */
export function prepareProject(godot, folder) {
  const home = join(folder, '.home');
  // Godot 3.2 prints errors under the locale "C".
  const env = { LANG: 'en_US.UTF-8', XDG_CACHE_HOME: home, XDG_CONFIG_HOME: home, XDG_DATA_HOME: home };
  const { stdout } = spawnSync(godot, ['--version'], { encoding: 'utf8', env: { ...process.env, ...env } });
  const [version, major] = /^([34])\.\d+(?:\.\d+)?/m.exec(stdout ?? '') ?? [];
  if (!version) throw new Error(`${godot} does not run as Godot 3 or 4. ${HOW_TO_GET_GODOT}`);
  cpSync(join(ROOT, 'clients/godot/addons'), join(folder, 'addons'), {
    recursive: true,
    filter: (path) => basename(path) !== (major === '3' ? 'godot4' : 'godot3'),
  });
  return { version, args: [major === '3' ? '--no-window' : '--headless', '--path', folder], env };
}
