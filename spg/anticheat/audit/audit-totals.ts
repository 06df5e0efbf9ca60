import { addUnseen } from '../../twin/history/unseen.js';
import type { Detector } from '../detector.js';
import type { Assessment, MatchMonitor } from '../monitor/match-monitor.js';
import { LAYERS, truncateScore } from '../monitor/player-evidence.js';
import { PlayerDetails } from './player-details.js';
import { HIGH_SCORE, type PlayerAudit } from './result.js';

/** The name given to a live match and to the match of a trace. A trace's export to a recording uses the same name. */
export const LIVE_MATCH = '1';
/** Once a player has this many flags, a new one extends the last. */
const MAX_FLAGS = 100;

function newEntry(match: string, player: string, tick: number): PlayerAudit {
  return {
    match,
    player,
    score: 0,
    flagged: false,
    reasons: [],
    layers: { rules: 0, twin: 0, labels: 0 },
    signs: {},
    firstTick: tick,
    lastTick: tick,
    seconds: 0,
    violations: {},
    flags: [],
  };
}

/** Explains a score that raised no flag, in words that cannot be taken for one. */
function reasonsWithoutFlag({ score, reasons }: Assessment): string[] {
  if (score < HIGH_SCORE) return [];
  return reasons(score).map((reason) => `not flagged, only a hint: ${reason}`);
}

/** Sums up a match's assessments into one `PlayerAudit` for each player. */
export class AuditTotals {
  /** These are kept apart from the entries, which a live match stores in its snapshots. */
  private readonly details = new Map<string, PlayerDetails>();

  /** If `detectorForDetails` is given, `players` also gives the timelines and the evidence that a report shows. */
  constructor(
    private readonly match: string,
    private readonly detectorForDetails?: Detector,
    readonly entries = new Map<string, PlayerAudit>(),
  ) {}

  /** Finds or creates a player's entry. A player who has one is listed, even with no evidence. */
  entryOf(player: string, tick: number): PlayerAudit {
    if (!this.entries.has(player)) this.entries.set(player, newEntry(this.match, player, tick));
    return this.entries.get(player)!;
  }

  add(assessment: Assessment): void {
    const { player, fromTick, toTick, layers, signals, unseen = [], placeholders } = assessment;
    const entry = this.entryOf(player, fromTick);
    const score = truncateScore(assessment.score);
    entry.lastTick = Math.max(entry.lastTick, toTick);
    for (const layer of LAYERS)
      entry.layers[layer] = Math.max(entry.layers[layer], truncateScore(layers[layer]));
    for (const {
      signal: { name },
      score: signalScore,
    } of signals)
      entry.signs[name] = Math.max(entry.signs[name] ?? 0, truncateScore(signalScore));
    for (const value of unseen) addUnseen((entry.unseen ??= []), value);
    if (placeholders) entry.placeholders = (entry.placeholders ?? 0) + placeholders;
    if (assessment.isFlagged) this.addFlag(entry, assessment);
    // The classifier's latest score is its best, since it averages all the play so far. The other layers' evidence
    // decays, so their highest score counts.
    const usesLatestScore = !entry.flagged && layers.labels > 0;
    entry.score = Math.max(score, usesLatestScore ? entry.layers.rules : entry.score);
    if (!entry.flagged && entry.score === score) entry.reasons = reasonsWithoutFlag(assessment);
    if (!this.detectorForDetails) return;
    if (!this.details.has(player)) this.details.set(player, new PlayerDetails(this.detectorForDetails));
    this.details.get(player)!.add(assessment);
  }

  /** The entries so far, with the seconds and the violations that the monitor has counted. */
  players(monitor: MatchMonitor): PlayerAudit[] {
    return [...this.entries.values()].map((entry) => {
      const { seconds = 0, offences = [] } = monitor.players.get(entry.player) ?? {};
      const violations = Object.fromEntries([...offences].map(([rule, { rows }]) => [rule, rows]));
      const totals = { ...entry, seconds: Number(seconds.toFixed(1)), violations };
      return this.details.get(entry.player)?.attachTo(totals) ?? totals;
    });
  }

  /** Opens a new flag or extends the last one. A flag, and the player, keep the reasons of their highest score. */
  private addFlag(entry: PlayerAudit, assessment: Assessment): void {
    const { fromTick, toTick, hasFlagChanged } = assessment;
    const { flags } = entry;
    if (flags.length === 0 || (hasFlagChanged && flags.length < MAX_FLAGS))
      flags.push({ fromTick, tick: toTick, toTick, score: 0, reasons: [] });
    const flag = flags.at(-1)!;
    flag.toTick = Math.max(flag.toTick, toTick);
    entry.flagged = true;
    const score = truncateScore(assessment.score);
    if (score <= flag.score) return;
    flag.score = score;
    flag.reasons = assessment.reasons();
    if (flags.every((other) => other.score <= score)) entry.reasons = flag.reasons;
  }
}
