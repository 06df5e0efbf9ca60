import { sum } from '../../statistics.js';
import type { Block } from '../evidence-filter.js';

export interface AuditShare {
  /** The share of all players' ticks that `auditBudget` allows the model to judge. It is 0 with no cheat detector. */
  planned: number;
  /** The share that it did judge. It is under `planned` only if the Auditor fell behind, was restarted or was swapped. */
  judged: number;
}

/** Snapshots store these keys. */
export interface ShareCounts {
  /** The match's ticks so far, with those whose Game State was missed. */
  ticks: number;
  /** How many ticks of all players the budget has allowed. */
  planned: number;
  /** How many ticks of each player were judged. */
  judged: Uint32Array;
}

/** Counts how much of a live match is judged. The counts are whole numbers, so equal shares compare as equal. */
export class JudgedShare {
  readonly counts: ShareCounts;

  constructor(
    private readonly players: number,
    private readonly playersAtATime: number,
    saved?: ShareCounts,
  ) {
    this.counts = saved ?? { ticks: 0, planned: 0, judged: new Uint32Array(players) };
  }

  advanceTo(tick: number): void {
    const { counts } = this;
    const newTicks = Math.max(0, tick + 1 - counts.ticks);
    counts.ticks += newTicks;
    counts.planned += newTicks * Math.min(this.players, this.playersAtATime);
  }

  addBlock({ track, from, to }: Block): void {
    this.counts.judged[Number(track.player)]! += to - from;
  }

  ofMatch(): AuditShare {
    const { ticks, planned, judged } = this.counts;
    const total = Math.max(1, ticks * this.players);
    return { planned: planned / total, judged: sum([...judged]) / total };
  }

  ofPlayer(player: string): number {
    const { ticks, judged } = this.counts;
    return (judged[Number(player)] ?? 0) / Math.max(1, ticks);
  }
}
