import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { packagePath } from '../../aif/platform/paths.js';
import { findPython } from '../../scripts/fetch-python.js';
import { folderWith } from '../support/files.js';
import { aif } from '../support/processes.js';
import { driveGame } from '../support/synthetic-games.js';

const EXAMPLE = packagePath('examples/pytorch-pe-ai');
/** A model of the same game, beside which the example is evaluated. */
const MODEL = packagePath('test/fixtures/released/v1/forecast');
const PYTHON = findPython();

function python(...args) {
  const env = { ...process.env, PYTHONDONTWRITEBYTECODE: '1' };
  const { status, stdout, stderr } = spawnSync(PYTHON, args, { env, encoding: 'utf8' });
  expect({ status, stdout, stderr }).toMatchObject({ status: 0 });
}

(PYTHON ? describe : describe.skip)('the PE-AI in PyTorch', () => {
  test('beats every classic method on other play, and its radius holds the truth about nine times in ten', async () => {
    const file = join(folderWith(), 'pe-ai.onnx');
    python(
      join(EXAMPLE, 'train.py'),
      driveGame({ seed: 11, matches: 12 }).write(folderWith()),
      '--out',
      file,
      '--steps',
      '800',
    );
    const play = driveGame({ seed: 12, matches: 2 }).write(folderWith());
    const args = ['--model', MODEL, '--ahead', '12', '--swap', `PE-AI=${file}`, '--json'];
    const { stdout, stderr } = await aif(['evaluate', play, ...args]);
    expect(stderr).not.toContain('pe-ai.onnx');
    const [gap] = JSON.parse(stdout).swap.gaps;
    const { swapped, twin: _twin, ...classic } = gap.errors;
    expect(swapped).toBeLessThan(0.8 * Math.min(...Object.values(classic).filter((error) => error !== null)));
    expect(gap.coverage).toBeGreaterThan(0.8);
    expect(gap.coverage).toBeLessThan(0.97);
  });
});
