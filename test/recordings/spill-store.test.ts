import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { packagePath } from '../../aif/platform/paths.js';
import { folderWith } from '../support/files.js';

const PROGRAM = `
  import { readdirSync } from 'node:fs';
  import { SpillStore } from '${pathToFileURL(packagePath('dist/spg/recordings/rows/spill-store.js'))}';
  const store = new SpillStore(0);
  try {
    const bytes = store.get(store.put(new Uint8Array(100_000).fill(7)));
    console.log(bytes.length, bytes.at(-1), readdirSync(process.env.TMPDIR));
  } catch (error) {
    console.log(error.message);
  }`;

function run(folder, before = '') {
  const args = ['-c', `${before} exec "$0" --input-type=module`, process.execPath];
  return execFileSync('sh', args, { input: PROGRAM, env: { TMPDIR: folder }, encoding: 'utf8' }).trim();
}

test('the spill file is unlinked while it is in use, so a crash cannot leave it behind', () =>
  expect(run(folderWith())).toBe('100000 7 []'));

test('the error for a full disk names the folder and the remedy', () => {
  const folder = folderWith();
  expect(run(folder, 'trap "" XFSZ; ulimit -f 8;')).toBe(
    `${folder}: cannot keep the recording's rows here: the disk is full. Free some space, or set TMPDIR to a folder that has room.`,
  );
  expect(run(join(folder, 'none'))).toMatch(/none: cannot keep the recording's rows here: .*set TMPDIR/);
});
