// Plays real-time matches with `aif run`, as a user would, and samples their memory.
import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { RunError, type RunResult } from '../../aif/index.js';
import { packagePath } from '../../aif/platform/paths.js';
import type { MatchAudit } from '../../spg/anticheat/audit/auditor.js';
import type { MatchSummary } from '../../spg/index.js';
import { aif, playMatch, setFlags } from '../run-commands.js';
import { logProgress } from './interleave.js';
import { type MemoryUsage, memoryUsageOf } from './memory-usage.js';

/** The `--place` flags of each way to place the AIMs in processes. */
export const PLACEMENTS = {
  // With a process for each AIM, every tick crosses the broker six times.
  processes: [],
  oneWorker: ['*=all'],
  split: ['*=server', 'Twin=twin', 'Auditor=audit', 'Scorer=score'],
} satisfies Record<string, string[]>;
export type Placement = keyof typeof PLACEMENTS;

export interface RealTimeMatch {
  placement: Placement;
  players: number;
  ticks: number;
  model: string | undefined;
  sampleMs: number;
  /** After this long the match is stopped, and its summary covers the ticks so far. */
  limitMs?: number;
}

export interface RealTimeResult {
  result: RunResult & { outputs: { Summary?: MatchSummary; Audit?: MatchAudit } };
  memory: MemoryUsage[];
}

/**
 * Trains the twin and the cheat detector on bots. The networks have the same size, and so the same cost, as in
 * any model.
 */
export async function trainOnBots(folder: string): Promise<string> {
  const trace = join(folder, 'bots.mcap');
  const model = join(folder, 'model');
  await playMatch({ players: 16, ticks: 2400, clock: 'stepped' }, '--bus', 'inline', '--record', trace);
  const trained = await aif('train', trace, '--model', model, '--samples', '40000');
  if (!(trained as { detector?: { twin?: object } }).detector?.twin)
    throw new RunError('no cheat detector was trained');
  return model;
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
    ...PLACEMENTS[placement].flatMap((flag) => ['--place', flag]),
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
