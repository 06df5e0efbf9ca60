// Runs one sidecar under one load.
import { WorkflowRun } from '../../aif/index.js';
import { quantile } from '../../netcode/quantile.js';
import type { SidecarSummary } from '../../spg/sidecar/wire.generated.js';
import { sum } from '../../spg/statistics.js';
import { logProgress } from './interleave.js';
import { encodeMatches, play, TICK_MS } from './sidecar-load.js';

export interface SidecarPlay {
  model: string;
  /** A recording or a trace of the model's game. */
  recording: string;
}

export interface TrialSettings extends SidecarPlay {
  matches: number;
  warmUpSeconds: number;
  seconds: number;
  replicas?: number;
  /** How many connections the matches share. By default, each has its own. */
  connections?: number;
  prefetch?: boolean;
  /** The first Forecaster gets this signal a quarter of the way through. */
  fault?: NodeJS.Signals;
}

/** A time is infinite if the sidecar fell so far behind that the load was ended. */
export interface SidecarTrial extends Pick<TrialSettings, 'matches' | 'connections' | 'seconds' | 'fault'> {
  replicas: number;
  /** The share of the requests after the warm-up that had no predictions within a tick of when they were due. */
  lateRatio: number;
  medianMs: number;
  p99Ms: number;
  /** The longest round trip from the fault on. */
  pauseMs?: number;
  /** These three include the warm-up. */
  meanBatch: number;
  judgedShare: number;
  /** The workers' processor time for each request. It is absent where that cannot be measured. */
  cpuMicroseconds?: number;
}

/** The load ends when the sidecar is this far behind. A fault may need a restart, which takes longer. */
const MAX_LAG_MS = { usual: 4000, withFault: 20_000 };

async function readUsage(run: WorkflowRun): Promise<{ cpuMs: number; judgedRows: number }> {
  const { aims } = await run.stats();
  const counters = aims.flatMap(({ readings }) => readings?.counters ?? []);
  return {
    cpuMs: sum([...new Map(aims.map(({ pid, usage }) => [pid, usage?.cpuMs ?? NaN])).values()]),
    judgedRows: sum(
      counters.filter(({ name }) => name === 'sidecar_judged_rows_total').map(({ value }) => value),
    ),
  };
}

export async function runSidecarTrial(settings: TrialSettings): Promise<SidecarTrial> {
  const { model, matches, connections, seconds, replicas = 1, prefetch, fault } = settings;
  logProgress(`${matches} matches in a sidecar${fault ? `, with ${fault}` : ''}`);
  const warmUpSteps = Math.round((1000 * settings.warmUpSeconds) / TICK_MS);
  const steps = warmUpSteps + Math.round((1000 * seconds) / TICK_MS);
  const faultStep = warmUpSteps + Math.floor((steps - warmUpSteps) / 4);
  const encoded = await encodeMatches(settings.recording, { matches, steps, prefetch });

  let onListening!: (url: string) => void;
  const listening = new Promise<string>((resolve) => (onListening = resolve));
  const run = new WorkflowRun('spg-sidecar', {
    bus: 'nats',
    set: { port: 0, model, replicas, matches },
    onLog: ({ msg }) => msg?.startsWith('listening on ') && onListening(msg.split(' ')[2]!),
  });
  try {
    if (!(await run.start())) throw new Error((await run.result).error?.message);
    const { pid } = run.aims.find(({ name }) => name.startsWith('Forecaster'))!;
    const before = await readUsage(run);
    const all = await play(await listening, encoded, {
      steps,
      connections,
      maxLagMs: fault ? MAX_LAG_MS.withFault : MAX_LAG_MS.usual,
      onStep: (step) => fault && step === faultStep && process.kill(pid, fault),
    });
    const after = await readUsage(run);
    const { ticks, rows, batches } = (await run.stop()).outputs['Summary'] as SidecarSummary;
    const roundTripsMs = [...all.subarray(warmUpSteps * matches)];
    // The requests of the step before the fault may still be under way.
    const sinceFault = all.subarray((faultStep - 1) * matches);
    return {
      matches,
      connections,
      seconds,
      replicas,
      fault,
      lateRatio: roundTripsMs.filter((ms) => ms > TICK_MS).length / roundTripsMs.length,
      medianMs: quantile(roundTripsMs, 0.5, 'lower')!,
      p99Ms: quantile(roundTripsMs, 0.99, 'lower')!,
      pauseMs: fault && sinceFault.reduce((longest, ms) => Math.max(longest, ms)),
      meanBatch: batches.meanSize,
      judgedShare: after.judgedRows / Math.max(1, rows),
      cpuMicroseconds: (!fault && (1000 * (after.cpuMs - before.cpuMs)) / ticks) || undefined,
    };
  } finally {
    await run.stop();
  }
}
