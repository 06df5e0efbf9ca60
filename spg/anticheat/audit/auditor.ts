import type { Layout } from '../../game/layout.generated.js';
import { FinalFrames } from '../../game/messages/final-frames.js';
import type { Frame, GS, Verdict, Violations } from '../../game/messages/wire.generated.js';
import type { Detector } from '../detector.js';
import { FrameMonitor } from '../monitor/frame-monitor.js';
import type { Assessment, MonitorSnapshot } from '../monitor/match-monitor.js';
import { type Layer, LAYERS } from '../monitor/player-evidence.js';
import { decide, type Policy } from '../monitor/policy.js';
import { RecentMatches } from '../staleness/recent-matches.js';
import type { StaleSignal } from '../staleness/stale-signals.js';
import { AuditTotals, LIVE_MATCH } from './audit-totals.js';
import type { PlayerAudit } from './result.js';

/** The `Audit` output of spg-online, which is sent when the match ends. */
export interface MatchAudit {
  /** What happened to a flagged player: `report`, `correct` or `kick`. */
  policy: Policy;
  /** The layers that were in use: `rules`, and with a model also `twin` or `labels`. */
  layers: Layer[];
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

  constructor(
    layout: Layout,
    private readonly detector: Detector | undefined,
    private readonly options: { players: number; policy: Policy },
    saved?: AuditorSnapshot,
  ) {
    this.frameMonitor = new FrameMonitor(layout, detector, saved?.watch, this.staleness);
    this.totals = new AuditTotals(LIVE_MATCH, undefined, saved?.entries);
    for (let player = 0; player < options.players; player++) this.totals.entryOf(String(player), 0);
  }

  addState(state: GS): Verdict[] {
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
    const players = this.totals.players(this.frameMonitor.monitor).sort((a, b) => b.score - a.score);
    const violations = new Map<string, number>();
    for (const [rule, rows] of players.flatMap((player) => Object.entries(player.violations)))
      violations.set(rule, (violations.get(rule) ?? 0) + rows);
    const layers = LAYERS.filter((layer) => layer === 'rules' || this.detector?.manifest[layer]);
    return {
      policy: this.options.policy,
      layers,
      players,
      violations: Object.fromEntries(violations),
      stale: this.staleness.signals,
    };
  }

  snapshot(): AuditorSnapshot {
    return { watch: this.frameMonitor.monitor.snapshot(), entries: this.totals.entries };
  }

  private addFrames(frames: Frame[]): Verdict[] {
    return frames.flatMap((frame) => this.applyPolicy(this.frameMonitor.addFrame(frame)));
  }

  /** Adds each assessment to the totals, and returns a verdict for each change of a flag. */
  private applyPolicy(assessments: Assessment[]): Verdict[] {
    const { policy } = this.options;
    const verdicts: Verdict[] = [];
    for (const assessment of assessments) {
      const wasKicked = policy === 'kick' && this.totals.entries.get(assessment.player)?.flagged;
      this.totals.add(assessment);
      const decision = wasKicked ? undefined : decide(assessment, policy);
      if (decision) verdicts.push({ player: Number(assessment.player), ...decision });
    }
    return verdicts;
  }
}
