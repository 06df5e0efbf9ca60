// Finds the largest number of players at which a match holds 60 Hz, in each placement.
import type { MatchSummary } from '../../spg/index.js';
import { CAN_MEASURE_MEMORY, type MemoryUsage } from './memory-usage.js';
import { type Placement, PLACEMENTS, playRealTime } from './real-time.js';
import { TARGETS, verdictOn } from './statistics.js';

export interface CapacitySize {
  /** The numbers of players that the search may try, in rising order. */
  ladder: number[];
  /** The number of players that each placement tries first. The memory targets apply to that match. */
  first: number;
  ticks: number;
}

/** The result of one match in the search. */
export interface CapacityProbe {
  placement: Placement;
  players: number;
  holds: boolean;
  /** Both are shares of the match's ticks. A tick that was never played counts as late, and as having no prediction. */
  lateRatio: number;
  unpredictedRatio: number;
  /** How many messages the Auditor had no time for. */
  unaudited: number;
  auditLayers: string[];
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
  holds: (players: number) => Promise<boolean>,
): Promise<number> {
  let highestHeld = -1;
  let lowestFailed = counts.length;
  let index = counts.indexOf(first);
  while (lowestFailed - highestHeld > 1) {
    if (await holds(counts[index]!)) highestHeld = index;
    else lowestFailed = index;
    index = Math.floor((highestHeld + lowestFailed) / 2);
  }
  return counts[highestHeld] ?? 0;
}

export async function probeCapacity(
  placement: Placement,
  players: number,
  ticks: number,
  model: string | undefined,
): Promise<CapacityProbe> {
  const limitMs = Math.ceil(START_MS + ticks * TICK_MS);
  const { result, memory } = await playRealTime({
    placement,
    players,
    ticks,
    model,
    sampleMs: SAMPLE_MS,
    limitMs,
  });
  const { Summary: summary, Audit: audit } = result.outputs;
  const unplayed = ticks - (summary?.ticks ?? 0);
  const lateRatio = (unplayed + (summary?.lateTicks ?? 0)) / ticks;
  const ranCleanly = result.status === 'completed' && result.aims.every(({ restarts }) => restarts === 0);
  return {
    placement,
    players,
    holds: ranCleanly && verdictOn(lateRatio, TARGETS.lateRatio) === 'met',
    lateRatio,
    unpredictedRatio: (unplayed + (summary?.twin.missedTicks ?? 0)) / ticks,
    unaudited: result.aims.find(({ name }) => name === 'Auditor')?.dropped ?? 0,
    auditLayers: audit?.layers ?? [],
    tickDelayMs: summary?.tickDelayMs,
    peak: CAN_MEASURE_MEMORY && ranCleanly ? memory.sort((a, b) => b.megabytes - a.megabytes)[0] : undefined,
  };
}

export async function measureCapacity(model: string, size: CapacitySize): Promise<CapacityResult> {
  const capacity: CapacityResult = {
    size,
    mostPlayers: { processes: 0, oneWorker: 0, split: 0 },
    trials: [],
  };
  for (const placement of Object.keys(PLACEMENTS) as Placement[]) {
    capacity.mostPlayers[placement] = await bisectCapacity(size.ladder, size.first, async (players) => {
      const probe = await probeCapacity(placement, players, size.ticks, model);
      capacity.trials.push(probe);
      return probe.holds;
    });
  }
  return capacity;
}
