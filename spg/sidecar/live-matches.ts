import { InputError } from '../../aif/sdk/index.js';
import type { Layout } from '../game/layout.generated.js';
import { layoutDifference } from '../game/layout.js';
import { LiveMatch, type SavedMatch } from './live-match.js';
import { MatchAudit, type Scrutiny } from './match-audit.js';
import type { TickRequest } from './protocol.generated.js';
import { Refusal } from './protocol.js';
import type { Row } from './read-request.js';
import { rowBytes } from './recent-rows.js';
import type { ServedGame } from './served-game.js';

export interface MatchLimits {
  matches: number;
  players: number;
  idleSeconds: number;
}

export interface SavedMatches {
  layout: Layout;
  names: string[];
  begun: number;
  matches: [string, SavedMatch][];
}

/** These count players who have left, too, until they are forgotten. */
export const MAX_REMEMBERED = { match: 2048, all: 8192 };
/** A snapshot is taken at least once a second, and holds predictions up meanwhile. */
const SNAPSHOT_ROWS_BYTES = 1024 * 1024;
const MIN_SAVED_ROWS = 3;

/** Every match that is being served, by its id. */
export class LiveMatches {
  /** The one that has been idle longest comes first. */
  private readonly byId = new Map<string, LiveMatch>();
  private begun = 0;

  constructor(
    private readonly game: ServedGame,
    private readonly limits: MatchLimits,
    private readonly scrutiny?: Scrutiny,
  ) {}

  /**
   * The match of a request, moved on to its tick. Ticks that start over are a new match. Throws a `Refusal`, and
   * changes nothing, if the request would pass a limit.
   */
  enter(request: TickRequest, rows: Row[], nowMs: number): { match: LiveMatch; isNew: boolean } {
    const known = this.byId.get(request.match);
    const { matches } = this.limits;
    if (!known && this.byId.size >= matches) {
      const cause = `the sidecar has its limit of ${matches} matches. End those that are over, or raise "matches".`;
      throw new Refusal('limit', 'match', cause);
    }
    const going = known && request.tick >= known.tick ? known : undefined;
    this.checkRoom(request, rows, going);
    const match = going ?? new LiveMatch(this.game, `${nowMs}/${++this.begun}`, this.auditFrom());
    [match.tick, match.heardAtMs] = [request.tick, nowMs];
    this.byId.delete(request.match);
    this.byId.set(request.match, match);
    return { match, isNew: !going };
  }

  end(id: string): LiveMatch | undefined {
    const match = this.byId.get(id);
    this.byId.delete(id);
    return match;
  }

  idleAt(nowMs: number): string[] {
    const idle = [];
    for (const [id, { heardAtMs }] of this.byId) {
      if (nowMs - heardAtMs < this.limits.idleSeconds * 1000) break;
      idle.push(id);
    }
    return idle;
  }

  clear(): void {
    this.byId.clear();
  }

  get ids(): string[] {
    return [...this.byId.keys()];
  }

  /** Of those among these matches that exist. */
  snapshot(ids = this.ids): SavedMatches {
    const { layout, columns } = this.game;
    const share = SNAPSHOT_ROWS_BYTES / rowBytes(columns) / Math.max(1, this.remembered());
    const rowsEach = Math.max(MIN_SAVED_ROWS, Math.floor(share));
    return {
      layout,
      names: columns.map(({ name }) => name),
      begun: this.begun,
      matches: ids.filter((id) => this.byId.has(id)).map((id) => [id, this.byId.get(id)!.snapshot(rowsEach)]),
    };
  }

  /** Adds to the matches that are here, whatever the limits. */
  restore({ layout, names, begun, matches }: SavedMatches): void {
    const difference = layoutDifference(layout, this.game.layout);
    if (difference) throw new InputError(`the matches being served have another layout: ${difference}`);
    this.begun = Math.max(this.begun, begun);
    for (const [id, saved] of matches)
      this.byId.set(id, LiveMatch.restore(this.game, saved, names, this.auditFrom(saved)));
  }

  private auditFrom(saved?: SavedMatch): MatchAudit | undefined {
    return this.scrutiny && new MatchAudit(this.scrutiny, saved?.audit ?? undefined);
  }

  private remembered(): number {
    let count = 0;
    for (const { size } of this.byId.values()) count += size;
    return count;
  }

  private checkRoom({ tick, left = [] }: TickRequest, rows: Row[], match: LiveMatch | undefined): void {
    const present = new Set(match?.playersHeard(tick - this.game.maxAhead));
    const joining = new Set(rows.map(({ player }) => player).filter((player) => !present.has(player)));
    if (joining.size === 0) return;
    const leaving = new Set(left.filter((player) => present.has(player) || joining.has(player)));
    const { players } = this.limits;
    if (present.size + joining.size - leaving.size > players) {
      const cause = `the match would pass its limit of ${players} players. Name those who have gone in "left", or raise "players".`;
      throw new Refusal('limit', 'players', cause);
    }
    const added = [...joining].filter((player) => !match?.remembers(player)).length;
    const own = (match?.sizeAt(tick) ?? 0) + added;
    if (own > MAX_REMEMBERED.match || this.remembered() - (match?.size ?? 0) + own > MAX_REMEMBERED.all) {
      const cause =
        `a sidecar remembers ${MAX_REMEMBERED.match} recent players of a match, and ${MAX_REMEMBERED.all} in all. ` +
        'Keep one name for each player, or share the matches among several sidecars.';
      throw new Refusal('limit', 'players', cause);
    }
  }
}
