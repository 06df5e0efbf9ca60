import { join } from 'node:path';
import { packagePath } from '../../aif/platform/paths.js';
import { folderWith } from '../support/files.js';
import { describeInstall, sh } from './support.js';

async function pack() {
  const folder = folderWith();
  const name = await sh(packagePath(), ['npm', 'pack', '--silent', '--pack-destination', folder]);
  return join(folder, name.trim());
}

let tarball;
describeInstall(() => (tarball ??= pack()));
