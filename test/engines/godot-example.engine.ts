import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { packagePath } from '../../aif/platform/paths.js';
import { formatScores } from '../../examples/godot-bumper-cars/report.js';
import { prepareProject } from '../../scripts/godot-project.js';
import { folderWith } from '../support/files.js';
import { descendantsOf, stillRunning } from '../support/processes.js';
import { GODOT } from './godot-support.js';

const ADDON = packagePath('clients/godot/addons/aif');

function startExample(args, env = {}) {
  const scratch = folderWith();
  const child = spawn(process.execPath, [packagePath('scripts/example-godot.js'), ...args], {
    env: { ...process.env, TMPDIR: scratch, ...env },
  });
  const text = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) child[name].on('data', (chunk) => (text[name] += chunk));
  const ended = once(child, 'close').then(([status]) => ({ status, ...text, files: readdirSync(scratch) }));
  return { child, text, ended };
}

describe("Godot's parser, with every warning as an error", () => {
  const STRICT =
    '[debug]\ngdscript/warnings/treat_warnings_as_errors=true\ngdscript/warnings/exclude_addons=false\n';
  const folder = folderWith({ 'unused.gd': 'func f() -> void:\n\tvar unused: int = 1\n' });
  cpSync(packagePath('examples/godot-bumper-cars'), folder, { recursive: true });
  cpSync(
    join(folderWith({ settings: `config_version=4\n${STRICT}` }), 'settings'),
    join(folder, 'project.godot'),
  );
  const { args, env } = prepareProject(GODOT, folder);
  const scripts = readdirSync(folder, { recursive: true }).filter((path) => path.endsWith('.gd'));

  test('refuses an unused variable, and no script of the addon or the example', () => {
    const complaintsOf = (script) =>
      spawnSync(GODOT, [...args, '--check-only', '-s', script], {
        env: { ...process.env, ...env },
      }).stderr.toString();
    const refused = scripts.map((script) => [script, complaintsOf(script)]).filter(([, text]) => text !== '');
    expect(scripts).toContain('addons/aif/core/sidecar.gd');
    expect(refused).toEqual([['unused.gd', expect.stringMatching(/never used/)]]);
  });
});

test.each(readdirSync(join(ADDON, 'godot3')))('%s has the same members for Godot 3 and 4', (name) => {
  const [three, four] = ['godot3', 'godot4'].map((version) => {
    const text = readFileSync(join(ADDON, version, name), 'utf8');
    return text.match(/^func [a-z]\w*|(?<=^@?export.*)var .*/gm);
  });
  expect(four).toEqual(three);
});

test('the example records, trains and plays, and the twin beats dead reckoning from the first tick', async () => {
  const { status, stdout, files } = await startExample(['--short', '--wait', '--json']).ended;
  expect([status, files]).toEqual([0, []]);
  const { scores } = JSON.parse(stdout);
  for (const { lostTicks, sidecarShare, meanError } of scores) {
    expect([lostTicks > 20, sidecarShare]).toEqual([true, 1]);
    expect(meanError.twin).toBeLessThan(meanError.linear);
    expect(meanError.fitted).toBeLessThan(meanError.linear);
  }
  expect(formatScores(scores)).toMatch(/players are bots[^]*Twin +Linear[^]*All .* 100%/);
}, 400_000);

test('an interrupted example leaves no process and no file', async () => {
  const { child, text, ended } = startExample([]);
  while (!text.stderr.includes('1/3')) await once(child.stderr, 'data');
  let started = [];
  while (started.length === 0) started = descendantsOf(child.pid);
  child.kill('SIGINT');
  expect(await ended).toMatchObject({ status: 130, stdout: '', files: [] });
  expect(stillRunning(started.map(({ pid }) => pid))).toEqual([]);
});

test('an AIF_GODOT that is not Godot is refused, with the remedy', async () => {
  expect(await startExample([], { AIF_GODOT: join(folderWith(), 'godot') }).ended).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/does not run as Godot 3 or 4.*AIF_GODOT/),
    files: [],
  });
});
