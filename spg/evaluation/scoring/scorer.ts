import type { IHasher } from 'hash-wasm';
import type { Game } from '../../game/game.js';
import type { Layout } from '../../game/layout.generated.js';
import { Origin, pickRows } from '../../game/messages/frame.js';
import { FrameHistory } from '../../game/messages/history.js';
import type { GS, GSp, Rows, TickReport, Truth } from '../../game/messages/wire.generated.js';
import { MAX_PREDICTED_TICKS, MAX_ROLLBACK_TICKS, tickMs } from '../../game/timeline.js';
import { CHECK_TICKS, checkedTick, FIRST_CHECK_TICK } from '../../twin/health-checks.js';
import { type GapScore, GapScorer, type GapsState, type MethodErrors } from './gaps.js';
import { addToHistogram, type Histogram, valueAtShare } from './histogram.js';
import { PredictionError } from './prediction-error.js';
import { type SavedHash, StateHash } from './state-hash.js';

/** A twin with an AIM that has failed has no error of its own to show. */
type ShownErrors = Omit<MethodErrors, 'twin'> & { twin: number | null };

/** The `Summary` of spg-online. docs/reference.md explains each key. */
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
  meanError: ShownErrors;
  scoredTicks: number;
  byGapLength: (Omit<GapScore, 'meanError'> & {
    fromTicks: number;
    toTicks: number | null;
    meanError: ShownErrors;
  })[];
  rollbacks: { count: number; ticks: number };
  twin: { missedTicks: number; oneTickError: ReturnType<PredictionError['means']> };
  tickDelayMs: { median: number; p99: number; max: number };
}

/** The messages of one tick, which come on different ports in any order. */
interface TickMessages {
  state?: GS;
  report?: TickReport;
  truth?: Truth;
  prediction?: GSp;
}

/** The parts that every tick has. */
const AWAITED = ['state', 'report', 'truth'] as const;

interface ScorerCounts extends Pick<MatchSummary, 'ticks' | 'lateTicks' | 'inputs' | 'rollbacks'> {
  missedTicks: number;
  /** Of the last check that the whole twin answered. */
  checkedTick?: number;
  /** Ticks that lack a part. Only two faults at once lose one. */
  partialTicks: number;
  delaysMs: Histogram;
  /** The players whom people have taken. */
  people?: number[];
  pending: Map<number, TickMessages>;
  /** The newest tick that each part has come for. */
  newest: Record<(typeof AWAITED)[number], number>;
}

export interface ScorerSnapshot {
  tally: ScorerCounts;
  frames: FrameHistory['frames'];
  hash: SavedHash;
  gaps: GapsState;
  predictionError: PredictionError['sums'];
}

const KEPT_TICKS = Math.max(MAX_PREDICTED_TICKS, MAX_ROLLBACK_TICKS) + 3;

/** The twin has failed if it has answered none of so many checks in a row. One restart takes fewer. */
const MISSED_CHECKS = 6;

function emptyTally(): ScorerCounts {
  return {
    ticks: 0,
    lateTicks: 0,
    inputs: { expected: 0, missing: 0, fromTwin: 0, repeated: 0, neutral: 0, refused: 0 },
    rollbacks: { count: 0, ticks: 0 },
    missedTicks: 0,
    partialTicks: 0,
    delaysMs: new Map(),
    pending: new Map(),
    newest: { state: -1, report: -1, truth: -1 },
  };
}

/** Measures a match. It alone is given the input that was lost. */
export class Scorer {
  private readonly tally: ScorerCounts;
  private readonly history: FrameHistory;
  private readonly hash: StateHash;
  private readonly gaps: GapScorer;
  private readonly predictionError: PredictionError;

  constructor(
    private readonly layout: Layout,
    game: Game,
    sha256: IHasher,
    saved?: ScorerSnapshot,
  ) {
    this.tally = saved?.tally ?? emptyTally();
    this.history = new FrameHistory(KEPT_TICKS, saved?.frames);
    this.hash = new StateHash(sha256, this.history, saved?.hash);
    this.gaps = new GapScorer(layout, game, this.history, saved?.gaps);
    this.predictionError = new PredictionError(layout, saved?.predictionError);
  }

  /** How many ticks have been scored. */
  get ticks(): number {
    return this.tally.ticks;
  }

  get partialTicks(): number {
    return this.tally.partialTicks;
  }

  /** Each port keeps its order, so a part that a later tick has overtaken is lost, and is not waited for. */
  add(tick: number, part: TickMessages): void {
    const { tally } = this;
    const { pending, newest } = tally;
    if (tick === -1 && part.state) this.history.add(part.state);
    if (tick < tally.ticks) return;
    pending.set(tick, { ...pending.get(tick), ...part });
    for (const name of AWAITED) if (part[name]) newest[name] = Math.max(newest[name], tick);
    while (AWAITED.every((name) => newest[name] >= tally.ticks)) {
      this.score(pending.get(tally.ticks) ?? {});
      pending.delete(tally.ticks++);
    }
  }

  addPrediction(prediction: GSp): void {
    const tick = checkedTick(prediction);
    if (tick === undefined) return;
    this.tally.checkedTick = tick;
    this.add(tick, { prediction });
  }

  /** Only a person's own client knows the input that was lost, so their gaps are counted but not scored. */
  setPeople(players: number[]): void {
    this.tally.people = players;
  }

  countRefused(rows: number): void {
    this.tally.inputs.refused += rows;
  }

  summary(): MatchSummary {
    const { ticks, lateTicks, inputs, rollbacks, missedTicks, delaysMs } = this.tally;
    const { total, byGapLength } = this.gaps.scores();
    const { checkedTick: answered } = this.tally;
    const hasFailed =
      ticks >
      (answered === undefined ? FIRST_CHECK_TICK + CHECK_TICKS : answered + MISSED_CHECKS * CHECK_TICKS);
    const shown = (errors: MethodErrors): ShownErrors => ({
      ...errors,
      twin: hasFailed ? null : errors.twin,
    });
    return {
      ticks,
      lateTicks,
      stateHash: this.hash.digest(ticks - 1),
      inputs: { ...inputs },
      meanError: shown(total.meanError),
      scoredTicks: total.scoredTicks,
      byGapLength: byGapLength.map((score) => ({ ...score, meanError: shown(score.meanError) })),
      rollbacks: { ...rollbacks },
      twin: { missedTicks, oneTickError: this.predictionError.means() },
      tickDelayMs: {
        median: valueAtShare(delaysMs, 0.5),
        p99: valueAtShare(delaysMs, 0.99),
        max: valueAtShare(delaysMs, 1),
      },
    };
  }

  snapshot(): ScorerSnapshot {
    return {
      tally: this.tally,
      frames: this.history.frames,
      hash: this.hash.snapshot(),
      gaps: this.gaps.state,
      predictionError: this.predictionError.sums,
    };
  }

  private score({ state, report, truth, prediction }: TickMessages): void {
    if (state) this.scoreState(state, prediction);
    if (report) this.scoreReport(report);
    if (state && report && truth)
      this.gaps.add(state.frame, truth.inputs, this.withoutPeople(report.repeatLast));
    else this.tally.partialTicks++;
  }

  private withoutPeople(rows: Rows): Rows {
    const { people = [] } = this.tally;
    if (people.length === 0) return rows;
    return pickRows(
      rows,
      [...rows.ids.keys()].filter((row) => !people.includes(rows.ids[row]!)),
    );
  }

  private scoreState(state: GS, prediction: GSp | undefined): void {
    const { frame, revised, confirmedTick } = state;
    const previous = this.history.at(frame.tick - 1);
    if (prediction && previous) this.predictionError.add(prediction, frame, previous);
    this.history.add(state);
    this.hash.confirm(confirmedTick);

    const { inputs, rollbacks } = this.tally;
    inputs.expected += frame.inputs.ids.length;
    for (const origin of frame.inputs.origins) {
      if (origin === Origin.real || origin === Origin.corrected) continue;
      inputs.missing++;
      inputs[origin === Origin.repeated ? 'repeated' : origin === Origin.neutral ? 'neutral' : 'fromTwin']++;
    }
    rollbacks.count += Math.sign(revised.length);
    rollbacks.ticks += revised.length;
  }

  private scoreReport({ hadPrediction, delayMs }: TickReport): void {
    const { tally } = this;
    if (!hadPrediction) tally.missedTicks++;
    if (delayMs > tickMs(this.layout)) tally.lateTicks++;
    // To the microsecond, which drops the rounding error of a stepped clock.
    addToHistogram(tally.delaysMs, Math.round(delayMs * 1000) / 1000);
  }
}
