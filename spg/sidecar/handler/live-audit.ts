import type { Detector } from '../../anticheat/detector.js';
import {
  type Assessment,
  MatchMonitor,
  type MonitorSnapshot,
  SPREAD_SECONDS,
} from '../../anticheat/monitor/match-monitor.js';
import { decide, type Policy } from '../../anticheat/monitor/policy.js';
import type { Track } from '../../twin/history/track.js';
import type { PlayerId, PlayerVerdict } from '../protocol.generated.js';

/** How a sidecar looks for cheats. */
export interface AuditSettings {
  detector: Detector;
  policy: Policy;
}

export interface SavedAudit {
  watch: MonitorSnapshot;
  flags: PlayerVerdict[];
}

/** Why evidence ends. */
export type EvidenceEnding = NonNullable<PlayerVerdict['ended']>;

/** Gives a player's id as the server sent it. */
type IdOf = (player: string) => PlayerId;

const ENDING_REASONS: Record<EvidenceEnding, string> = {
  left: 'the player left while flagged, and their id starts clean',
  round: 'the round ended while the player was flagged, and their id starts clean',
  end: 'the match ended while the player was flagged',
  idle: 'the match fell idle while the player was flagged, and their id starts clean',
  limit: 'the evidence against the flagged player was dropped to make room for newer players',
  swap: 'the detector changed while the player was flagged, and their evidence starts afresh',
};

/** Says what became of a flag. It is lifted wherever its id may be used again. */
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

/** The verdicts of one live match. Their ticks are as the round counts. */
export class LiveAudit {
  /** The verdict that raised each flag that stands. */
  readonly flags = new Map<string, PlayerVerdict>();
  private readonly watch: MatchMonitor;
  private judgedTick = -Infinity;

  /** The flags of another detector are not taken over. */
  constructor(
    private readonly auditSettings: AuditSettings,
    saved?: SavedAudit,
  ) {
    const { detector } = auditSettings;
    this.watch = new MatchMonitor(detector.manifest.layout.tickRate, detector, saved?.watch);
    if (saved?.watch.version === detector.version)
      for (const flag of saved.flags) this.flags.set(String(flag.player), flag);
    else for (const evidence of this.watch.players.values()) evidence.isFlagged = false;
  }

  /** Reads a share of what is due, so that no reply waits for all of it. */
  judge(tracks: readonly Track[], tick: number, idOf: IdOf): PlayerVerdict[] {
    const seconds =
      Math.max(0, tick - this.judgedTick) / this.auditSettings.detector.manifest.layout.tickRate;
    this.judgedTick = tick;
    const reviews = this.watch.assessDueBlocks(
      tracks,
      tick,
      Math.ceil((tracks.length * seconds) / SPREAD_SECONDS),
    );
    if (reviews.length === 0) return [];
    const verdicts = this.toVerdicts(reviews, idOf);
    const evicted = [...this.flags.keys()].filter((player) => !this.watch.players.has(player));
    return [...verdicts, ...this.close(evicted, 'limit', tick, [])];
  }

  /** Reads all that is pending of these players, who will have no further row on their tracks. */
  judgePending(tracks: readonly Track[], players: readonly string[], idOf: IdOf): PlayerVerdict[] {
    const settled = new Set(players);
    if (!tracks.some(({ player }) => settled.has(player))) return [];
    const blocks = this.watch.dueBlocks(tracks, Infinity).filter(({ track }) => settled.has(track.player));
    return this.toVerdicts(
      this.watch.addBlocks(blocks, this.auditSettings.detector.measure(blocks), Infinity),
      idOf,
    );
  }

  /** Ends the players' evidence. Gives the verdicts that `settle` has just given, then what became of each flag. */
  close(
    players: readonly string[],
    ended: EvidenceEnding,
    tick: number,
    settled: PlayerVerdict[],
  ): PlayerVerdict[] {
    // An action against an id that may be someone else's by now would hit the wrong person.
    const verdicts = settled.map((verdict): PlayerVerdict => {
      const action = verdict.flagged && ended !== 'end' ? 'report' : verdict.action;
      return { ...verdict, action, ended };
    });
    for (const player of players) {
      const flag = this.flags.get(player);
      if (flag && !(ended === 'end' && settled.includes(flag)))
        verdicts.push(closingVerdict(flag, ended, tick));
      this.flags.delete(player);
      this.watch.players.delete(player);
    }
    return verdicts;
  }

  /** An account is back, in this round or a later one. Its evidence goes on as if no time had passed. */
  resume(player: string, tick: number): void {
    const evidence = this.watch.players.get(player);
    if (!evidence) return;
    evidence.readTick = evidence.votedTick = tick - 1;
    evidence.calmTick = Math.min(evidence.calmTick, tick);
  }

  snapshot(): SavedAudit {
    return { watch: this.watch.snapshot(), flags: [...this.flags.values()] };
  }

  private toVerdicts(reviews: Assessment[], idOf: IdOf): PlayerVerdict[] {
    return reviews.flatMap((review) => {
      const { player } = review;
      const ruling = decide(review, this.auditSettings.policy);
      if (!ruling || (ruling.flagged && this.flags.has(player))) return [];
      const verdict = { player: idOf(player), ...ruling };
      if (ruling.flagged) this.flags.set(player, verdict);
      else this.flags.delete(player);
      return verdict;
    });
  }
}
