import type { Detector } from '../../anticheat/detector.js';
import {
  type Assessment,
  MatchMonitor,
  type MonitorSnapshot,
  SPREAD_SECONDS,
} from '../../anticheat/monitor/match-monitor.js';
import { decide, type Policy } from '../../anticheat/monitor/policy.js';
import type { RecentMatches } from '../../anticheat/staleness/recent-matches.js';
import type { Track } from '../../twin/history/track.js';
import type { PlayerId, PlayerVerdict } from '../protocol.generated.js';

/** How a sidecar looks for cheats. */
export interface AuditSettings {
  detector: Detector;
  policy: Policy;
}

/** What the audits of all of a replica's matches share. */
export interface SharedAudit extends AuditSettings {
  staleness: RecentMatches;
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
  private assessedTick = -Infinity;

  /** Saved flags are restored only if the same detector raised them. */
  constructor(
    private readonly settings: SharedAudit,
    saved?: SavedAudit,
  ) {
    const { detector, staleness } = settings;
    this.monitor = new MatchMonitor(detector.manifest.layout.tickRate, detector, saved?.watch, staleness);
    if (saved?.watch.version === detector.version)
      for (const flag of saved.flags) this.flags.set(String(flag.player), flag);
    else for (const evidence of this.monitor.players.values()) evidence.isFlagged = false;
  }

  /**
   * Assesses some of the blocks that are due. The work is spread over `SPREAD_SECONDS`, so that no reply
   * waits for all of it.
   */
  assess(tracks: readonly Track[], tick: number, idOf: IdOf): PlayerVerdict[] {
    const seconds = Math.max(0, tick - this.assessedTick) / this.settings.detector.manifest.layout.tickRate;
    this.assessedTick = tick;
    const maxBlocks = Math.ceil((tracks.length * seconds) / SPREAD_SECONDS);
    const assessments = this.monitor.assessDueBlocks(tracks, tick, maxBlocks);
    if (assessments.length === 0) return [];
    const verdicts = this.applyPolicy(assessments, idOf);
    const evicted = [...this.flags.keys()].filter((player) => !this.monitor.players.has(player));
    return [...verdicts, ...this.close(evicted, 'limit', tick, [])];
  }

  /** Assesses all the pending blocks of these players, whose tracks will get no more rows. */
  assessPending(tracks: readonly Track[], players: readonly string[], idOf: IdOf): PlayerVerdict[] {
    const ending = new Set(players);
    if (!tracks.some(({ player }) => ending.has(player))) return [];
    const blocks = this.monitor.dueBlocks(tracks, Infinity).filter(({ track }) => ending.has(track.player));
    return this.applyPolicy(
      this.monitor.addBlocks(blocks, this.settings.detector.measure(blocks), Infinity),
      idOf,
    );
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
