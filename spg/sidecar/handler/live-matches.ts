import { InputError } from '../../../aif/sdk/index.js';
import type { Layout } from '../../game/layout.generated.js';
import { layoutDifference } from '../../game/layout.js';
import { type MatchesV1, upgradeMatches } from '../migrations/snapshot-v1.js';
import type { PlayerIds, PlayerVerdict, TickRequest } from '../protocol.generated.js';
import { RequestError } from '../protocol.js';
import type { ServedGame } from '../served-game.js';
import { type AcceptedRequest, TickCounter } from '../ticks/tick-counter.js';
import { type AuditSettings, LiveAudit } from './live-audit.js';
import { LiveMatch, type SavedMatch } from './live-match.js';
import type { RequestRow } from './read-request.js';
import { rowBytes } from './recent-rows.js';

export interface MatchLimits {
  matches: number;
  players: number;
  idleSeconds: number;
}

/** The last verdicts of a match that fell idle, which had no reply to go in. */
interface Undelivered {
  heardAtMs: number;
  verdicts: PlayerVerdict[];
}

export interface SavedMatches {
  version: 2;
  layout: Layout;
  names: string[];
  begun: number;
  matches: [string, SavedMatch][];
  undelivered: [string, Undelivered][];
}

/** What a request does to its match. */
export interface MatchUpdate {
  match: LiveMatch;
  /** The round that `match` follows, if it has just begun. The caller ends it. */
  previousRound?: LiveMatch;
  isNew: boolean;
  /** The request's, as `match` counts. */
  tick: number;
  /** None if the request is held. */
  accepted: AcceptedRequest[];
}

/** These count players who have left, too, until they are forgotten. */
export const MAX_REMEMBERED = { match: 2048, all: 8192 };
/** A snapshot is taken at least once a second, and holds predictions up meanwhile. */
const SNAPSHOT_ROWS_BYTES = 1024 * 1024;
const MIN_SAVED_ROWS = 3;
/** Of matches. The log and the port have had these verdicts already. */
const MAX_UNDELIVERED = 1024;

/** Every match that is being served, by its id. */
export class LiveMatches {
  /** The one that has been idle longest comes first. */
  private readonly byId = new Map<string, LiveMatch>();
  private readonly undelivered = new Map<string, Undelivered>();
  private begun = 0;

  constructor(
    private readonly game: ServedGame,
    private readonly limits: MatchLimits & { ids: PlayerIds },
    private readonly auditSettings?: AuditSettings,
  ) {}

  /** Moves a request's match on to its tick. Throws a `Refusal`, and changes nothing, if it would pass a limit. */
  advance(request: TickRequest, rows: RequestRow[], nowMs: number): MatchUpdate {
    const known = this.byId.get(request.match);
    const { matches } = this.limits;
    if (!known && this.byId.size >= matches) {
      const cause = `the sidecar has its limit of ${matches} matches. End those that are over, or raise "matches".`;
      throw new RequestError('limit', 'match', cause);
    }
    const counter = known?.counter ?? new TickCounter(this.game.maxAhead);
    const placement = counter.place(request);
    const previousRound = placement.order === 'restart' ? known : undefined;
    const ongoing = previousRound ? undefined : known;
    const tick = Math.max(placement.tick, counter.tick);
    this.checkPlayerLimits(tick, request, rows, placement.order === 'held' ? undefined : ongoing);
    const match = ongoing ?? this.begin(`${nowMs}/${++this.begun}`, counter, previousRound);
    [match.heardAtMs, match.ids] = [nowMs, request.ids ?? match.ids];
    this.byId.delete(request.match);
    this.byId.set(request.match, match);
    const accepted = match.counter.accept(request, placement);
    return { match, previousRound, isNew: !ongoing, tick: accepted.at(-1)?.tick ?? placement.tick, accepted };
  }

  end(id: string): LiveMatch | undefined {
    const match = this.byId.get(id);
    this.byId.delete(id);
    return match;
  }

  /** Keeps verdicts for the next request that names the match. Gives the id of a match whose own had to make room. */
  holdVerdicts(id: string, { heardAtMs }: LiveMatch, verdicts: PlayerVerdict[]): string | undefined {
    if (verdicts.length > 0) this.undelivered.set(id, { heardAtMs, verdicts });
    if (this.undelivered.size <= MAX_UNDELIVERED) return undefined;
    const [oldest] = this.undelivered.keys();
    this.undelivered.delete(oldest!);
    return oldest;
  }

  takeVerdicts(id: string): PlayerVerdict[] {
    const held = this.undelivered.get(id);
    this.undelivered.delete(id);
    return held?.verdicts ?? [];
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
    this.undelivered.clear();
  }

  get ids(): string[] {
    return [...this.byId.keys(), ...this.undelivered.keys()];
  }

  /** Of those among these matches that exist. */
  snapshot(ids = this.ids): SavedMatches {
    const { layout, columns } = this.game;
    const share = SNAPSHOT_ROWS_BYTES / rowBytes(columns) / Math.max(1, this.remembered());
    const rowsPerPlayer = Math.max(MIN_SAVED_ROWS, Math.floor(share));
    return {
      version: 2,
      layout,
      names: columns.map(({ name }) => name),
      begun: this.begun,
      matches: ids
        .filter((id) => this.byId.has(id))
        .map((id) => [id, this.byId.get(id)!.snapshot(rowsPerPlayer)]),
      undelivered: ids.filter((id) => this.undelivered.has(id)).map((id) => [id, this.undelivered.get(id)!]),
    };
  }

  /** Adds to the matches that are here, whatever the limits. */
  restore(saved: SavedMatches | MatchesV1): void {
    const { layout, names, begun, matches, undelivered } = saved.version ? saved : upgradeMatches(saved);
    const difference = layoutDifference(layout, this.game.layout);
    if (difference) throw new InputError(`the matches being served have another layout: ${difference}`);
    this.begun = Math.max(this.begun, begun);
    for (const [id, match] of matches)
      this.byId.set(id, LiveMatch.restore(this.game, match, names, this.auditSettings));
    for (const [id, held] of undelivered) this.undelivered.set(id, held);
  }

  private begin(serial: string, counter: TickCounter, previousRound: LiveMatch | undefined): LiveMatch {
    const { game, auditSettings } = this;
    if (previousRound) return previousRound.nextRound(serial, auditSettings);
    const match = new LiveMatch(game, serial, counter, auditSettings && new LiveAudit(auditSettings));
    match.ids = this.limits.ids;
    return match;
  }

  private remembered(): number {
    let count = 0;
    for (const { size } of this.byId.values()) count += size;
    return count;
  }

  private checkPlayerLimits(
    tick: number,
    { left = [] }: TickRequest,
    rows: RequestRow[],
    match: LiveMatch | undefined,
  ): void {
    const present = new Set(match?.playersActiveSince(tick - this.game.maxAhead));
    const joining = new Set(rows.map(({ player }) => player).filter((player) => !present.has(player)));
    if (joining.size === 0) return;
    const leaving = new Set(left.map(String).filter((player) => present.has(player) || joining.has(player)));
    const { players } = this.limits;
    if (present.size + joining.size - leaving.size > players) {
      const cause = `the match would pass its limit of ${players} players. Name those who have gone in "left", or raise "players".`;
      throw new RequestError('limit', 'players', cause);
    }
    const added = [...joining].filter((player) => !match?.remembers(player)).length;
    const own = (match?.sizeAt(tick) ?? 0) + added;
    if (own > MAX_REMEMBERED.match || this.remembered() - (match?.size ?? 0) + own > MAX_REMEMBERED.all) {
      const cause =
        `a sidecar remembers ${MAX_REMEMBERED.match} recent players of a match, and ${MAX_REMEMBERED.all} in all. ` +
        'Keep one name for each player, or share the matches among several sidecars.';
      throw new RequestError('limit', 'players', cause);
    }
  }
}
