import type { Detector } from '../../anticheat/detector.js';
import {
  type Assessment,
  MatchMonitor,
  type MonitorSnapshot,
  SPREAD_SECONDS,
} from '../../anticheat/monitor/match-monitor.js';
import { decide, type Policy } from '../../anticheat/monitor/policy.js';
import type { Role } from '../../anticheat/monitor/turn-schedule.js';
import type { RecentMatches } from '../../anticheat/staleness/recent-matches.js';
import type { Block } from '../../anticheat/evidence-filter.js';
import type { Track } from '../../twin/history/track.js';
import type { PlayerId, PlayerVerdict } from '../protocol.generated.js';
import type { AuditTurns } from './audit-turns.js';

/** How a sidecar looks for cheats. */
export interface AuditSettings {
  detector: Detector;
  policy: Policy;
  /** How many players are judged at a time, in all of a replica's matches. */
  budget: number;
}

/** What the audits of all of a replica's matches share. */
export interface SharedAudit extends AuditSettings {
  staleness: RecentMatches;
  turns: AuditTurns;
}

export interface SavedAudit {
  /** The match monitor's snapshot. The key is stored, so it keeps this name. */
  watch: MonitorSnapshot;
  flags: PlayerVerdict[];
}

/** Why the evidence against a player is discarded. */
export type EvidenceEnding = NonNullable<PlayerVerdict['ended']>;

/** Maps a player's id as text to the id as the server sent it, which may be a number. */
type IdOf = (player: string) => PlayerId;

const ENDING_REASONS: Record<EvidenceEnding, string> = {
  left: 'the player left while flagged, and their id starts clean',
  round: 'the round ended while the player was flagged, and their id starts clean',
  end: 'the match ended while the player was flagged',
  idle: 'the match fell idle while the player was flagged, and their id starts clean',
  limit: 'the evidence against the flagged player was dropped to make room for newer players',
  swap: 'the detector changed while the player was flagged, and their evidence starts afresh',
};

/**
 * The verdict that says what became of a flag. The flag is cleared whenever someone else may reuse the id.
 */
export function closingVerdict(flag: PlayerVerdict, ended: EvidenceEnding, tick: number): PlayerVerdict {
  const flagged = ended === 'end';
  return {
    ...flag,
    flagged,
    fromTick: Math.min(flag.fromTick, tick),
    toTick: tick,
    reasons: [ENDING_REASONS[ended], ...flag.reasons],
    action: flagged ? 'report' : 'clear',
    ended,
  };
}

/**
 * Runs the cheat detector on one live match, and turns its assessments into verdicts. Their ticks are
 * unwrapped.
 */
export class LiveAudit {
  /** For each flagged player, the verdict that raised the flag. */
  readonly flags = new Map<string, PlayerVerdict>();
  private readonly monitor: MatchMonitor;
  private assessedTick: number | undefined;
  /** The players whose turn it is. It is undefined while the budget covers everyone. */
  private roles: ReadonlyMap<string, Role> | undefined;
  /** The players of the last turn, and the tick at which it ended. Their last blocks fall due after that. */
  private lastTurn: { roles: ReadonlyMap<string, Role>; endTick: number } | undefined;
  private judgedRows = 0;

  /** Saved flags are restored only if the same detector raised them. */
  constructor(
    private readonly settings: SharedAudit,
    saved?: SavedAudit,
  ) {
    const { detector, staleness, turns } = settings;
    this.roles = turns.isRationed ? new Map() : undefined;
    const isVoter = (player: string): boolean => !this.roles || this.roles.get(player) === 'panel';
    const { tickRate } = detector.manifest.layout;
    this.monitor = new MatchMonitor(tickRate, detector, saved?.watch, staleness, isVoter);
    if (saved?.watch.version === detector.version)
      for (const flag of saved.flags) this.flags.set(String(flag.player), flag);
    else for (const evidence of this.monitor.players.values()) evidence.isFlagged = false;
  }

  suspicionOf(player: string): number {
    // There is nothing more to learn about a player whom the server has been asked to kick.
    return this.flags.get(player)?.action === 'kick' ? 0 : this.monitor.suspicionOf(player);
  }

  /** Judges only these players from `tick` on, or all of them if there are no `roles`. */
  beginTurn(roles: ReadonlyMap<string, Role> | undefined, tracks: readonly Track[], tick: number): void {
    for (const { player } of tracks)
      if (!this.isJudged(player) && (!roles || roles.has(player))) this.monitor.skipTo(player, tick);
    // When rationing begins, the blocks that everyone has left over would exceed the budget.
    this.lastTurn = roles && this.roles?.size ? { roles: this.roles, endTick: tick } : undefined;
    this.roles = roles;
  }

  endTurn(): void {
    this.roles &&= new Map();
    this.lastTurn = undefined;
  }

  /** How many rows have been judged since the last call. */
  takeJudgedRows(): number {
    const { judgedRows } = this;
    this.judgedRows = 0;
    return judgedRows;
  }

  /**
   * Assesses some of the blocks that are due. The work is spread over `SPREAD_SECONDS`, so that no reply
   * waits for all of it.
   */
  assess(tracks: readonly Track[], tick: number, idOf: IdOf): PlayerVerdict[] {
    const { detector, turns } = this.settings;
    const seconds = Math.max(0, tick - (this.assessedTick ?? tick)) / detector.manifest.layout.tickRate;
    this.assessedTick = tick;
    const maxBlocks = turns.allowance((tracks.length * seconds) / SPREAD_SECONDS);
    if (maxBlocks === 0 || (this.roles?.size === 0 && !this.lastTurn)) return [];
    const judged = this.roles ? tracks.filter(({ player }) => this.isJudged(player)) : tracks;
    const blocks = this.monitor.dueBlocks(tracks, tick, maxBlocks, judged);
    if (blocks.length === 0) return [];
    turns.spend(blocks.length);
    const verdicts = this.judge(blocks, tick, idOf);
    const evicted = [...this.flags.keys()].filter((player) => !this.monitor.players.has(player));
    return [...verdicts, ...this.close(evicted, 'limit', tick, [])];
  }

  /** Assesses all the pending blocks of these players, whose tracks will get no more rows. */
  assessPending(tracks: readonly Track[], players: readonly string[], idOf: IdOf): PlayerVerdict[] {
    const ending = new Set(players);
    const judged = tracks.filter(({ player }) => ending.has(player) && this.isJudged(player));
    if (judged.length === 0) return [];
    return this.judge(this.monitor.dueBlocks(tracks, Infinity, Infinity, judged), Infinity, idOf);
  }

  /**
   * Discards the players' evidence. Returns `lastVerdicts`, which came from `assessPending`, and then what
   * became of each flag.
   */
  close(
    players: readonly string[],
    ended: EvidenceEnding,
    tick: number,
    lastVerdicts: PlayerVerdict[],
  ): PlayerVerdict[] {
    // The id may belong to someone else by now, so an action against it could hit the wrong person.
    const verdicts = lastVerdicts.map((verdict): PlayerVerdict => {
      const action = verdict.flagged && ended !== 'end' ? 'report' : verdict.action;
      return { ...verdict, action, ended };
    });
    for (const player of players) {
      const flag = this.flags.get(player);
      const isAlreadyReported = flag && ended === 'end' && lastVerdicts.includes(flag);
      if (flag && !isAlreadyReported) verdicts.push(closingVerdict(flag, ended, tick));
      this.flags.delete(player);
      this.monitor.players.delete(player);
    }
    return verdicts;
  }

  /**
   * Continues the evidence of an account that has come back, in this round or a later one, as if no time had
   * passed.
   */
  resume(player: string, tick: number): void {
    const evidence = this.monitor.players.get(player);
    if (!evidence) return;
    evidence.readTick = evidence.votedTick = tick - 1;
    evidence.calmTick = Math.min(evidence.calmTick, tick);
  }

  snapshot(): SavedAudit {
    return { watch: this.monitor.snapshot(), flags: [...this.flags.values()] };
  }

  private isJudged(player: string): boolean {
    const { roles, lastTurn } = this;
    if (!roles || roles.has(player)) return true;
    if (!lastTurn?.roles.has(player)) return false;
    const readTick = this.monitor.players.get(player)?.readTick ?? Infinity;
    return readTick < lastTurn.endTick - this.settings.detector.filter.blockTicks / 2;
  }

  private judge(blocks: Block[], tick: number, idOf: IdOf): PlayerVerdict[] {
    for (const { from, to } of blocks) this.judgedRows += to - from;
    return this.applyPolicy(
      this.monitor.addBlocks(blocks, this.settings.detector.measure(blocks), tick),
      idOf,
    );
  }

  /** Raises and clears flags, and returns a verdict for each change. */
  private applyPolicy(assessments: Assessment[], idOf: IdOf): PlayerVerdict[] {
    const verdicts: PlayerVerdict[] = [];
    for (const assessment of assessments) {
      const { player } = assessment;
      const raised = this.flags.get(player);
      // A flag that was only reported can be lifted, whatever the policy.
      const decision = decide(assessment, raised?.action === 'report' ? 'report' : this.settings.policy);
      if (!decision || (decision.flagged && raised)) continue;
      const verdict = { player: idOf(player), ...decision };
      if (decision.flagged) this.flags.set(player, verdict);
      else this.flags.delete(player);
      verdicts.push(verdict);
    }
    return verdicts;
  }
}
