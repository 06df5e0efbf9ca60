// The first release, as a baseline. It is built from git's history, and times its ticks with its own benchmark's code.
import { execFile } from 'node:child_process';
import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { extract } from 'tar';
import { packagePath } from '../../aif/platform/paths.js';
import type { BenchEnvironment } from './environment.js';
import { logProgress } from './interleave.js';
import { prepareWorkload, type Workload } from './workload.js';

export const RELEASE = '7fe8652';

/** One version of this package, ready to play timed matches. */
export interface Contestant {
  start: BenchEnvironment['start'];
  /** `spg-online` with a stopwatch. */
  workflow: string;
  workload: Workload;
}

export interface BuiltRelease {
  root: string;
  workload: Workload;
}

/** The parts of the release's benchmark that are used here. */
interface ReleaseBench {
  Site: new () => Pick<BenchEnvironment, 'folder' | 'url' | 'start' | 'close'>;
  writeTimedMatch(folder: string, roundTicks: number): string;
}

const run = promisify(execFile);

/** Builds the release under .tools, once. It is undefined if this copy of the project lacks that commit. */
export async function buildRelease(): Promise<BuiltRelease | undefined> {
  const root = packagePath('.tools', `release-${RELEASE}`);
  const stamp = join(root, 'ready');
  const prepare = (): ReturnType<typeof prepareWorkload> =>
    prepareWorkload(root, { root, trainFlags: ['--for', 'both'] });
  if (!existsSync(stamp)) {
    rmSync(root, { recursive: true, force: true });
    mkdirSync(root, { recursive: true });
    const archive = join(root, 'source.tar');
    try {
      await run('git', ['archive', '--output', archive, RELEASE], { cwd: packagePath() });
    } catch {
      return void logProgress(`git has no commit ${RELEASE} here, so the tick is not compared with it`);
    }
    logProgress(`Building ${RELEASE}, which takes a few minutes the first time`);
    await extract({ file: archive, cwd: root });
    await run('npm', ['ci', '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund'], { cwd: root });
    await run(process.execPath, ['node_modules/typescript/bin/tsc'], { cwd: root });
    await prepare();
    writeFileSync(stamp, '');
  }
  const { inputs, model } = await prepare();
  return { root, workload: { inputs, model } };
}

/** The release's matches use this benchmark's broker, and end with its other cases. */
export async function openRelease(
  environment: BenchEnvironment,
  { root, workload }: BuiltRelease,
  roundTicks: number,
): Promise<Contestant> {
  const load = (name: string): Promise<ReleaseBench> =>
    import(pathToFileURL(join(root, 'dist/bench/speed', name)).href) as Promise<ReleaseBench>;
  const bench = { ...(await load('site.js')), ...(await load('descriptors.js')) };
  const site = new bench.Site();
  site.url = environment.url;
  environment.onStop(() => site.close());
  return { start: site.start.bind(site), workflow: bench.writeTimedMatch(site.folder, roundTicks), workload };
}
