import { createHistogram } from 'node:perf_hooks';
import type { Game } from '../game/game.js';
import type { Layout } from '../game/layout.generated.js';
import { Origin } from '../messages/frame.js';
import { FrameHistory } from '../messages/history.js';
import type { Frame, GS, TickReport, Truth } from '../messages/wire.generated.js';
import { MAX_PREDICTED_TICKS, MAX_ROLLBACK_TICKS, tickMs } from '../server/timeline.js';
import { type Errors, GapScorer } from './gaps.js';
import { PredictionError } from './prediction-error.js';
import { StateHash } from './state-hash.js';

/** The `Summary` of spg-online. docs/spg.md explains each key. */
export interface MatchSummary {
  ticks: number;
  lateTicks: number;
  stateHash: string;
  inputs: {
    expected: number;
    missing: number;
    fromTwin: number;
    repeated: number;
    neutral: number;
    refused: number;
  };
  meanError: Errors;
  scoredTicks: number;
  byGapLength: ReturnType<GapScorer['scores']>['byGapLength'];
  rollbacks: { count: number; ticks: number };
  twin: { missedTicks: number; oneTickError: ReturnType<PredictionError['means']> };
  tickDelayMs: { median: number; p99: number; max: number };
}

/** The messages of one tick, which come on different ports in any order. */
interface Parts {
  state?: GS;
  report?: TickReport;
  truth?: Truth;
  prediction?: Frame;
}

/** Measures a match. It alone is given the input that was lost. */
export class Scorer {
  /** How many ticks have been scored. */
  ticks = 0;

  private readonly history = new FrameHistory(Math.max(MAX_PREDICTED_TICKS, MAX_ROLLBACK_TICKS) + 3);
  private readonly hash = new StateHash(this.history);
  private readonly gaps: GapScorer;
  private readonly predictionError: PredictionError;
  private readonly pending = new Map<number, Parts>();
  private readonly delayMicros = createHistogram();
  private readonly inputs = { expected: 0, missing: 0, fromTwin: 0, repeated: 0, neutral: 0, refused: 0 };
  private readonly rollbacks = { count: 0, ticks: 0 };
  private lateTicks = 0;
  private missedTicks = 0;

  constructor(
    private readonly layout: Layout,
    game: Game,
  ) {
    this.gaps = new GapScorer(layout, game, this.history);
    this.predictionError = new PredictionError(layout);
  }

  add(tick: number, part: Parts): void {
    if (tick === -1 && part.state) this.history.add(part.state);
    if (tick < this.ticks) return;
    this.pending.set(tick, { ...this.pending.get(tick), ...part });
    for (
      let next = this.pending.get(this.ticks);
      next?.state && next.report && next.truth;
      next = this.pending.get(this.ticks)
    ) {
      this.pending.delete(this.ticks++);
      this.score(next.state, next.report, next.truth, next.prediction);
    }
  }

  countRefused(rows: number): void {
    this.inputs.refused += rows;
  }

  summary(): MatchSummary {
    const { ticks, lateTicks, missedTicks, delayMicros } = this;
    const { total, byGapLength } = this.gaps.scores();
    const delayMs = (percentile: number): number =>
      ticks > 0 ? (delayMicros.percentile(percentile) - 1) / 1000 : 0;
    return {
      ticks,
      lateTicks,
      stateHash: this.hash.digest(ticks - 1),
      inputs: { ...this.inputs },
      meanError: total.meanError,
      scoredTicks: total.scoredTicks,
      byGapLength,
      rollbacks: { ...this.rollbacks },
      twin: { missedTicks, oneTickError: this.predictionError.means() },
      tickDelayMs: { median: delayMs(50), p99: delayMs(99), max: delayMs(100) },
    };
  }

  private score(state: GS, report: TickReport, truth: Truth, prediction: Frame | undefined): void {
    const { frame, revised, confirmedTick } = state;
    const previous = this.history.at(frame.tick - 1);
    if (prediction && previous) this.predictionError.add(prediction, frame, previous);
    this.history.add(state);
    this.hash.confirm(confirmedTick);
    this.gaps.add(frame, truth.inputs, report.repeatLast);

    const { inputs, rollbacks } = this;
    inputs.expected += frame.inputs.ids.length;
    for (const origin of frame.inputs.origins) {
      if (origin === Origin.real) continue;
      inputs.missing++;
      inputs[origin === Origin.repeated ? 'repeated' : origin === Origin.neutral ? 'neutral' : 'fromTwin']++;
    }
    rollbacks.count += Math.sign(revised.length);
    rollbacks.ticks += revised.length;
    if (!report.hadPrediction) this.missedTicks++;
    if (report.delayMs > tickMs(this.layout)) this.lateTicks++;
    // The histogram takes whole numbers from 1.
    this.delayMicros.record(1 + Math.max(0, Math.round(report.delayMs * 1000)));
  }
}
