// Finds the largest number of players at which a match holds 60 Hz, in each placement.
import type { MatchAudit, MatchSummary } from '../../spg/index.js';
import { CAN_MEASURE_MEMORY, type MemoryUsage } from './memory-usage.js';
import { type Placement, PLACEMENTS, playRealTime } from './real-time.js';
import { TARGETS, verdictOn } from './statistics.js';
import type { Workload } from './workload.js';

export interface CapacitySize {
  /** The numbers of players that the search may try, in rising order. */
  ladder: number[];
  /** The number of players that each placement tries first. */
  first: Record<Placement, number>;
  /** The number of players of the small matches, which are played only for their memory. */
  few: number;
  ticks: number;
}

/** The result of one match in the search. */
export interface CapacityProbe {
  placement: Placement;
  players: number;
  holds: boolean;
  /** The share of the match's ticks that were late. One that was never played counts as late. */
  lateRatio: number;
  /** Of the ticks that needed the twin, the share for which its GSp came too late. */
  unpredictedRatio: number;
  /** The shares of all play that the Auditor had promised to judge, and did judge. */
  audited?: MatchAudit['share'];
  tickDelayMs?: MatchSummary['tickDelayMs'];
  /** Absent unless the match was played through. */
  peak?: MemoryUsage;
}

export interface CapacityResult {
  size: CapacitySize;
  /** The largest number of players that held, or 0 if none did. */
  mostPlayers: Record<Placement, number>;
  /** Every match of the search, in the order in which they were played. */
  trials: CapacityProbe[];
}

const TICK_MS = 1000 / 60;
const SAMPLE_MS = 1000;
const START_MS = 25_000;

/** Bisects the rising `counts`, starting at `first`, for the largest that holds. It returns 0 if none does. */
export async function bisectCapacity(
  counts: number[],
  first: number,
  isHeld: (players: number) => Promise<boolean>,
): Promise<number> {
  let highestHeld = -1;
  let lowestFailed = counts.length;
  let index = counts.indexOf(first);
  while (lowestFailed - highestHeld > 1) {
    if (await isHeld(counts[index]!)) highestHeld = index;
    else lowestFailed = index;
    index = Math.floor((highestHeld + lowestFailed) / 2);
  }
  return counts[highestHeld] ?? 0;
}

/** Whether ticks were on time, the twin was too, and the Auditor judged as much as it had promised. */
export function holds(probe: Pick<CapacityProbe, 'lateRatio' | 'unpredictedRatio' | 'audited'>): boolean {
  const { lateRatio, unpredictedRatio, audited } = probe;
  return (
    verdictOn(lateRatio, TARGETS.lateRatio) === 'met' &&
    verdictOn(unpredictedRatio, TARGETS.unpredictedRatio) === 'met' &&
    audited !== undefined &&
    audited.planned > 0 &&
    audited.judged >= audited.planned
  );
}

export async function probeCapacity(
  placement: Placement,
  players: number,
  ticks: number,
  workload: Workload,
): Promise<CapacityProbe> {
  const limitMs = Math.ceil(START_MS + ticks * TICK_MS);
  const { result, memory } = await playRealTime({
    placement,
    players,
    ticks,
    ...workload,
    sampleMs: SAMPLE_MS,
    limitMs,
  });
  const { Summary: summary, Audit: audit } = result.outputs;
  const unplayed = ticks - (summary?.ticks ?? 0);
  const lateRatio = (unplayed + (summary?.lateTicks ?? 0)) / ticks;
  const ranCleanly = result.status === 'completed' && result.aims.every(({ restarts }) => restarts === 0);
  const { missedTicks = 0, neededTicks = 0 } = summary?.twin ?? {};
  const unpredictedRatio = (unplayed + missedTicks) / Math.max(1, unplayed + neededTicks);
  return {
    placement,
    players,
    holds: ranCleanly && holds({ lateRatio, unpredictedRatio, audited: audit?.share }),
    lateRatio,
    unpredictedRatio,
    audited: audit?.share,
    tickDelayMs: summary?.tickDelayMs,
    peak: CAN_MEASURE_MEMORY && ranCleanly ? memory.sort((a, b) => b.megabytes - a.megabytes)[0] : undefined,
  };
}

export async function measureCapacity(workload: Workload, size: CapacitySize): Promise<CapacityResult> {
  const trials: CapacityProbe[] = [];
  const play = async (placement: Placement, players: number): Promise<boolean> => {
    const known = trials.find((probe) => probe.placement === placement && probe.players === players);
    if (!known) trials.push(await probeCapacity(placement, players, size.ticks, workload));
    return (known ?? trials.at(-1)!).holds;
  };
  const mostPlayers = { processes: 0, oneWorker: 0, split: 0 };
  for (const placement of Object.keys(PLACEMENTS) as Placement[]) {
    const first = size.first[placement];
    mostPlayers[placement] = await bisectCapacity(size.ladder, first, (players) => play(placement, players));
    if (placement !== 'split') await play(placement, size.few);
  }
  return { size, mostPlayers, trials };
}
