import type { IHasher } from 'hash-wasm';
import type { Game } from '../../game/game.js';
import type { Layout } from '../../game/layout.generated.js';
import { Origin, pickRows } from '../../game/messages/frame.js';
import { FrameHistory } from '../../game/messages/history.js';
import type { Frame, GS, GSp, Rows, TickReport, Truth } from '../../game/messages/wire.generated.js';
import { MAX_PREDICTED_TICKS, MAX_ROLLBACK_TICKS, tickMs } from '../../game/timeline.js';
import { CHECK_TICKS, checkedTick, FIRST_CHECK_TICK } from '../../twin/health-checks.js';
import { GapScorer, type GapsState, type MethodErrors } from './gaps.js';
import { addToHistogram, type Histogram, valueAtShare } from './histogram.js';
import { PredictionError } from './prediction-error.js';
import { type SavedHash, StateHash } from './state-hash.js';
import type { MatchSummary, ReportedErrors } from './summary.js';

/** The messages of one tick, which arrive on different ports in any order. */
export interface TickMessages {
  state?: GS;
  report?: TickReport;
  truth?: Truth;
  prediction?: GSp;
}

/** The messages that every tick has. */
const REQUIRED_MESSAGES = ['state', 'report', 'truth'] as const;

/** Snapshots store these keys. */
interface ScorerCounts extends Pick<MatchSummary, 'ticks' | 'lateTicks' | 'inputs' | 'rollbacks'> {
  neededTicks: number;
  missedTicks: number;
  /** The tick of the last check that all of the twin's AIMs answered. */
  checkedTick?: number;
  /** How many ticks lacked a required message. It takes two faults at once to lose one. */
  partialTicks: number;
  delaysMs: Histogram;
  /** The players whom people control. */
  people?: number[];
  /** The messages of the ticks that have not been scored yet. */
  pending: Map<number, TickMessages>;
  /** The newest tick for which each required message has arrived. */
  newest: Record<(typeof REQUIRED_MESSAGES)[number], number>;
}

export interface ScorerSnapshot {
  /** The scorer's counts. Stored snapshots fix this key's name. */
  tally: ScorerCounts;
  /** The frames that are not final yet, and the two before them. */
  frames: FrameHistory['frames'];
  hash: SavedHash;
  gaps: GapsState;
  predictionError: PredictionError['sums'];
}

const HISTORY_TICKS = Math.max(MAX_PREDICTED_TICKS, MAX_ROLLBACK_TICKS) + 3;

/** The twin has failed if it has missed this many checks in a row. One restart misses fewer. */
const MAX_MISSED_CHECKS = 6;

function isFromTwin(origin: number): boolean {
  return origin === Origin.twinInput || origin === Origin.twinState || origin === Origin.corrected;
}

function emptyCounts(): ScorerCounts {
  return {
    ticks: 0,
    lateTicks: 0,
    inputs: { expected: 0, missing: 0, fromTwin: 0, repeated: 0, neutral: 0, refused: 0 },
    rollbacks: { count: 0, ticks: 0 },
    neededTicks: 0,
    missedTicks: 0,
    partialTicks: 0,
    delaysMs: new Map(),
    pending: new Map(),
    newest: { state: -1, report: -1, truth: -1 },
  };
}

/** The logic of the Scorer AIM, which measures a match of spg-online. No other AIM is given the input that was lost. */
export class Scorer {
  private readonly counts: ScorerCounts;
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
    this.counts = saved?.tally ?? emptyCounts();
    this.history = new FrameHistory(HISTORY_TICKS, saved?.frames);
    this.hash = new StateHash(sha256, this.history, saved?.hash);
    this.gaps = new GapScorer(layout, game, this.history, saved?.gaps);
    this.predictionError = new PredictionError(layout, saved?.predictionError);
  }

  /** How many ticks have been scored. */
  get ticks(): number {
    return this.counts.ticks;
  }

  get partialTicks(): number {
    return this.counts.partialTicks;
  }

  /** Each port keeps its order, so a message that a later tick's has overtaken is lost, and is not waited for. */
  add(tick: number, messages: TickMessages): void {
    const { counts } = this;
    const { pending, newest } = counts;
    // Tick -1 is the state before the match. It is not scored, but the first gaps start from it.
    if (tick === -1 && messages.state) this.history.add(messages.state);
    if (tick < counts.ticks) return;
    pending.set(tick, { ...pending.get(tick), ...messages });
    for (const name of REQUIRED_MESSAGES) if (messages[name]) newest[name] = Math.max(newest[name], tick);
    while (REQUIRED_MESSAGES.every((name) => newest[name] >= counts.ticks)) {
      this.score(pending.get(counts.ticks) ?? {});
      pending.delete(counts.ticks);
      counts.ticks++;
    }
  }

  addPrediction(prediction: GSp): void {
    const tick = checkedTick(prediction);
    if (tick === undefined) return;
    this.counts.checkedTick = tick;
    this.add(tick, { prediction });
  }

  /** Only a person's own client knows the input that was lost, so their gaps are counted but not scored. */
  setPeople(players: number[]): void {
    this.counts.people = players;
  }

  countRefused(rows: number): void {
    this.counts.inputs.refused += rows;
  }

  summary(): MatchSummary {
    const { ticks, lateTicks, inputs, rollbacks, neededTicks, missedTicks, delaysMs } = this.counts;
    const { total, byGapLength } = this.gaps.scores();
    const reported = (errors: MethodErrors): ReportedErrors => ({
      ...errors,
      twin: this.hasTwinFailed() ? null : errors.twin,
    });
    return {
      ticks,
      lateTicks,
      stateHash: this.hash.digest(ticks - 1),
      inputs: { ...inputs },
      meanError: reported(total.meanError),
      scoredTicks: total.scoredTicks,
      byGapLength: byGapLength.map((score) => ({ ...score, meanError: reported(score.meanError) })),
      rollbacks: { ...rollbacks },
      twin: { neededTicks, missedTicks, oneTickError: this.predictionError.means() },
      tickDelayMs: {
        median: valueAtShare(delaysMs, 0.5),
        p99: valueAtShare(delaysMs, 0.99),
        max: valueAtShare(delaysMs, 1),
      },
    };
  }

  snapshot(): ScorerSnapshot {
    const hash = this.hash.snapshot();
    return {
      tally: this.counts,
      frames: new Map([...this.history.frames].filter(([tick]) => tick >= hash.confirmedTick - 1)),
      hash,
      gaps: this.gaps.state,
      predictionError: this.predictionError.sums,
    };
  }

  private hasTwinFailed(): boolean {
    const { ticks, checkedTick: lastAnswered } = this.counts;
    if (lastAnswered === undefined) return ticks > FIRST_CHECK_TICK + CHECK_TICKS;
    return ticks > lastAnswered + MAX_MISSED_CHECKS * CHECK_TICKS;
  }

  private score({ state, report, truth, prediction }: TickMessages): void {
    if (state) this.scoreState(state, prediction);
    if (report) this.scoreReport(report, state?.frame);
    if (state && report && truth)
      this.gaps.add(state.frame, truth.inputs, this.withoutPeople(report.repeatLast));
    else this.counts.partialTicks++;
    if (state) this.gaps.confirm(state.confirmedTick);
  }

  private withoutPeople(rows: Rows): Rows {
    const { people = [] } = this.counts;
    if (people.length === 0) return rows;
    const botRows = [...rows.ids.keys()].filter((row) => !people.includes(rows.ids[row]!));
    return pickRows(rows, botRows);
  }

  private scoreState(state: GS, prediction: GSp | undefined): void {
    const { frame, revisions, confirmedTick } = state;
    const previous = this.history.at(frame.tick - 1);
    if (prediction && previous) this.predictionError.add(prediction, frame, previous);
    this.history.add(state);
    this.hash.confirm(confirmedTick);

    const { inputs, rollbacks } = this.counts;
    inputs.expected += frame.inputs.ids.length;
    for (const origin of frame.inputs.origins) {
      if (origin === Origin.real || origin === Origin.corrected) continue;
      inputs.missing++;
      if (origin === Origin.repeated) inputs.repeated++;
      else if (origin === Origin.neutral) inputs.neutral++;
      else inputs.fromTwin++;
    }
    if (revisions.length > 0) rollbacks.count++;
    rollbacks.ticks += new Set(revisions.map(({ tick }) => tick)).size;
  }

  private scoreReport({ hadPrediction, delayMs }: TickReport, frame: Frame | undefined): void {
    const { counts } = this;
    // A tick that needed the twin either lacked its answer or used it.
    if (!hadPrediction || frame?.inputs.origins.some(isFromTwin)) counts.neededTicks++;
    if (!hadPrediction) counts.missedTicks++;
    if (delayMs > tickMs(this.layout)) counts.lateTicks++;
    // Rounding to the microsecond drops the floating-point error of a stepped clock.
    addToHistogram(counts.delaysMs, Math.round(delayMs * 1000) / 1000);
  }
}
