// Runs each page's `console` blocks as a reader would, in an empty folder.
import { spawnSync } from 'node:child_process';
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { packagePath } from '../../aif/platform/paths.js';
import { folderWith } from '../support/files.js';
import { HAS_BROKER } from '../support/workflows.js';
import { blocksOf, isAsShown, MANUAL, stepsOf } from './support.js';

const HANG_MS = 300_000;

function openShell() {
  const bin = folderWith();
  symlinkSync(packagePath('dist/bin/aif.js'), join(bin, 'aif'));
  const cwd = folderWith();
  const env = { ...process.env, PATH: bin + delimiter + process.env.PATH, AIF_HOME: undefined };
  return {
    save(name, text) {
      mkdirSync(dirname(join(cwd, name)), { recursive: true });
      writeFileSync(join(cwd, name), `${text}\n`);
    },
    run: (command) =>
      spawnSync('bash', ['-c', `exec 2>&1\n${command}`], { cwd, env, encoding: 'utf8', timeout: HANG_MS }),
  };
}

function followPage(page, shell) {
  for (const { language, title, text } of blocksOf(page)) {
    if (title) shell.save(title, text);
    if (language !== 'console') continue;
    for (const { command, shown } of stepsOf(text)) {
      const { status, stdout } = shell.run(command);
      const printed = isAsShown(stdout, shown) ? shown : stdout;
      expect({ command, status, printed }).toEqual({ command, status: 0, printed: shown });
    }
  }
}

const pages = MANUAL.filter((page) => blocksOf(page).some(({ language }) => language === 'console'));

(HAS_BROKER ? test : test.skip).each(pages)(
  'the examples of %s print what it shows',
  (page) => {
    const shell = openShell();
    try {
      followPage(page, shell);
    } finally {
      // A page that fails halfway may leave a detached run behind.
      const { runs } = JSON.parse(shell.run('aif ps --json').stdout);
      for (const { id } of runs) shell.run(`aif stop ${id}`);
    }
  },
  2 * HANG_MS,
);
