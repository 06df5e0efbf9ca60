import { addUnseen } from '../../twin/history/unseen.js';
import type { Detector } from '../detector.js';
import type { Assessment, MatchMonitor } from '../monitor/match-monitor.js';
import { LAYERS, truncateScore } from '../monitor/player-evidence.js';
import { excerptOf } from './excerpt.js';
import type { Flag, PlayerAudit } from './result.js';

/** The name given to a live match and to the match of a trace. A trace's export to a recording uses the same name. */
export const LIVE_MATCH = '1';
/** Once a player has this many flags, a new one extends the last. */
const MAX_FLAGS = 100;
const MAX_EXCERPTS = 3;
const MAX_TIMELINE_POINTS = 600;

type Timeline = NonNullable<PlayerAudit['timeline']>;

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

/** Halves a timeline by keeping the point with the higher score from each pair, so that no peak is lost. */
function downsample(timeline: Timeline): Timeline {
  const halved: Timeline = [];
  for (let at = 0; at < timeline.length; at += 2) {
    const first = timeline[at]!;
    const second = timeline[at + 1] ?? first;
    halved.push(second[1] > first[1] ? second : first);
  }
  return halved;
}

/** Sums up a match's assessments into one `PlayerAudit` for each player. */
export class AuditTotals {
  /** If `detectorForDetails` is given, the entries also get the timelines and excerpts that a report shows. */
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
    if (!this.detectorForDetails) return;
    entry.timeline ??= [[entry.firstTick, 0]];
    entry.timeline.push([toTick, score]);
  }

  /** The entries so far, with the seconds and the violations that the monitor has counted. */
  players(monitor: MatchMonitor): PlayerAudit[] {
    return [...this.entries.values()].map((entry) => {
      while (entry.timeline && entry.timeline.length > MAX_TIMELINE_POINTS)
        entry.timeline = downsample(entry.timeline);
      const { seconds = 0, offences = [] } = monitor.players.get(entry.player) ?? {};
      const violations = Object.fromEntries([...offences].map(([rule, { rows }]) => [rule, rows]));
      return { ...entry, seconds: Number(seconds.toFixed(1)), violations };
    });
  }

  /** Opens a new flag or extends the last one. A flag, and the player, keep the reasons of their highest score. */
  private addFlag(entry: PlayerAudit, assessment: Assessment): void {
    const { fromTick, toTick, block, hasFlagChanged } = assessment;
    const { flags } = entry;
    if (flags.length === 0 || (hasFlagChanged && flags.length < MAX_FLAGS)) {
      const opened: Flag = { fromTick, tick: toTick, toTick, score: 0, reasons: [] };
      if (this.detectorForDetails && block && flags.length < MAX_EXCERPTS)
        opened.excerpt = excerptOf(this.detectorForDetails, block, assessment.reasons());
      flags.push(opened);
    }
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
