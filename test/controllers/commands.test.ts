import { join } from 'node:path';
import { openResource } from '../../aif/index.js';
import { findController, onPlatform, withWords } from '../../spg/game/controllers/find.js';
import { readControllerEntries } from '../../spg/game/controllers/table.js';
import { folderWith } from '../support/files.js';
import { aif } from '../support/processes.js';
import { fileWith, FULL, guid, importLines, line } from './support.js';

const LINES = [FULL, line(2, 'Acme Pad'), line(3, 'Gamepad'), line(4, 'Zeta Arcade Stick')];
const { folder } = await importLines(LINES);
const entries = await readControllerEntries(await openResource(folder));
const idOf = ({ controller }) => controller.controllerID;

test.each([
  ['4', undefined, 4],
  ['WHEEL', undefined, 4],
  ['motion', undefined, 5],
  ['gamepad', undefined, 3],
  ['stick zeta', undefined, 10_003],
  [guid(3).toUpperCase(), undefined, 10_002],
  ['acme pad', 'macos', 10_000],
  ['acme pad', 'LINUX', 10_001],
])('"%s" on %s is controller %d', (query, platform, id) => {
  expect(idOf(findController(onPlatform(entries, platform), query, 'here'))).toBe(id);
});

test('a query that fits no controller, or several, gets an error with a remedy', () => {
  expect(() => findController(entries, 'Wheeel', 'here')).toThrow(
    'here: has no controller "Wheeel". Did you mean "Wheel"?',
  );
  expect(() => findController(entries, '99', 'here')).toThrow('"aif controllers list" shows the ids');
  expect(() => findController(entries, 'Acme Pad', 'here')).toThrow(
    /fits 2 .*10000 .*Mac OS X.*10001 .*Linux/s,
  );
  expect(() => onPlatform(entries, 'Linus')).toThrow('Did you mean "Linux"?');
  expect(withWords(entries, 'pad ACME').map(idOf)).toEqual([10_000, 10_001]);
});

test('list and show read the built-in table until an import, and then the imported one', async () => {
  const AIF_HOME = folderWith();
  const run = (...args) => aif(['controllers', ...args], { env: { AIF_HOME } });
  expect((await run('list')).stdout).toMatch(
    /^ID +NAME +INPUTS\n 1 +Generic.* 4 +Wheel.* 5 +Motion controller +11\n/s,
  );

  const imported = await run('import', fileWith([...LINES, 'bad'].join('\n')), '--skip-bad');
  expect(imported).toEqual({
    status: 0,
    stdout: expect.stringMatching(
      /^Read 4 mappings: 4 added.* Skipped 1 bad line.*--set controllers=.*controllers\n$/s,
    ),
    stderr: expect.stringContaining('db.txt: line 5: skipped: "bad" is not a GUID'),
  });
  const [list, text, json, missing] = await Promise.all([
    run('list', 'zeta', '--json'),
    run('show', 'Acme', 'Pad', '--platform', 'mac'),
    run('show', '10000', '--json'),
    run('show', '10000', '--built-in'),
  ]);
  expect(JSON.parse(list.stdout)).toEqual({
    folder: join(AIF_HOME, 'controllers'),
    controllers: [
      {
        controllerID: 10_003,
        name: 'Zeta Arcade Stick',
        playsAs: 3,
        inputs: 1,
        platform: 'Linux',
        guid: guid(4),
      },
    ],
  });
  for (const part of [
    'Gamepad (3)',
    'axis 1, inverted',
    'to +1: button 7; to -1: button 8',
    '- half of axis 6',
    'hat 0 up',
    'crc:67fa',
  ])
    expect(text.stdout).toContain(part);
  expect(JSON.parse(json.stdout)).toMatchObject({ controllerID: 10_000, playsAs: 3, sdl: { text: FULL } });
  expect(missing).toMatchObject({ status: 2, stderr: expect.stringContaining('has no controller "10000"') });
});

test('a missing file is bad input, and control characters in a name are escaped', async () => {
  const inputs = [{ inputID: 1, name: '\x1b[1m', kind: 'digital' }];
  const odd = folderWith({ 'a.json': { version: 1, controllerID: 9, name: '\x1b[2J', inputs } });
  const [missing, shown] = await Promise.all([
    aif(['controllers', 'import', 'nowhere.txt', '--json']),
    aif(['controllers', 'show', '9', '--folder', odd]),
  ]);
  expect([missing.status, JSON.parse(missing.stdout).error]).toEqual([
    2,
    expect.stringMatching(/^nowhere.txt: no such file/),
  ]);
  expect(shown.stdout).toContain('\\u001b[2J');
  expect(shown.stdout).not.toContain('\x1b');
});
