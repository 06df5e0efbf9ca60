// The most players that hold 60 Hz, in each placement.
import type { MatchSummary } from '../../spg/index.js';
import { CAN_MEASURE_MEMORY, type MemoryUsage } from './memory-usage.js';
import { type Placement, PLACEMENTS, playRealTime } from './real-time.js';
import { TARGETS, verdictOn } from './statistics.js';

export interface CapacitySize {
  /** The numbers of players that may be tried, in rising order. */
  ladder: number[];
  /** The one that each placement tries first, and whose memory is held to the target. */
  first: number;
  ticks: number;
}

export interface CapacityProbe {
  placement: Placement;
  players: number;
  holds: boolean;
  /** Of the match's ticks. One that was never played is late, and had no prediction. */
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
  /** 0 if no number held. */
  mostPlayers: Record<Placement, number>;
  trials: CapacityProbe[];
}

const TICK_MS = 1000 / 60;
const SAMPLE_MS = 1000;
const START_MS = 25_000;

/** The highest rung that holds, by bisection from `first`, or 0. It takes all below a rung that holds to hold too. */
export async function bisectCapacity(
  ladder: number[],
  first: number,
  holds: (players: number) => Promise<boolean>,
): Promise<number> {
  let [held, failed] = [-1, ladder.length];
  for (let rung = ladder.indexOf(first); failed - held > 1; rung = (held + failed) >> 1) {
    if (await holds(ladder[rung]!)) held = rung;
    else failed = rung;
  }
  return ladder[held] ?? 0;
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
      capacity.trials.push(await probeCapacity(placement, players, size.ticks, model));
      return capacity.trials.at(-1)!.holds;
    });
  }
  return capacity;
}
