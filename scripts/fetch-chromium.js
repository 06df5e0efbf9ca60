import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { unpackFromDebian } from './debian.js';
import { ROOT } from './shell.js';

const FOLDER = join(ROOT, '.tools/chromium');
const NAMES = ['chromium', 'chromium-browser', 'google-chrome'];
const MACOS_CHROME = '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome';

/** The browser that the tests drive: the one that AIF_CHROMIUM names, our own, or the system's. */
export function findChromium() {
  const onPath = (process.env.PATH ?? '')
    .split(delimiter)
    .flatMap((folder) => NAMES.map((name) => join(folder, name)));
  return process.env.AIF_CHROMIUM || [join(FOLDER, 'launch'), ...onPath, MACOS_CHROME].find(existsSync);
}

export function fetchChromium() {
  return unpackFromDebian({
    name: 'chromium-headless-shell',
    purpose: 'the tests of the pages',
    folder: 'chromium',
    program: 'usr/lib/chromium/chromium-headless-shell',
    probe: '--version',
  });
}
