import type { Role } from '../../anticheat/monitor/turn-schedule.js';
import type { Cell } from '../../game/columns.js';
import { MatchTracks } from '../../twin/history/match-tracks.js';
import { rowAt, type SamplePoint } from '../../twin/history/track.js';
import { addUnseen, countUnseen, hasUnseen, type UnseenValue } from '../../twin/history/unseen.js';
import type { PlayerId, PlayerIds, PlayerVerdict } from '../protocol.generated.js';
import { type Silence, SilenceFinder } from '../score/silences.js';
import type { ServedGame } from '../served-game.js';
import { type SavedCounter, TickCounter } from '../ticks/tick-counter.js';
import { isFromNewPlayer } from './id-reuse.js';
import {
  type SharedAudit,
  closingVerdict,
  type EvidenceEnding,
  LiveAudit,
  type SavedAudit,
} from './live-audit.js';
import { MatchPaths } from './paths.js';
import type { RequestRow } from './read-request.js';
import { readSavedRows, type SavedRows, saveRows } from './saved-rows.js';

/** What is known about a player id. It is remembered for as long as a late request could name the id. */
interface RosterEntry {
  id: PlayerId;
  /** The tick of its latest row. */
  tick: number;
  hasLeft: boolean;
  /** The last tick at which it was listed in `left`, even if it has rows again since. */
  leftTick: number;
}

/** A match in a snapshot. The keys are stored, so they must not change. */
export interface SavedMatch {
  serial: string;
  /** When its latest request came. */
  heardAtMs: number;
  ids: PlayerIds;
  counter: Partial<SavedCounter>;
  roster: RosterEntry[];
  rows: SavedRows;
  audit: SavedAudit | undefined;
  /** Verdicts that have not gone into a reply yet. */
  unsent: PlayerVerdict[];
  unseen: { model: string | undefined; values: UnseenValue[] };
}

/** Looking for old rows reads memory that nothing else does, so it is not done at every request. */
const FORGET_EVERY_TICKS = 16;

/** A serial ends with the number of its round in the replica. */
function phaseOf(serial: string): number {
  return Number(serial.slice(serial.lastIndexOf('/') + 1)) || 0;
}

/** One round of a server's match: its players, their history and their audit. All its ticks are unwrapped. */
export class LiveMatch {
  heardAtMs = 0;
  ids: PlayerIds = 'slots';
  /** The category values in its rows that the model was not trained on. */
  unseen: UnseenValue[] = [];
  /**
   * It rises at each change that is more than a further row of a present player. A copy from before such a change must
   * not be restored.
   */
  revision = 0;
  readonly paths = new MatchPaths();

  private readonly history: MatchTracks;
  private readonly roster = new Map<string, RosterEntry>();
  private readonly silences: SilenceFinder;
  /** The part of `unseen` that `takeForScore` has not given out. */
  private readonly newlyUnseen: UnseenValue[] = [];
  private unsent: PlayerVerdict[] = [];
  private forgetAtTick = -Infinity;

  /** `serial` distinguishes it from every other round or match that has had the same id. */
  constructor(
    private readonly game: ServedGame,
    readonly serial: string,
    readonly counter = new TickCounter(game.maxAhead),
    readonly audit?: LiveAudit,
  ) {
    this.history = new MatchTracks(game.classic.format, game.layout, phaseOf(serial));
    this.silences = new SilenceFinder(game.classic.format, this.history);
  }

  static restore(
    game: ServedGame,
    saved: SavedMatch,
    savedNames: string[],
    auditSettings?: SharedAudit,
  ): LiveMatch {
    const audit = auditSettings && new LiveAudit(auditSettings, saved.audit);
    const match = new LiveMatch(game, saved.serial, new TickCounter(game.maxAhead, saved.counter), audit);
    for (const row of readSavedRows(saved.rows, savedNames, game.columns)) match.store(...row);
    for (const entry of saved.roster) match.roster.set(String(entry.id), { ...entry });
    match.silences.addStep(match.tick);
    match.heardAtMs = saved.heardAtMs;
    match.ids = saved.ids;
    if (saved.unseen.model === game.classic.version) match.unseen = structuredClone(saved.unseen.values);
    const clearedFlags = (saved.audit?.flags ?? []).filter(({ player }) => !audit?.flags.has(String(player)));
    match.unsent = [...saved.unsent, ...clearedFlags.map((flag) => closingVerdict(flag, 'swap', match.tick))];
    return match;
  }

  /** The server's latest tick. */
  get tick(): number {
    return this.counter.tick;
  }

  /** How many players are remembered, whether or not they are still present. */
  get size(): number {
    return this.roster.size;
  }

  /** How many of those players will still be remembered at a later tick. */
  sizeAt(later: number): number {
    return [...this.roster.values()].filter(({ tick }) => tick >= later - this.game.maxAhead).length;
  }

  remembers(player: string): boolean {
    return this.roster.has(player);
  }

  /** Whether the player has not left, and has a row at tick `from` or later. */
  isActiveSince(player: string, from: number): boolean {
    const entry = this.roster.get(player);
    return entry !== undefined && !entry.hasLeft && entry.tick >= from;
  }

  playersActiveSince(from: number): string[] {
    return [...this.roster.keys()].filter((player) => this.isActiveSince(player, from));
  }

  get playersPresent(): string[] {
    return this.playersActiveSince(this.tick - this.game.maxAhead);
  }

  /** The players who were present at a tick, and have no row for it. */
  missingAt(tick: number): PlayerId[] {
    const players = [];
    for (const [player, entry] of this.roster) {
      const samplePoint = entry.tick === tick ? undefined : this.samplePointFor(player, tick, 0);
      if (samplePoint && samplePoint.track.ticks[samplePoint.row]! < tick) players.push(entry.id);
    }
    return players;
  }

  /** The last tick at which the id was listed in `left`. */
  leftTickOf(player: string): number {
    return this.roster.get(player)?.leftTick ?? -Infinity;
  }

  /** Whether a row that comes with its id's departure belongs to a new player who has reused the id. */
  isFromNewPlayer(player: string, tick: number, cells: Cell[]): boolean {
    const latest = this.history.latest(player);
    const { format } = this.game.classic;
    const cellOf = (name: string): Cell => cells[this.game.columns.findIndex((each) => each.name === name)];
    const position = format.axes.map((axis) => Number(cellOf(format.columns[axis]!.name)));
    return latest !== undefined && isFromNewPlayer(format, latest, { time: tick, position });
  }

  /** Returns false, and adds nothing, if the row is too old or its player has one at that tick. */
  add({ player, id, isCorrected }: RequestRow, tick: number, cells: Cell[]): boolean {
    const { maxAhead } = this.game;
    const known = this.roster.get(player);
    const entry = known ?? { id, tick: -Infinity, hasLeft: true, leftTick: -Infinity };
    const isReturningAccount = this.ids === 'accounts' && (entry.hasLeft || tick - entry.tick > maxAhead);
    if (tick < this.tick - maxAhead || (isReturningAccount && tick <= entry.tick)) return false;
    this.silences.addRow(player);
    if (!this.store(player, tick, cells, isCorrected)) return false;
    if (isReturningAccount) this.audit?.resume(player, tick);
    if (!known) this.roster.set(player, entry);
    if (entry.hasLeft || isReturningAccount) this.revision++;
    entry.tick = entry.hasLeft ? tick : Math.max(tick, entry.tick);
    entry.id = id;
    entry.hasLeft = false;
    this.countUnseen(player, tick);
    return true;
  }

  /** Drops the players' history. Their evidence is dropped too, unless ids are accounts. */
  leave(players: string[], tick: number): void {
    this.closeEvidence(players, this.ids === 'slots' ? 'left' : undefined);
    this.paths.clear();
    this.revision++;
    for (const player of players) {
      this.history.drop(player);
      this.silences.drop(player);
      const entry = this.roster.get(player);
      if (!entry) continue;
      entry.hasLeft = true;
      entry.leftTick = tick;
    }
  }

  /**
   * The player's last row up to a tick. It is undefined if they are absent, or if the row is too old to
   * predict `ahead` from.
   */
  samplePointFor(player: string, tick: number, ahead: number): SamplePoint | undefined {
    const samplePoint = this.history.latest(player);
    if (!samplePoint || this.roster.get(player)?.hasLeft !== false) return undefined;
    const { ticks } = samplePoint.track;
    if (ticks[samplePoint.row]! > tick) samplePoint.row = rowAt(samplePoint.track, tick);
    return samplePoint.row >= 0 && tick + ahead - ticks[samplePoint.row]! <= this.game.maxAhead
      ? samplePoint
      : undefined;
  }

  /** Adds the silences that a request has ended, and the unseen values in its rows. Call it after each request. */
  takeForScore({ silences, unseen }: { silences: Silence[]; unseen: UnseenValue[] }): void {
    this.silences.addStep(this.tick);
    this.silences.take(silences);
    if (this.newlyUnseen.length > 0) for (const value of this.newlyUnseen.splice(0)) addUnseen(unseen, value);
  }

  /** Runs the audit, and returns every verdict that the server has not been sent yet. */
  assess(): PlayerVerdict[] {
    if (this.audit) this.unsent.push(...this.audit.assess(this.history.tracks, this.tick, this.idOf));
    return this.takeVerdicts();
  }

  beginTurn(roles: ReadonlyMap<string, Role> | undefined): void {
    this.audit?.beginTurn(roles, this.history.tracks, this.tick);
  }

  /**
   * Assesses all pending evidence, and returns the last verdicts. Accounts keep their evidence for the next
   * round.
   */
  end(ending: EvidenceEnding): PlayerVerdict[] {
    const players = new Set([
      ...this.history.tracks.map(({ player }) => player),
      ...(this.audit?.flags.keys() ?? []),
    ]);
    this.closeEvidence([...players], ending === 'round' && this.ids === 'accounts' ? undefined : ending);
    return this.takeVerdicts();
  }

  /** The next round. It may share this round's audit, so this round must `end` before the next gets a row. */
  nextRound(serial: string, auditSettings?: SharedAudit): LiveMatch {
    const audit = this.ids === 'accounts' ? this.audit : auditSettings && new LiveAudit(auditSettings);
    const next = new LiveMatch(this.game, serial, this.counter.nextRound(), audit);
    next.ids = this.ids;
    return next;
  }

  /** The flagged players who are present. */
  get flagged(): PlayerId[] {
    if (!this.audit?.flags.size) return [];
    const players = [...this.audit.flags.keys()];
    return players.filter((player) => this.roster.get(player)?.hasLeft === false).map(this.idOf);
  }

  /** Drops old rows and long-absent players, which invalidates every sample point from this match. */
  prune(): void {
    if (this.tick >= this.forgetAtTick) {
      this.history.forget(this.tick);
      this.forgetAtTick =
        this.tick + FORGET_EVERY_TICKS - (Math.abs(this.tick + phaseOf(this.serial)) % FORGET_EVERY_TICKS);
    }
    for (const [player, { tick, leftTick }] of this.roster) {
      if (Math.max(tick, leftTick) < this.tick - this.game.maxAhead) this.roster.delete(player);
    }
  }

  snapshot(rowsPerPlayer: number): SavedMatch {
    const { serial, heardAtMs, ids, unsent } = this;
    const tracks = this.history.tracks.filter(({ player }) => this.roster.has(player));
    return {
      serial,
      heardAtMs,
      ids,
      unsent,
      counter: this.counter.snapshot(),
      roster: [...this.roster.values()].map((entry) => ({ ...entry })),
      rows: saveRows(this.game.classic.format, tracks, rowsPerPlayer),
      audit: this.audit?.snapshot(),
      unseen: { model: this.game.classic.version, values: this.unseen },
    };
  }

  private readonly idOf = (player: string): PlayerId => this.roster.get(player)?.id ?? player;

  private store(player: string, tick: number, cells: Cell[], isCorrected: boolean): boolean {
    const { history } = this;
    if (!history.add(player, tick, cells, isCorrected) && !history.insert(player, tick, cells, isCorrected))
      return false;
    this.paths.onRow(player, tick);
    return true;
  }

  private countUnseen(player: string, tick: number): void {
    const { format, version } = this.game.classic;
    if (version === undefined || format.categories.length === 0) return;
    const { track, row } = this.samplePointFor(player, tick, 0)!;
    if (!hasUnseen(format, track, row)) return;
    for (const list of [this.unseen, this.newlyUnseen]) countUnseen(list, format, track, row);
  }

  /** Assesses the players' pending evidence, and then discards it if there is an `ending`. */
  private closeEvidence(players: string[], ending: EvidenceEnding | undefined): void {
    if (!this.audit) return;
    const lastVerdicts = this.audit.assessPending(this.history.tracks, players, this.idOf);
    this.unsent.push(...(ending ? this.audit.close(players, ending, this.tick, lastVerdicts) : lastVerdicts));
  }

  private takeVerdicts(): PlayerVerdict[] {
    if (this.unsent.length === 0) return [];
    this.revision++;
    return this.unsent.splice(0).map((verdict) => ({
      ...verdict,
      fromTick: this.counter.wrap(verdict.fromTick),
      toTick: this.counter.wrap(verdict.toTick),
    }));
  }
}
