import type { Layout } from '../../game/layout.generated.js';
import { FinalFrames } from '../../game/messages/final-frames.js';
import type { GS, Verdict, Violations } from '../../game/messages/wire.generated.js';
import type { Detector } from '../detector.js';
import { FrameMonitor } from '../monitor/frame-monitor.js';
import type { Assessment, MonitorSnapshot } from '../monitor/match-monitor.js';
import { type Layer, LAYERS } from '../monitor/player-evidence.js';
import { decide, type Policy } from '../monitor/policy.js';
import { AuditTotals, LIVE_MATCH } from './audit-totals.js';
import type { PlayerAudit } from './result.js';

/** The `Audit` of spg-online. docs/reference.md explains each key. */
export interface MatchAudit {
  policy: Policy;
  layers: Layer[];
  /** The most suspect first. */
  players: PlayerAudit[];
  /** The rows that were refused or clamped, by rule. */
  violations: Record<string, number>;
}

export interface AuditorSnapshot {
  watch: MonitorSnapshot;
  entries: AuditTotals['entries'];
}

/** The Auditor's logic, with no I/O. The players' last rows are not in its snapshot, so a restart costs a second of evidence. */
export class Auditor {
  private readonly frames = new FinalFrames();
  private readonly match: FrameMonitor;
  private readonly totals: AuditTotals;

  constructor(
    layout: Layout,
    private readonly detector: Detector | undefined,
    private readonly options: { players: number; policy: Policy },
    saved?: AuditorSnapshot,
  ) {
    this.match = new FrameMonitor(layout, detector, saved?.watch);
    this.totals = new AuditTotals(LIVE_MATCH, undefined, saved?.entries);
    for (let player = 0; player < options.players; player++) this.totals.entryOf(String(player), 0);
  }

  addState(state: GS): Verdict[] {
    return this.frames.add(state).flatMap((frame) => this.verdictsOn(this.match.addFrame(frame)));
  }

  addViolations(violations: Violations): Verdict[] {
    return this.verdictsOn(this.match.addViolations(violations));
  }

  /** Judges what is left at the match's end. */
  finish(): Verdict[] {
    const verdicts = this.frames.upTo().flatMap((frame) => this.verdictsOn(this.match.addFrame(frame)));
    return [...verdicts, ...this.verdictsOn(this.match.finish())];
  }

  audit(): MatchAudit {
    const { watch } = this.match;
    const players = this.totals.players(watch).sort((a, b) => b.score - a.score);
    const violations = new Map<string, number>();
    for (const [rule, rows] of players.flatMap((player) => Object.entries(player.violations)))
      violations.set(rule, (violations.get(rule) ?? 0) + rows);
    const layers = LAYERS.filter((layer) => layer === 'rules' || this.detector?.manifest[layer]);
    return { policy: this.options.policy, layers, players, violations: Object.fromEntries(violations) };
  }

  snapshot(): AuditorSnapshot {
    return { watch: this.match.watch.snapshot(), entries: this.totals.entries };
  }

  private verdictsOn(assessments: Assessment[]): Verdict[] {
    const { policy } = this.options;
    return assessments.flatMap((assessment) => {
      const isOut = policy === 'kick' && this.totals.entries.get(assessment.player)?.flagged;
      this.totals.add(assessment);
      const decision = isOut ? undefined : decide(assessment, policy);
      return decision ? { player: Number(assessment.player), ...decision } : [];
    });
  }
}
