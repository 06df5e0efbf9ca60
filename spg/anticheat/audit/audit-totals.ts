import { addUnseen } from '../../twin/history/unseen.js';
import type { Detector } from '../detector.js';
import type { Assessment, MatchMonitor } from '../monitor/match-monitor.js';
import { LAYERS } from '../monitor/player-evidence.js';
import { excerptOf } from './excerpt.js';
import type { PlayerAudit } from './result.js';

/** The name of a live match, and of a trace's. Its export has the same. */
export const LIVE_MATCH = '1';
/** For each player. Past that, a flag is joined to the one before. */
const MAX_FLAGS = 100;
const MAX_EXCERPTS = 3;
const MAX_TIMELINE_POINTS = 600;

function blank(match: string, player: string): PlayerAudit {
  const layers = { rules: 0, twin: 0, labels: 0 };
  return {
    match,
    player,
    score: 0,
    flagged: false,
    reasons: [],
    layers,
    signs: {},
    firstTick: 0,
    lastTick: 0,
    seconds: 0,
    violations: {},
    flags: [],
  };
}

/** Keeps the higher of each two points. */
function halved(points: [number, number][]): [number, number][] {
  return points.flatMap((point, at) => {
    const next = points[at + 1] ?? point;
    return at % 2 === 0 ? [next[1] > point[1] ? next : point] : [];
  });
}

/** A figure that was under 1 stays so. */
export function truncateScore(score: number): number {
  return Math.floor(score * 1e4) / 1e4;
}

/** Sums a match's reviews up, for each player. Given the detector, it also keeps what a report shows. */
export class AuditTotals {
  constructor(
    private readonly match: string,
    private readonly detailed?: Detector,
    readonly entries = new Map<string, PlayerAudit>(),
  ) {}

  /** Makes sure that a player is listed, though nothing be known of them. */
  entryOf(player: string, tick: number): PlayerAudit {
    if (!this.entries.has(player))
      this.entries.set(player, { ...blank(this.match, player), firstTick: tick, lastTick: tick });
    return this.entries.get(player)!;
  }

  add(assessment: Assessment): void {
    const { player, fromTick, toTick, isFlagged } = assessment;
    const entry = this.entryOf(player, fromTick);
    const score = truncateScore(assessment.score);
    entry.lastTick = Math.max(entry.lastTick, toTick);
    for (const layer of LAYERS)
      entry.layers[layer] = Math.max(entry.layers[layer], truncateScore(assessment.layers[layer]));
    for (const [signal, each] of Object.entries(assessment.signals))
      entry.signs[signal] = Math.max(entry.signs[signal] ?? 0, truncateScore(each));
    for (const value of assessment.unseen ?? []) addUnseen((entry.unseen ??= []), value);
    if (assessment.placeholders) entry.placeholders = (entry.placeholders ?? 0) + assessment.placeholders;
    if (isFlagged) this.addFlag(entry, assessment);
    // The classifier's last word is its best, while the other layers' evidence fades.
    const isLastWord = !entry.flagged && assessment.layers.labels > 0;
    entry.score = isLastWord ? Math.max(score, entry.layers.rules) : Math.max(score, entry.score);
    if (!this.detailed) return;
    entry.timeline ??= [[entry.firstTick, 0]];
    entry.timeline.push([toTick, score]);
  }

  /** The entries as they stand. */
  players({ players: dossiers }: MatchMonitor): PlayerAudit[] {
    return [...this.entries.values()].map((entry) => {
      while (entry.timeline && entry.timeline.length > MAX_TIMELINE_POINTS)
        entry.timeline = halved(entry.timeline);
      const { seconds = 0, offences = [] } = dossiers.get(entry.player) ?? {};
      const violations = Object.fromEntries([...offences].map(([rule, { rows }]) => [rule, rows]));
      return { ...entry, seconds: Number(seconds.toFixed(1)), violations };
    });
  }

  private addFlag(entry: PlayerAudit, assessment: Assessment): void {
    const { fromTick, toTick, block, hasFlagChanged } = assessment;
    const { flags } = entry;
    const score = truncateScore(assessment.score);
    if (flags.length === 0 || (hasFlagChanged && flags.length < MAX_FLAGS)) {
      const isShown = this.detailed && block && flags.length < MAX_EXCERPTS;
      const excerpt = isShown ? { excerpt: excerptOf(this.detailed, block, assessment.reasons()) } : {};
      flags.push({ fromTick, tick: toTick, toTick, score: 0, reasons: [], ...excerpt });
    }
    const flag = flags.at(-1)!;
    flag.toTick = Math.max(flag.toTick, toTick);
    entry.flagged = true;
    if (score <= flag.score) return;
    [flag.score, flag.reasons] = [score, assessment.reasons()];
    if (flags.every((other) => other.score <= score)) entry.reasons = flag.reasons;
  }
}
