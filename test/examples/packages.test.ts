import { packagePath } from '../../aif/platform/paths.js';
import { folderWith } from '../support/files.js';
import { aif } from '../support/processes.js';
import { describeWithPython } from '../support/programs.js';

function conformsOnceInstalled(example) {
  test('it installs, and the installed copy passes aif conform', async () => {
    const options = { cwd: folderWith(), env: { AIF_HOME: folderWith() } };
    const installed = await aif(['install', packagePath('examples', example), '--name', 'copy'], options);
    expect(installed).toMatchObject({ status: 0 });
    const { stdout } = await aif(['conform', 'copy', '--bus', 'inline', '--json'], options);
    expect(JSON.parse(stdout)).toMatchObject({ ok: true, warnings: [] });
  });
}

describe('rapier-pe', () => conformsOnceInstalled('rapier-pe'));
describeWithPython('python-pe-ai', () => conformsOnceInstalled('python-pe-ai'));
