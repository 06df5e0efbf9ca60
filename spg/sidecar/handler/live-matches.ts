import { InputError } from '../../../aif/sdk/index.js';
import type { ScheduleState } from '../../anticheat/monitor/turn-schedule.js';
import type { Layout } from '../../game/layout.generated.js';
import { layoutDifference } from '../../game/layout.js';
import { type MatchesV1, upgradeMatches } from '../migrations/snapshot-v1.js';
import type { PlayerIds, PlayerVerdict, TickRequest } from '../protocol.generated.js';
import { RequestError } from '../protocol.js';
import type { ServedGame } from '../served-game.js';
import { type AcceptedRequest, TickCounter } from '../ticks/tick-counter.js';
import { LiveAudit, type SharedAudit } from './live-audit.js';
import { LiveMatch, type SavedMatch } from './live-match.js';
import type { Load } from './load.js';
import { MatchCopies, readCopies, type SavedCopies } from './match-copies.js';
import type { RequestRow } from './read-request.js';
import { rowBytes } from './saved-rows.js';

export interface MatchLimits {
  matches: number;
  players: number;
  idleSeconds: number;
}

/**
 * The last verdicts of a match that fell idle. There was no reply to carry them, so they wait for its next
 * request.
 */
interface Undelivered {
  heardAtMs: number;
  verdicts: PlayerVerdict[];
}

/** The matches in a snapshot. The keys are stored, so they must not change. */
export interface SavedMatches {
  version: 2;
  layout: Layout;
  /** The columns of the saved rows, in the model's order. */
  names: string[];
  /** How many rounds have begun. It makes each serial unique. */
  begun: number;
  matches: [string, SavedMatch][];
  /** More matches, each as it was a little earlier. Only a checkpoint has them. */
  copies?: SavedCopies;
  undelivered: [string, Undelivered][];
  /** The order of the audit's turns. It is absent while everyone is judged, and in the copy of one match. */
  schedule?: ScheduleState<string>;
}

/** What a request does to its match. */
export interface MatchUpdate {
  match: LiveMatch;
  /** The round before `match`, if this request has begun a new one. The caller must end it. */
  previousRound?: LiveMatch;
  isNew: boolean;
  /** The request's tick, unwrapped. */
  tick: number;
  /** The requests that take effect now. It is empty if this one is held on probation. */
  accepted: AcceptedRequest[];
}

/** Limits on the players in memory. Those who have left count too, until they are forgotten. */
export const MAX_REMEMBERED = { match: 2048, all: 8192 };
/** The budget for rows in a snapshot. One is taken at least once a second, and predictions wait meanwhile. */
const SNAPSHOT_ROWS_BYTES = 1024 * 1024;
const MIN_SAVED_ROWS = 3;
/**
 * The most matches whose verdicts can wait. Any that are dropped have already gone to the log and the
 * `Verdict` port.
 */
const MAX_UNDELIVERED = 1024;

/** Every match that is being served, by its id. */
export class LiveMatches {
  private readonly byId = new Map<string, LiveMatch>();
  private readonly undelivered = new Map<string, Undelivered>();
  private readonly copies = new MatchCopies(this.byId);
  private roundCount = 0;
  /** Every match has had a request at this time or since. */
  private allHeardAtMs = -Infinity;

  constructor(
    private readonly game: ServedGame,
    private readonly limits: MatchLimits & { ids: PlayerIds },
    private readonly auditSettings?: SharedAudit,
  ) {}

  /**
   * Advances a request's match to its tick. If that would exceed a limit, it throws a `RequestError` and
   * changes nothing.
   */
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
    const match = ongoing ?? this.begin(`${nowMs}/${++this.roundCount}`, counter, previousRound);
    match.heardAtMs = nowMs;
    if (placement.order !== 'current' || (request.ids && request.ids !== match.ids)) match.revision++;
    match.ids = request.ids ?? match.ids;
    this.allHeardAtMs = Math.min(this.allHeardAtMs, nowMs);
    if (!ongoing) this.byId.set(request.match, match);
    const accepted = match.counter.accept(request, placement);
    return { match, previousRound, isNew: !ongoing, tick: accepted.at(-1)?.tick ?? placement.tick, accepted };
  }

  beginBatch(id: string, load: Load, nowMs: number): void {
    this.auditSettings?.turns.update(this.byId, id, load, nowMs);
  }

  /** Call it with the matches that have had a request, once they have been pruned. */
  endBatch(touched: ReadonlySet<LiveMatch>): void {
    this.copies.refreshSome(touched);
  }

  end(id: string): LiveMatch | undefined {
    const match = this.byId.get(id);
    this.byId.delete(id);
    return match;
  }

  /**
   * Holds verdicts for the match's next request. If that evicts another match's verdicts, it returns the id
   * of that match.
   */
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
    const idleSinceMs = nowMs - this.limits.idleSeconds * 1000;
    if (this.allHeardAtMs > idleSinceMs) return [];
    const oldestFirst = [...this.byId].sort(([, a], [, b]) => a.heardAtMs - b.heardAtMs);
    this.allHeardAtMs = oldestFirst[0]?.[1].heardAtMs ?? Infinity;
    return oldestFirst.filter(([, { heardAtMs }]) => heardAtMs <= idleSinceMs).map(([id]) => id);
  }

  countRemembered(): number {
    let count = 0;
    for (const { size } of this.byId.values()) count += size;
    return count;
  }

  clear(): void {
    this.byId.clear();
    this.undelivered.clear();
  }

  get ids(): string[] {
    return [...this.byId.keys(), ...this.undelivered.keys()];
  }

  /** Saves these matches, and skips any id that is unknown. By default, it saves everything. */
  snapshot(ids?: string[]): SavedMatches {
    const affordableRows =
      SNAPSHOT_ROWS_BYTES / rowBytes(this.game.columns) / Math.max(1, this.countRemembered());
    const rowsToSave = Math.max(MIN_SAVED_ROWS, Math.floor(affordableRows));
    const saved = this.describe(ids ?? this.ids);
    for (const id of ids ?? this.byId.keys())
      if (this.byId.has(id)) saved.matches.push([id, this.byId.get(id)!.snapshot(rowsToSave)]);
    return ids ? saved : { ...saved, schedule: this.auditSettings?.turns.snapshot() };
  }

  checkpoint(): SavedMatches {
    if (!this.copies.isInUse) return this.snapshot();
    const schedule = this.auditSettings?.turns.snapshot();
    return { ...this.describe([...this.undelivered.keys()]), copies: this.copies.save(), schedule };
  }

  dropUnsaved(): void {
    for (const { paths, audit } of this.byId.values()) {
      paths.clear();
      audit?.endTurn();
    }
    const turns = this.auditSettings?.turns;
    turns?.restore(turns.snapshot());
  }

  /** Adds saved matches to the present ones, regardless of the limits. */
  restore(saved: SavedMatches | MatchesV1): void {
    const { layout, names, begun, matches, copies, undelivered, schedule } = saved.version
      ? saved
      : upgradeMatches(saved);
    const difference = layoutDifference(layout, this.game.layout);
    if (difference) throw new InputError(`the matches being served have another layout: ${difference}`);
    this.roundCount = Math.max(this.roundCount, begun);
    this.allHeardAtMs = -Infinity;
    if (schedule) this.auditSettings?.turns.restore(schedule);
    for (const [id, match] of [...matches, ...(copies ? readCopies(copies) : [])])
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

  /** A snapshot with no match yet, and with the verdicts that wait for these ids. */
  private describe(ids: string[]): SavedMatches {
    const { layout, classic } = this.game;
    return {
      version: 2,
      layout,
      names: classic.format.columns.map(({ name }) => name),
      begun: this.roundCount,
      matches: [],
      undelivered: ids.filter((id) => this.undelivered.has(id)).map((id) => [id, this.undelivered.get(id)!]),
    };
  }

  private checkPlayerLimits(
    tick: number,
    { left = [] }: TickRequest,
    rows: RequestRow[],
    match: LiveMatch | undefined,
  ): void {
    const from = tick - this.game.maxAhead;
    if (rows.every(({ player }) => match?.isActiveSince(player, from))) return;
    const present = new Set(match?.playersActiveSince(from));
    const joining = new Set(rows.map(({ player }) => player).filter((player) => !present.has(player)));
    const leaving = new Set(left.map(String).filter((player) => present.has(player) || joining.has(player)));
    const { players } = this.limits;
    if (present.size + joining.size - leaving.size > players) {
      const cause = `the match would pass its limit of ${players} players. Name those who have gone in "left", or raise "players".`;
      throw new RequestError('limit', 'players', cause);
    }
    const added = [...joining].filter((player) => !match?.remembers(player)).length;
    const sizeAfter = (match?.sizeAt(tick) ?? 0) + added;
    if (
      sizeAfter > MAX_REMEMBERED.match ||
      this.countRemembered() - (match?.size ?? 0) + sizeAfter > MAX_REMEMBERED.all
    ) {
      const cause =
        `a sidecar remembers ${MAX_REMEMBERED.match} recent players of a match, and ${MAX_REMEMBERED.all} in all. ` +
        'Keep one name for each player, or share the matches among several sidecars.';
      throw new RequestError('limit', 'players', cause);
    }
  }
}
