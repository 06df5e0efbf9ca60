import { hash } from 'node:crypto';
import type { Detector } from '../../anticheat/detector.js';
import { blocksPerTurn } from '../../anticheat/monitor/match-turns.js';
import {
  newScheduleState,
  type Role,
  type ScheduleState,
  TurnSchedule,
} from '../../anticheat/monitor/turn-schedule.js';
import type { LiveMatch } from './live-match.js';
import { FEW_PLAYERS, type Load } from './load.js';

/** Joins a match's id and a player's. Neither can contain it. */
const SEPARATOR = '\n';

/**
 * Keeps the audits of all of a replica's matches within one budget. With more players than that, they are judged in
 * turns. It also spaces the blocks out, since those of many matches fall due together.
 */
export class AuditTurns {
  /** Whether only some of the players are being judged. */
  isRationed = false;

  /** It is undefined until the budget is first exceeded. */
  private state: ScheduleState<string> | undefined;
  private readonly turnMs: number;
  private turnEndMs = -Infinity;
  private load: Load = { players: 0, isBehind: false };
  private judgedShare = 1;
  /** How many blocks may be measured now. */
  private credit = 0;

  /** `budget` is how many players are judged at a time. */
  constructor(
    detector: Detector,
    private readonly budget: number,
  ) {
    const { filter, manifest } = detector;
    this.turnMs = (1000 * blocksPerTurn(detector) * filter.blockTicks) / manifest.layout.tickRate;
  }

  /** Call it before each batch. It begins a turn if one is due. */
  update(matches: ReadonlyMap<string, LiveMatch>, batchId: string, load: Load, nowMs: number): void {
    const mayOverflow = !this.isRationed && load.players > Math.max(this.budget, this.load.players);
    this.load = load;
    if (mayOverflow || nowMs >= this.turnEndMs) this.beginTurn(matches, batchId, nowMs);
  }

  snapshot(): ScheduleState<string> | undefined {
    return this.isRationed ? this.state : undefined;
  }

  /** Goes on from a snapshot, with a new turn at the next batch. Call it before the matches are restored. */
  restore(state: ScheduleState<string> | undefined): void {
    this.state = state;
    this.isRationed = state !== undefined;
    this.turnEndMs = -Infinity;
    this.credit = 0;
  }

  /** How many blocks a request may measure, given how many its match would need if all its players were judged. */
  allowance(blocks: number): number {
    if (!this.isRationed && this.load.players <= FEW_PLAYERS) return Math.ceil(blocks);
    const earned = blocks * this.judgedShare;
    this.credit = Math.min(1, this.credit) + earned;
    return this.isRationed && this.load.isBehind ? 0 : Math.floor(this.credit);
  }

  spend(blocks: number): void {
    this.credit = Math.max(0, this.credit - blocks);
  }

  private beginTurn(matches: ReadonlyMap<string, LiveMatch>, batchId: string, nowMs: number): void {
    this.turnEndMs = nowMs + this.turnMs;
    const suspicions = new Map<string, number>();
    for (const [id, match] of matches) {
      // A match that has fallen silent has nothing to judge.
      if (nowMs - match.heardAtMs > this.turnMs) continue;
      for (const player of match.playersPresent)
        suspicions.set(id + SEPARATOR + player, match.audit!.suspicionOf(player));
    }
    const wasRationed = this.isRationed;
    this.isRationed = suspicions.size > this.budget;
    this.judgedShare = Math.min(1, this.budget / suspicions.size);
    if (!this.isRationed && !wasRationed) return;
    const picked = this.isRationed ? this.pick(suspicions, batchId) : undefined;
    for (const [id, match] of matches) match.beginTurn(picked && (picked.get(id) ?? new Map()));
  }

  /** By match, the players whose turn it is. */
  private pick(suspicions: Map<string, number>, batchId: string): Map<string, Map<string, Role>> {
    // A batch's id is random and no player sees it, so the order of turns is secret and yet a replay repeats it.
    this.state ??= newScheduleState(hash('sha256', batchId, 'buffer').readUInt32LE());
    const schedule = new TurnSchedule(this.budget, this.state);
    const byMatch = new Map<string, Map<string, Role>>();
    for (const [key, role] of schedule.nextTurn([...suspicions.keys()], (each) => suspicions.get(each)!)) {
      const [id, player] = key.split(SEPARATOR) as [string, string];
      byMatch.set(id, (byMatch.get(id) ?? new Map<string, Role>()).set(player, role));
    }
    return byMatch;
  }
}
