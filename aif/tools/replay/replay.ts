import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { RunOptions, RunResult } from '../../control/workflow-run.js';
import type { AimNode, Graph } from '../../metadata/graph.js';
import { selectAims } from '../../metadata/select-aims.js';
import { InputError, messageOf } from '../../platform/errors.js';
import { cutOffNotice, portName, traceInfo, type TraceInfo } from '../../storage/trace/trace-info.js';
import { OutputComparator, type ReplayDifference } from './output-comparator.js';
import { changedResources, type RebuildOptions, rebuildWorkflow } from './rebuild-workflow.js';
import { ReplayRun } from './replay-run.js';
import { extractSubgraph, type Subgraph } from './subgraph.js';
import { type MessageMigrations, TracePlayer } from './trace-player.js';

export interface ReplayOptions
  extends RebuildOptions, Pick<RunOptions, 'bus' | 'logLevel' | 'timeouts' | 'onLog'> {
  /** The AIMs and composites to run. The default is the swapped ones, or the whole workflow if none is swapped. */
  only?: string[];
  /** How far apart two numbers may be and still agree; 0 by default. */
  tolerance?: number;
  /** They bring the messages of an earlier release's trace up to date. `aif-runtime/spg` has the game server's. */
  migrations?: MessageMigrations;
  /** Stops the replay. */
  signal?: AbortSignal;
}

export interface ReplayResult {
  /** `failed` and `stopped` mean that it ended early, with no difference until then. */
  status: 'agrees' | 'differs' | 'failed' | 'stopped';
  /** The AIMs that ran. */
  aims: string[];
  /** How many messages they were fed, and how many of theirs agreed with the trace. */
  fed: number;
  agreed: number;
  difference?: ReplayDifference;
  /** Whether the trace is incomplete, because its recording was interrupted. */
  cutOff: boolean;
  /** Reasons why the AIMs may not repeat the trace, or why their agreement proves less than it seems to. */
  notes: string[];
  error?: string;
}

const REAL_TIME_NOTE =
  'The trace was recorded in real time, so an AIM that sets timers or reads the clock cannot be expected to repeat. ' +
  'Record with --set clock=stepped to replay one.';

function chooseAims({ aims }: Graph, { only = [], swap = {} }: ReplayOptions): AimNode[] {
  const patterns = only.length > 0 ? only : Object.keys(swap);
  const chosen = patterns.flatMap((pattern) => {
    try {
      return selectAims(pattern, aims);
    } catch (error) {
      throw new InputError(`--only ${pattern}: ${messageOf(error)}`, { cause: error });
    }
  });
  return patterns.length === 0 ? aims : aims.filter((aim) => chosen.includes(aim));
}

/**
 * Refuses a trace that has no port of the subgraph. The trace of another workflow would otherwise agree with
 * anything.
 */
function checkTraceCovers(
  trace: string,
  { ports, workflow }: TraceInfo,
  subgraph: Subgraph,
  names: string[],
): void {
  if (ports.map(portName).some((name) => subgraph.feeds.has(name) || subgraph.outputs.has(name))) return;
  throw new InputError(
    `${trace}: holds no message to or from ${names.join(', ')}. It is a trace of ${workflow}; "aif trace info" lists its ports.`,
  );
}

function disturbanceNotes({ disturbed }: TraceInfo, names: string[]): string[] {
  return disturbed
    .filter(({ name }) => names.includes(name))
    .map(({ name, dropped, restarts, swaps }) => {
      const events = [
        dropped > 0 && `dropped ${dropped} of its messages`,
        restarts > 0 && 'was restarted',
        swaps > 0 && 'was swapped',
      ];
      return `${name} ${events.filter(Boolean).join(' and ')} in the recorded run, so it cannot be expected to repeat.`;
    });
}

/** Runs with a new, empty Storage, so that the live workflow's values are neither read nor changed. */
async function runIsolated(create: (home: string) => ReplayRun, signal?: AbortSignal): Promise<RunResult> {
  const home = await mkdtemp(join(tmpdir(), 'aif-replay-'));
  let replay: ReplayRun | undefined;
  const stop = (): void => void replay?.run.stop();
  try {
    replay = create(home);
    signal?.addEventListener('abort', stop);
    if (signal?.aborted) stop();
    return await replay.complete();
  } finally {
    signal?.removeEventListener('abort', stop);
    await rm(home, { recursive: true, force: true });
  }
}

function replayStatus(runStatus: RunResult['status'], difference?: ReplayDifference): ReplayResult['status'] {
  if (difference) return 'differs';
  return runStatus === 'completed' ? 'agrees' : runStatus;
}

/** Feeds a trace to some AIMs of its workflow, and finds the first output that differs. It throws for bad input. */
export async function replayTrace(trace: string, options: ReplayOptions = {}): Promise<ReplayResult> {
  const info = await traceInfo(trace);
  if (info.cutOff && info.messages === 0)
    throw new InputError(`${trace}: is cut off before its first whole chunk. Record it again.`);
  const workflow = rebuildWorkflow(trace, info, options);
  const aims = chooseAims(workflow.graph, options);
  const names = aims.map(({ name }) => name);
  const subgraph = extractSubgraph(workflow, aims);
  checkTraceCovers(trace, info, subgraph, names);
  const notes = [
    ...(info.cutOff ? [cutOffNotice(trace)] : []),
    ...(await changedResources(aims, info)),
    ...disturbanceNotes(info, names),
  ];

  const isStepped = info.clock === 'stepped';
  const comparator = new OutputComparator(options.tolerance ?? 0, isStepped);
  const player = new TracePlayer(trace, info, subgraph, comparator, options.migrations);
  const { bus, logLevel, timeouts, onLog, signal } = options;
  const { status, error } = await runIsolated(
    (home) => new ReplayRun(subgraph, player, comparator, { bus, logLevel, timeouts, onLog, home }),
    signal,
  );
  if (error?.isInputError) throw new InputError(error.message);
  if (status === 'completed') comparator.conclude(info.cutOff);

  const { difference, agreed } = comparator;
  if (difference && !isStepped) notes.push(REAL_TIME_NOTE);
  if (status === 'completed' && !difference && agreed === 0)
    notes.push('The part sent nothing, in the trace or now.');
  return {
    status: replayStatus(status, difference),
    aims: names,
    fed: player.fed,
    agreed,
    difference,
    cutOff: info.cutOff,
    notes,
    error: error?.message,
  };
}
