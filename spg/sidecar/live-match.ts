import type { Cell } from '../twin/columns.js';
import { MatchTracks } from '../twin/history/match-tracks.js';
import type { Spot } from '../twin/history/track.js';
import type { MatchAudit, SavedAudit } from './match-audit.js';
import type { PlayerVerdict } from './protocol.generated.js';
import { readSavedRows, RecentRows, type SavedRows } from './recent-rows.js';
import type { ServedGame } from './served-game.js';

export interface SavedMatch {
  serial: string;
  tick: number;
  heardAtMs: number;
  left: string[];
  rows: SavedRows;
  audit?: SavedAudit | null;
}

/** One match of a server: who is in it, and what has been heard of them. */
export class LiveMatch {
  /** The server's latest. */
  tick = -Infinity;
  heardAtMs = 0;

  private readonly history: MatchTracks;
  private readonly recent: RecentRows;
  /** One who has left stays until their history is forgotten, since others' predictions may look at it. */
  private readonly roster = new Map<string, { tick: number; hasLeft: boolean }>();

  /** `serial` tells it from any other match that has had its id. */
  constructor(
    private readonly game: ServedGame,
    readonly serial: string,
    private readonly audit?: MatchAudit,
  ) {
    this.history = new MatchTracks(game.classic.format, game.layout);
    this.recent = new RecentRows(game.columns);
  }

  static restore(game: ServedGame, saved: SavedMatch, savedNames: string[], audit?: MatchAudit): LiveMatch {
    const match = new LiveMatch(game, saved.serial, audit);
    for (const row of readSavedRows(saved.rows, savedNames, game.columns)) match.add(...row);
    for (const player of saved.left) match.leave(player);
    [match.tick, match.heardAtMs] = [saved.tick, saved.heardAtMs];
    return match;
  }

  /** How many players take memory, present or not. */
  get size(): number {
    return this.roster.size;
  }

  /** How many of them still will at a later tick. */
  sizeAt(later: number): number {
    return [...this.roster.values()].filter(({ tick }) => tick >= later - this.game.maxAhead).length;
  }

  remembers(player: string): boolean {
    return this.roster.has(player);
  }

  /** Those who have not left, and were last heard between these ticks. */
  playersHeard(from: number, to = Infinity): string[] {
    const players = [];
    for (const [player, { tick, hasLeft }] of this.roster)
      if (!hasLeft && tick >= from && tick <= to) players.push(player);
    return players;
  }

  /** Returns false, and adds nothing, if the row is too old or not the player's latest. */
  add(player: string, tick: number, cells: Cell[]): boolean {
    if (tick < this.tick - this.game.maxAhead || !this.history.add(player, tick, cells)) return false;
    this.recent.add(player, tick, cells);
    this.roster.set(player, { tick, hasLeft: false });
    return true;
  }

  leave(player: string): void {
    const entry = this.roster.get(player);
    if (entry) entry.hasLeft = true;
  }

  /** What to predict the player from, unless they are not here or that tick is too far from their last row. */
  spotFor(player: string, tick: number): Spot | undefined {
    const entry = this.roster.get(player);
    if (!entry || entry.hasLeft || tick - entry.tick > this.game.maxAhead) return undefined;
    return this.history.latest(player);
  }

  /** The players who have just been flagged or cleared. */
  judge(hasEnded = false): PlayerVerdict[] {
    return this.audit?.judge(this.history.tracks, hasEnded ? Infinity : this.tick) ?? [];
  }

  /** Those of the flagged players who are here. */
  get flagged(): string[] {
    return [...(this.audit?.flagged ?? [])].filter((player) => this.roster.get(player)?.hasLeft === false);
  }

  /** Ends every spot that was taken of it. */
  forget(): void {
    this.history.forget(this.tick);
    for (const [player, { tick }] of this.roster) {
      if (tick >= this.tick - this.game.maxAhead) continue;
      this.roster.delete(player);
      this.recent.drop(player);
    }
  }

  snapshot(rowsEach: number): SavedMatch {
    const { serial, tick, heardAtMs } = this;
    const left = [...this.roster].filter(([, { hasLeft }]) => hasLeft).map(([player]) => player);
    return {
      serial,
      tick,
      heardAtMs,
      left,
      rows: this.recent.save(rowsEach),
      audit: this.audit?.snapshot() ?? null,
    };
  }
}
