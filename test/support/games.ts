import { readdirSync, readFileSync } from 'node:fs';
import { packagePath } from '../../aif/platform/paths.js';
import { folderWith } from './files.js';

/** The first game of the docs, as one module. */
export const RACE = /```js title="race.js"\n(.*?)```/s.exec(
  readFileSync(packagePath('docs/your-game.md'), 'utf8'),
)[1];

/** A folder outside the package with Pong's sources, each passed through `edit`. */
export function copyOfPong(edit = (text) => text) {
  const read = (name) => readFileSync(packagePath('games/pong', name), 'utf8');
  const names = readdirSync(packagePath('games/pong'));
  const own = (name) => edit(read(name).replaceAll('../../spg/game/index.js', 'aif-runtime/game'));
  return folderWith(Object.fromEntries(names.map((name) => [name, own(name)])));
}
