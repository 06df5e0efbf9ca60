import { existsSync, mkdirSync, mkdtempSync, readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { ROOT, run, say } from './shell.js';

const TIMEOUT_MS = 300_000;
const FOLDER = join(ROOT, '.tools/chromium');
const NAMES = ['chromium', 'chromium-browser', 'google-chrome'];
const ON_A_MAC = '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome';

/** Runs the browser with the libraries that were unpacked beside it. */
const LAUNCHER = `#!/bin/sh
here=$(dirname "$0")
for libraries in "$here"/usr/lib/*-linux-* "$here"/usr/lib/*-linux-*/pulseaudio "$here"/lib/*-linux-*; do
  export LD_LIBRARY_PATH="$libraries\${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
done
export FONTCONFIG_FILE="$here/fonts.conf"
exec "$here/usr/lib/chromium/chromium-headless-shell" "$@"
`;
const FONTS = `<fontconfig>
  <include ignore_missing="yes">/etc/fonts/fonts.conf</include>
  <dir prefix="relative">usr/share/fonts</dir>
  <cachedir prefix="xdg">fontconfig</cachedir>
</fontconfig>
`;

/** The browser that the tests drive: the one that AIF_CHROMIUM names, our own, or the system's. */
export function findChromium() {
  const onPath = (process.env.PATH ?? '')
    .split(delimiter)
    .flatMap((folder) => NAMES.map((name) => join(folder, name)));
  return process.env.AIF_CHROMIUM || [join(FOLDER, 'launch'), ...onPath, ON_A_MAC].find(existsSync);
}

/** Unpacks Debian's headless Chromium, and what it needs that the system lacks, into .tools/. Returns whether it worked. */
export function fetchChromium() {
  if (!run('apt-get', ['--version'], { isProbe: true })) return false;
  say("Fetching Debian's Chromium, for the tests of the reports");
  mkdirSync(join(ROOT, '.tools'), { recursive: true });
  const scratch = mkdtempSync(join(ROOT, '.tools/apt-'));
  const attempt = (command, ...args) =>
    run(command, args, { cwd: scratch, isProbe: true, timeout: TIMEOUT_MS });
  try {
    // With lists and a cache of its own, apt needs no root.
    for (const folder of ['lists', 'archives'])
      mkdirSync(join(scratch, folder, 'partial'), { recursive: true });
    const settings = [`Dir::State::Lists=${scratch}/lists`, `Dir::Cache=${scratch}`, 'Debug::NoLocking=1'];
    const apt = (...args) => attempt('apt-get', ...settings.flatMap((setting) => ['-o', setting]), ...args);
    apt('update');
    if (!apt('install', '--download-only', '--yes', '--no-install-recommends', 'chromium-headless-shell'))
      return false;
    const debs = readdirSync(join(scratch, 'archives')).filter((name) => name.endsWith('.deb'));
    const unpack = (deb) => attempt('dpkg-deb', '--extract', join('archives', deb), 'files');
    if (debs.length === 0 || !debs.every(unpack)) return false;
    writeFileSync(join(scratch, 'files/launch'), LAUNCHER, { mode: 0o755 });
    writeFileSync(join(scratch, 'files/fonts.conf'), FONTS);
    if (!attempt(join(scratch, 'files/launch'), '--version')) return false;
    renameSync(join(scratch, 'files'), FOLDER);
    return true;
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}
