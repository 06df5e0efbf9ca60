// Plays real-time matches with `aif run`, as a user would, and samples their memory.
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import type { RunResult } from '../../aif/index.js';
import { packagePath } from '../../aif/platform/paths.js';
import type { MatchAudit } from '../../spg/anticheat/audit/auditor.js';
import { LARGE_MATCH } from '../../spg/cli/placement.js';
import type { MatchSummary } from '../../spg/index.js';
import { setFlags } from '../run-commands.js';
import { logProgress } from './interleave.js';
import { type MemoryUsage, memoryUsageOf } from './memory-usage.js';
import type { Workload } from './workload.js';

/** Each way to place the AIMs in processes. With a process for each, every tick crosses the broker six times. */
export const PLACEMENTS = { processes: {}, oneWorker: { '*': 'all' }, split: LARGE_MATCH };
export type Placement = keyof typeof PLACEMENTS;

export function placeFlags(placement: Placement): string[] {
  return Object.entries(PLACEMENTS[placement]).flatMap((entry) => ['--place', entry.join('=')]);
}

export interface RealTimeMatch extends Workload {
  placement: Placement;
  players: number;
  ticks: number;
  sampleMs: number;
  /** After this long the match is stopped, and its summary covers the ticks so far. */
  limitMs?: number;
}

export interface RealTimeResult {
  result: RunResult & { outputs: { Summary?: MatchSummary; Audit?: MatchAudit } };
  memory: MemoryUsage[];
}

export async function playRealTime({
  placement,
  sampleMs,
  limitMs,
  ...set
}: RealTimeMatch): Promise<RealTimeResult> {
  logProgress(`${set.players} players in real time: ${placement}`);
  const args = [
    packagePath('dist/bin/aif.js'),
    'run',
    'spg-online',
    '--bus',
    'nats',
    '--json',
    ...setFlags(set),
    ...placeFlags(placement),
  ];
  const running = promisify(execFile)(process.execPath, args, { maxBuffer: 2 ** 28 });
  // With its own timeout, execFile would throw away what a stopped run prints.
  const limit = limitMs && setTimeout(() => running.child.kill('SIGINT'), limitMs);
  const memory: MemoryUsage[] = [];
  const sampler = setInterval(() => memory.push(memoryUsageOf(running.child.pid!)), sampleMs);
  try {
    // A match that fails under its load has still been measured.
    const { stdout } = await running.catch((error: Error & { stdout?: string }) => {
      if (!error.stdout) throw error;
      return { stdout: error.stdout };
    });
    return { result: JSON.parse(stdout) as RealTimeResult['result'], memory };
  } finally {
    clearInterval(sampler);
    clearTimeout(limit);
  }
}
