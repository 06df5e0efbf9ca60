import type { FrameTracks } from '../../twin/history/frame-tracks.js';
import { rowAt } from '../../twin/history/track.js';
import type { Detector } from '../detector.js';
import type { Block } from '../evidence-filter.js';
import type { MatchMonitor } from './match-monitor.js';
import { type ScheduleState, TurnSchedule } from './turn-schedule.js';

/** A turn is long enough for a plain cheat to become a suspect, and no longer, so that the next one comes soon. */
const TURN_BLOCKS = 4;

/** How much of a live match is judged. */
export interface AuditBudget {
  /** How many players are judged at a time. */
  atATime: number;
  schedule: ScheduleState<string>;
  /** Whether there is nothing more to learn about a player, as after a kick. */
  isSettled: (player: string) => boolean;
}

/** A turn holds a whole window of the classifier, if there is one. */
export function blocksPerTurn({ windows, filter }: Detector): number {
  return Math.max(TURN_BLOCKS, Math.ceil((windows?.ticks ?? 0) / filter.blockTicks));
}

/**
 * Picks the blocks to judge in a match of more players than the budget. A period is the ticks of one block. Its blocks
 * are handed out evenly over the next period. Everyone's rows are kept, so a block has all of its history and gives the
 * same evidence as in a complete audit.
 */
export class MatchTurns {
  private readonly schedule: TurnSchedule<string>;
  private picked: string[] = [];
  private periodsLeft = 0;
  /** The ticks of the latest frames, which some tracks may still lack. */
  private readonly pendingTicks: number[] = [];
  /** The first tick of the period whose rows are being stored. */
  private storedFrom: number | undefined;
  /** The period that is being judged, and how many of its blocks and of the frames after it have gone by. */
  private judged = { fromTick: 0, blocks: 0, frames: 0 };

  constructor(
    private readonly detector: Detector,
    private readonly history: FrameTracks,
    private readonly monitor: MatchMonitor,
    private readonly budget: AuditBudget,
  ) {
    this.schedule = new TurnSchedule(budget.atATime, budget.schedule);
  }

  /** Call it once for each frame. If frames are missed, so are blocks, which lets an Auditor that is behind catch up. */
  dueBlocks(tick: number): Block[] {
    if (this.pendingTicks.push(tick) < this.history.batchFrames) return [];
    const storedTick = this.pendingTicks.shift()!;
    const { blockTicks } = this.detector.filter;
    const endedFrom = this.periodEndedBy(storedTick);
    if (endedFrom !== undefined) this.beginJudging(endedFrom);
    return this.blocksUpTo(Math.ceil((this.picked.length * ++this.judged.frames) / blockTicks));
  }

  /** The blocks that are left at the match's end. */
  remainingBlocks(): Block[] {
    this.history.catchUp();
    const blocks = this.blocksUpTo(Infinity);
    for (const tick of [...this.pendingTicks.splice(0), Infinity]) {
      const endedFrom = this.periodEndedBy(tick);
      if (endedFrom === undefined) continue;
      // The last turn is lengthened, since a new one would pass over the blocks that have not been added yet.
      if (this.picked.length > 0) this.periodsLeft++;
      this.beginJudging(endedFrom);
      blocks.push(...this.blocksUpTo(Infinity));
    }
    return blocks;
  }

  /** If a tick lies in a later period than the last one did, returns the first tick of that last period. */
  private periodEndedBy(tick: number): number | undefined {
    const { blockTicks } = this.detector.filter;
    const previous = this.storedFrom;
    this.storedFrom = blockTicks * Math.floor(tick / blockTicks);
    return previous === this.storedFrom ? undefined : previous;
  }

  private beginJudging(fromTick: number): void {
    const { monitor, budget } = this;
    if (this.periodsLeft === 0) {
      const players = this.history.tracks.map(({ player }) => player);
      const suspicionOf = (player: string): number =>
        budget.isSettled(player) ? 0 : monitor.suspicionOf(player);
      this.picked = [...this.schedule.nextTurn(players, suspicionOf).keys()];
      monitor.dropFormerVoters();
      this.periodsLeft = blocksPerTurn(this.detector);
      for (const player of this.picked) monitor.skipTo(player, fromTick);
    }
    this.periodsLeft--;
    this.judged = { fromTick, blocks: 0, frames: 0 };
  }

  private blocksUpTo(count: number): Block[] {
    const { history, judged } = this;
    const { filter } = this.detector;
    const players = this.picked.slice(judged.blocks, count);
    judged.blocks += players.length;
    return players.flatMap((player) => {
      const track = history.trackOf(Number(player));
      const from = rowAt(track, judged.fromTick - 1) + 1;
      const to = rowAt(track, judged.fromTick + filter.blockTicks - 1) + 1;
      return from < to ? filter.blockOf({ track, match: history.tracks, from, to }) : [];
    });
  }
}
