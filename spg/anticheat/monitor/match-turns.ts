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
  /** The first tick of the period that is being played. */
  private playedFrom: number | undefined;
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
    const { blockTicks } = this.detector.filter;
    const periodStart = tick - (tick % blockTicks);
    if (periodStart > (this.playedFrom ??= periodStart)) {
      this.beginJudging(this.playedFrom);
      this.playedFrom = periodStart;
    }
    return this.blocksUpTo(Math.ceil((this.picked.length * ++this.judged.frames) / blockTicks));
  }

  /** The blocks that are left at the match's end. */
  remainingBlocks(): Block[] {
    if (this.playedFrom === undefined) return [];
    const earlier = this.blocksUpTo(Infinity);
    // The last period lengthens the last turn, since a new one would skip the blocks that have not been added yet.
    if (this.picked.length > 0) this.periodsLeft++;
    this.beginJudging(this.playedFrom);
    this.playedFrom = undefined;
    return [...earlier, ...this.blocksUpTo(Infinity)];
  }

  private beginJudging(fromTick: number): void {
    const { monitor, budget } = this;
    if (this.periodsLeft === 0) {
      const players = this.history.tracks.map(({ player }) => player);
      const suspicionOf = (player: string): number =>
        budget.isSettled(player) ? 0 : monitor.suspicionOf(player);
      this.picked = [...this.schedule.nextTurn(players, suspicionOf).keys()];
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
