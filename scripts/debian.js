import { mkdirSync, mkdtempSync, readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT, run, say } from './shell.js';

const TIMEOUT_MS = 300_000;

/** A shell script that runs a program with the libraries that were unpacked beside it. */
const launcher = (program) => `#!/bin/sh
here=$(dirname "$0")
for libraries in "$here"/lib/*-linux-* "$here"/usr/lib/*-linux-* "$here"/usr/lib/*-linux-*/pulseaudio \\
  "$here"/usr/lib/*-linux-*/blas "$here"/usr/lib/*-linux-*/lapack; do
  export LD_LIBRARY_PATH="$libraries\${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
done
export FONTCONFIG_FILE="$here/fonts.conf"
exec "$here/${program}" "$@"
`;
const FONTS = `<fontconfig>
  <include ignore_missing="yes">/etc/fonts/fonts.conf</include>
  <dir prefix="relative">usr/share/fonts</dir>
  <cachedir prefix="xdg">fontconfig</cachedir>
</fontconfig>
`;

/**
 * Calls `action` with a scratch folder under .tools/, and a function that runs a command there and returns whether it
 * succeeded. Returns false at once on a system without apt.
 */
export function withAptScratch(announcement, timeoutMs, action) {
  if (!run('apt-get', ['--version'], { isProbe: true })) return false;
  say(announcement);
  mkdirSync(join(ROOT, '.tools'), { recursive: true });
  const scratch = mkdtempSync(join(ROOT, '.tools/apt-'));
  const attempt = (command, ...args) =>
    run(command, args, { cwd: scratch, isProbe: true, timeout: timeoutMs });
  try {
    return action(scratch, attempt);
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

/**
 * Unpacks a Debian package, and the dependencies that the system lacks, into .tools/FOLDER. The script `launch`
 * there runs its program. This needs no root, and returns whether the program then runs with the argument `probe`.
 */
export function unpackFromDebian({ name, purpose, folder, program, probe }) {
  return withAptScratch(`Fetching Debian's ${name}, for ${purpose}`, TIMEOUT_MS, (scratch, attempt) => {
    // With lists and a cache of its own, apt needs no root.
    for (const part of ['lists', 'archives']) mkdirSync(join(scratch, part, 'partial'), { recursive: true });
    const settings = [`Dir::State::Lists=${scratch}/lists`, `Dir::Cache=${scratch}`, 'Debug::NoLocking=1'];
    const apt = (...args) => attempt('apt-get', ...settings.flatMap((setting) => ['-o', setting]), ...args);
    apt('update');
    if (!apt('install', '--download-only', '--yes', '--no-install-recommends', name)) return false;
    const debs = readdirSync(join(scratch, 'archives')).filter((file) => file.endsWith('.deb'));
    const unpack = (deb) => attempt('dpkg-deb', '--extract', join('archives', deb), 'files');
    if (debs.length === 0 || !debs.every(unpack)) return false;
    writeFileSync(join(scratch, 'files/launch'), launcher(program), { mode: 0o755 });
    writeFileSync(join(scratch, 'files/fonts.conf'), FONTS);
    if (!attempt(join(scratch, 'files/launch'), probe)) return false;
    renameSync(join(scratch, 'files'), join(ROOT, '.tools', folder));
    return true;
  });
}
