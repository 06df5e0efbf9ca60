import { spawnSync } from 'node:child_process';
import { appendFileSync, existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ROOT } from './shell.js';

/** Runs jest with the script's own arguments, prints the count of its results last, and exits as it did. */
export function runJest(env = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'aif-jest-'));
  const report = join(folder, 'report.json');
  const node = ['--experimental-vm-modules', '--disable-warning=ExperimentalWarning'];
  const args = [
    ...node,
    'node_modules/jest/bin/jest.js',
    '--json',
    `--outputFile=${report}`,
    ...process.argv.slice(2),
  ];
  const { status } = spawnSync(process.execPath, args, {
    cwd: ROOT,
    stdio: 'inherit',
    // Tests connect only to loopback, and reading a bundle of certificates would slow the start of each of their
    // processes. They also never touch the machine's container engine, unless they name one.
    env: { ...process.env, NODE_EXTRA_CA_CERTS: undefined, AIF_CONTAINER_ENGINE: 'false', ...env },
  });
  if (existsSync(report)) {
    const results = JSON.parse(readFileSync(report, 'utf8'));
    const failed = results.numFailedTests + results.numRuntimeErrorTestSuites;
    const skipped = results.numPendingTests > 0 ? `, ${results.numPendingTests} skipped` : '';
    process.stdout.write(`${results.numPassedTests} passed, ${failed} failed${skipped}\n`);
    // .ci/run adds up the counts of several runs.
    if (process.env.AIF_TEST_COUNTS)
      appendFileSync(process.env.AIF_TEST_COUNTS, `${results.numPassedTests} ${failed}\n`);
  }
  rmSync(folder, { recursive: true, force: true });
  process.exit(status ?? 1);
}
