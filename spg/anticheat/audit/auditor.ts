import type { Layout } from '../../game/layout.generated.js';
import { FinalFrames } from '../../game/messages/final-frames.js';
import type { Frame, GS, Verdict, Violations } from '../../game/messages/wire.generated.js';
import type { Detector } from '../detector.js';
import { shareOfSnapshotV1 } from '../migrations/monitor-snapshot-v1.js';
import { FrameMonitor } from '../monitor/frame-monitor.js';
import type { Assessment, MonitorSnapshot } from '../monitor/match-monitor.js';
import { type Layer, LAYERS } from '../monitor/player-evidence.js';
import { decide, type Policy } from '../monitor/policy.js';
import { newScheduleState, type ScheduleState } from '../monitor/turn-schedule.js';
import { RecentMatches } from '../staleness/recent-matches.js';
import type { StaleSignal } from '../staleness/stale-signals.js';
import { AuditTotals, LIVE_MATCH } from './audit-totals.js';
import { type AuditShare, JudgedShare, type ShareCounts } from './judged-share.js';
import { newPackedPlayers, type PackedPlayers, packPlayer, unpackPlayers } from './packed-players.js';
import type { PlayerAudit } from './result.js';

/** The `Audit` output of spg-online, which is sent when the match ends. */
export interface MatchAudit {
  /** What happened to a flagged player: `report`, `correct` or `kick`. */
  policy: Policy;
  /** The layers that were in use: `rules`, and with a model also `twin` or `labels`. */
  layers: Layer[];
  /** How much of the play the model judged. The rules apply to all of it. */
  share: AuditShare;
  /** Every player, with the most suspect first. */
  players: PlayerAudit[];
  /** How many rows of input the gateway refused or clamped, by rule. */
  violations: Record<string, number>;
  /** The signals that raised no flag at the match's end, because most players departed from the model on them. */
  stale: StaleSignal[];
}

export interface AuditorSnapshot {
  /** The match monitor's state. Stored snapshots fix this key's name. */
  watch: MonitorSnapshot;
  entries: AuditTotals['entries'];
  /** The first release judged all play, and its snapshots lack these two. */
  schedule?: ScheduleState<string>;
  share?: ShareCounts;
}

/** A snapshot for a restart. One is taken every second, so it must not cost time for each player. */
export interface AuditorCheckpoint extends Pick<AuditorSnapshot, 'schedule' | 'share'> {
  packed: PackedPlayers;
}

export interface AuditorOptions {
  players: number;
  policy: Policy;
  /** How many players the detector judges at a time. */
  auditBudget: number;
  /** It decides the order of the turns, so players must not know it. */
  seed: number;
}

/**
 * The logic of the Auditor AIM, with no I/O: it turns game states and rule violations into verdicts. Its snapshot
 * leaves out the players' recent rows, so a restart loses about a second of evidence.
 */
export class Auditor {
  readonly staleness = new RecentMatches();
  private readonly finalFrames = new FinalFrames();
  private readonly frameMonitor: FrameMonitor;
  private readonly totals: AuditTotals;
  private readonly schedule: ScheduleState<string>;
  private readonly share: JudgedShare;
  private readonly packed: PackedPlayers;

  constructor(
    layout: Layout,
    private readonly detector: Detector | undefined,
    private readonly options: AuditorOptions,
    stored?: AuditorSnapshot | AuditorCheckpoint,
  ) {
    const saved = stored && ('packed' in stored ? { ...stored, ...unpackPlayers(stored.packed) } : stored);
    const { players, auditBudget, seed } = options;
    this.totals = new AuditTotals(LIVE_MATCH, undefined, saved?.entries);
    for (let player = 0; player < players; player++) this.totals.entryOf(String(player), 0);
    this.schedule = saved?.schedule ?? newScheduleState(seed);
    const counts = saved && (saved.share ?? shareOfSnapshotV1(saved.watch, players));
    this.share = new JudgedShare(players, detector ? auditBudget : 0, counts);
    this.frameMonitor = new FrameMonitor(layout, detector, {
      players,
      saved: saved?.watch,
      staleness: this.staleness,
      budget: { atATime: auditBudget, schedule: this.schedule, isSettled: (player) => this.isKicked(player) },
    });
    this.packed = newPackedPlayers(players, detector);
    for (const player of this.frameMonitor.monitor.players.keys()) this.pack(player);
  }

  addState(state: GS): Verdict[] {
    this.share.advanceTo(state.frame.tick);
    return this.addFrames(this.finalFrames.add(state));
  }

  addViolations(violations: Violations): Verdict[] {
    return this.applyPolicy(this.frameMonitor.addViolations(violations));
  }

  /** Assesses the play that is left at the match's end. */
  finish(): Verdict[] {
    return [...this.addFrames(this.finalFrames.upTo()), ...this.applyPolicy(this.frameMonitor.finish())];
  }

  audit(): MatchAudit {
    const players = this.totals
      .players(this.frameMonitor.monitor)
      .map((entry) => ({ ...entry, share: this.share.ofPlayer(entry.player) }))
      .sort((a, b) => b.score - a.score);
    const violations = new Map<string, number>();
    for (const [rule, rows] of players.flatMap((player) => Object.entries(player.violations)))
      violations.set(rule, (violations.get(rule) ?? 0) + rows);
    const layers = LAYERS.filter((layer) => layer === 'rules' || this.detector?.manifest[layer]);
    return {
      policy: this.options.policy,
      layers,
      share: this.share.ofMatch(),
      players,
      violations: Object.fromEntries(violations),
      stale: this.staleness.signals,
    };
  }

  snapshot(): AuditorSnapshot {
    return {
      watch: this.frameMonitor.monitor.snapshot(),
      entries: this.totals.entries,
      schedule: this.schedule,
      share: this.share.counts,
    };
  }

  checkpoint(): AuditorCheckpoint {
    return { packed: this.packed, schedule: this.schedule, share: this.share.counts };
  }

  private pack(player: string): void {
    packPlayer(this.packed, this.frameMonitor.monitor.players.get(player)!, this.totals.entryOf(player, 0));
  }

  private isKicked(player: string): boolean {
    return this.options.policy === 'kick' && this.totals.entries.get(player)?.flagged === true;
  }

  private addFrames(frames: Frame[]): Verdict[] {
    return frames.flatMap((frame) => this.applyPolicy(this.frameMonitor.addFrame(frame)));
  }

  /** Adds each assessment to the totals, and returns a verdict for each change of a flag. */
  private applyPolicy(assessments: Assessment[]): Verdict[] {
    const { policy } = this.options;
    const verdicts: Verdict[] = [];
    for (const assessment of assessments) {
      const wasKicked = this.isKicked(assessment.player);
      this.totals.add(assessment);
      this.pack(assessment.player);
      if (assessment.block) this.share.addBlock(assessment.block);
      const decision = wasKicked ? undefined : decide(assessment, policy);
      if (decision) verdicts.push({ player: Number(assessment.player), ...decision });
    }
    return verdicts;
  }
}
