// Gathers what only a report shows: each signal over the match, and the second of play that shows it best.
import type { Classifier } from '../classifier/classifier.js';
import type { Detector, SignalScore } from '../detector.js';
import { type Baseline, decayFactor, valueAtZ } from '../ewma.js';
import type { Assessment } from '../monitor/match-monitor.js';
import { truncateScore } from '../monitor/player-evidence.js';
import { excerptOf, traceOf } from './excerpt.js';
import { PeakSeries } from './peak-series.js';
import {
  type SignalEvidence,
  type EvidencePoint,
  type Excerpt,
  HIGH_SCORE,
  type PlayerAudit,
} from './result.js';
import { clarityOf } from './trace-rows.js';

/** Beyond this many signals, one is kept only if it is the strongest of its family, or raised a flag. */
const ALWAYS_SHOWN = 4;
/** Beside a flag, a signal is shown from this score on, as it is given as a reason. */
const MIN_SUPPORTING_SCORE = 0.7;
const MAX_FLAGS_WITH_EXCERPT = 3;
/** An excerpt is costly, so none is taken of a signal whose score is below this. */
const MIN_EXCERPT_SCORE = 0.3;
/** The honest range reaches this many standard deviations from the mean, which holds about 95% of honest players. */
const HONEST_Z = 2;
/** A mean over less evidence than this, where a whole block weighs 1, is too noisy to draw. */
const MIN_WEIGHT = 0.25;
const LIKENESS = { name: 'likeness', family: 'likeness', label: 'Likeness to the labelled cheats' };

/** One signal of one player, or the classifier's likeness. */
interface SignalHistory {
  layer: SignalEvidence['layer'];
  family: string;
  label: string;
  series: PeakSeries<EvidencePoint>;
  /** The highest score, with its reason. */
  peak: { score: number; reason?: () => string };
  /** The running sum's distance from the honest mean, as it stood after the last block. */
  last: { tick: number; excess: number };
  /** The block that added most to that distance, and shows it best. */
  clearest?: { merit: number; excerpt: Excerpt };
}

function signalPoint(tick: number, { signal, baseline, value, weight, score }: SignalScore): EvidencePoint {
  const at = (z: number): number => valueAtZ(baseline, weight, z);
  const { low, high }: Baseline['limits'] = signal.isAdvisory ? {} : baseline.limits;
  return {
    tick,
    score,
    value,
    low: Math.max(at(-HONEST_Z), signal.isCount ? 0 : -Infinity),
    high: at(HONEST_Z),
    lowLimit: low === undefined ? null : at(-low),
    highLimit: high === undefined ? null : at(high),
  };
}

function likenessPoint(tick: number, score: number, { usual, usualRange, limit }: Classifier): EvidencePoint {
  const [low, high] = usualRange ?? [usual, usual];
  return { tick, score, value: score * limit, low, high, lowLimit: null, highLimit: limit };
}

/** The details of one player. Its memory does not grow with the length of the match. */
export class PlayerDetails {
  private readonly scores = new PeakSeries();
  private readonly histories = new Map<string, SignalHistory>();
  /** For each of the first flags, the signal that raised it, if one did. */
  private readonly causes: (string | undefined)[] = [];

  constructor(private readonly detector: Detector) {}

  add(assessment: Assessment): void {
    const { toTick: tick, score, signals, block, layers } = assessment;
    this.scores.add({ tick, score: truncateScore(score) });
    if (assessment.isFlagged && assessment.hasFlagChanged && this.causes.length < MAX_FLAGS_WITH_EXCERPT)
      this.causes.push(signals.find((each) => each.score === score)?.signal.name);
    if (!block) return;
    for (const signal of signals) if (signal.weight >= MIN_WEIGHT) this.addSignal(signal, assessment);
    const classifier = this.detector.manifest.labels;
    if (!classifier) return;
    const history = this.historyOf('labels', LIKENESS);
    history.series.add(likenessPoint(tick, layers.labels, classifier));
    history.peak.score = Math.max(history.peak.score, layers.labels);
  }

  /** Returns a copy of the player's entry, with the details added. */
  attachTo(entry: PlayerAudit): PlayerAudit {
    const points = this.scores.points.map(({ tick, score }): [number, number] => [tick, score]);
    const evidence = this.evidence(entry);
    const flags = entry.flags.map((flag, at) => {
      const excerpt = evidence.find(({ name }) => name === this.causes[at])?.excerpt;
      return excerpt ? { ...flag, excerpt } : flag;
    });
    return { ...entry, flags, timeline: [[entry.firstTick, 0], ...points], evidence };
  }

  /** The signals behind the player's reasons. With no flag, those are the ones that made their score. */
  private evidence({ score: playerScore, flagged }: PlayerAudit): SignalEvidence[] {
    if (playerScore < HIGH_SCORE) return [];
    const strongestFirst = [...this.histories]
      .filter(([, { peak }]) => peak.score >= (flagged ? MIN_SUPPORTING_SCORE : playerScore))
      .sort(([, a], [, b]) => b.peak.score - a.peak.score);
    const isStrongestOfFamily = ({ family }: SignalHistory, rank: number): boolean =>
      strongestFirst.findIndex(([, other]) => other.family === family) === rank;
    return strongestFirst
      .filter(
        ([name, history], rank) =>
          rank < ALWAYS_SHOWN || isStrongestOfFamily(history, rank) || this.causes.includes(name),
      )
      .map(([name, { layer, label, series, peak, clearest }]) => ({
        layer,
        name,
        label,
        score: truncateScore(peak.score),
        reason: peak.reason?.() ?? null,
        points: series.points,
        ...(clearest && { excerpt: clearest.excerpt }),
      }));
  }

  private addSignal(scored: SignalScore, { toTick: tick, block }: Assessment): void {
    const { signal, baseline, value, weight, score, reason } = scored;
    const history = this.historyOf('twin', signal);
    history.series.add(signalPoint(tick, scored));
    if (score > history.peak.score) history.peak = { score, reason };

    // The running sum decays and then takes the block in, so what the decay does not explain is the block's own.
    const excess = (value - baseline.mean) * weight;
    const seconds = (tick - history.last.tick) / this.detector.filter.format.layout.tickRate;
    const gain = Math.sign(excess) * (excess - history.last.excess * decayFactor(seconds));
    history.last = { tick, excess };
    // Blocks with an event often add the same, so one whose trace shows it plainly counts up to twice as much.
    const bestMerit = history.clearest?.merit ?? 0;
    if (score < MIN_EXCERPT_SCORE || 2 * gain <= bestMerit) return;
    const trace = traceOf(this.detector, block!, signal.name);
    const merit = gain * (1 + clarityOf(trace));
    if (merit > bestMerit)
      history.clearest = {
        merit,
        excerpt: { ...excerptOf(this.detector, block!, scored), ...(trace && { trace }) },
      };
  }

  private historyOf(layer: SignalEvidence['layer'], { name, family, label }: typeof LIKENESS): SignalHistory {
    if (!this.histories.has(name)) {
      const last = { tick: -Infinity, excess: 0 };
      this.histories.set(name, { layer, family, label, series: new PeakSeries(), peak: { score: 0 }, last });
    }
    return this.histories.get(name)!;
  }
}
