import type { GSp, Scenes } from '../../game/messages/wire.generated.js';
import { addUnseen, type UnseenValue } from '../../twin/history/unseen.js';
import { CROWD_PLAYERS, type Load } from '../handler/load.js';
import type { ServedGame } from '../served-game.js';
import type { Scores } from '../wire.generated.js';
import { compare, isTeleport, positionAfter, scenesOf } from './compare.js';
import type { Silence } from './silences.js';
import { NO_MODEL } from './sums.js';

/** What a batch of requests gives the score. */
export interface ScoreInput {
  batch: string;
  /** How many rows the batch took. */
  rows: number;
  silences: Silence[];
  unseen: UnseenValue[];
  load: Load;
}

export interface ScorerCallbacks {
  ask(scenes: Scenes): void;
  report(scores: Scores): void;
}

interface Question {
  batch: string;
  scenes: Scenes;
  /** For each scene, the silence's index in its batch, and the position at which it ended. */
  ends: { index: number; position: number[] }[];
  isAsked: boolean;
}

/** One batch's scores. They can be reported once they have no open question. */
interface PendingScores {
  scores: Scores;
  question?: Question;
}

/** A crowded replica pauses the score after each report. Meanwhile it only counts, and the next report has the counts. */
interface Pause {
  rowsLeft: number;
  skipped: number;
  unseen: UnseenValue[];
}

/** It is stored in snapshots, so its keys must not change. */
export interface SavedScorer {
  restRows: number;
  pending: PendingScores[];
  pause?: Pause;
}

/** A request that arrives while the twin works on the score waits for that message, so it is kept small. */
export const MAX_GAPS_PER_BATCH = 16;
/** A message to the twin costs about as much as this many gaps, however few it holds. */
const MIN_COST_GAPS = 8;
/** How much of an unused budget may be saved up. */
const MAX_SAVED_GAPS = 128;
/** With more batches than this behind it, a question is taken to be lost. */
export const MAX_PENDING = 64;
/** A pause lasts for this many rows of each player. */
const PAUSE_ROWS = 12;
const ID_PREFIX = 'score/';

/**
 * Scores the twin on a sample of the silences, by asking the same AIMs that answer requests. It reads no clock, and
 * neither its questions nor its reports depend on when the twin answers, so a replay or a shadow repeats them.
 */
export class Scorer {
  private readonly restRowsPerGap: number;
  /** How many more rows must come before the next question. Below 0, it is budget that has been saved up. */
  private restRows: number;
  /** In the order of their batches, which is the order in which they are reported. */
  private pending: PendingScores[] = [];
  private pause: Pause = { rowsLeft: 0, skipped: 0, unseen: [] };

  /** `share` is the most gaps to score for each row. It is above 0, and at most 1. */
  constructor(
    private readonly game: ServedGame,
    share: number,
    private readonly callbacks: ScorerCallbacks,
  ) {
    this.restRowsPerGap = 1 / share - 1;
    this.restRows = this.leastRestRows;
  }

  /** Whether `proceed` has anything to send. */
  get hasWork(): boolean {
    const { pending } = this;
    return this.isOldestDone || pending.some(({ question }) => question?.isAsked === false);
  }

  /** It sends nothing. Call it before the batch's matches are pruned. */
  add({ batch, rows, silences, unseen, load }: ScoreInput): void {
    const { pause } = this;
    const isCrowded = load.players > CROWD_PLAYERS;
    this.restRows = Math.max(this.leastRestRows, this.restRows - rows);
    pause.rowsLeft -= rows;
    pause.skipped += silences.length;
    for (const value of unseen) addUnseen(pause.unseen, value);
    // A crowded replica waits for a batch that has something to score.
    const hasNews = silences.length > 0 || pause.unseen.length > 0 || (pause.skipped > 0 && !isCrowded);
    if (!hasNews || (isCrowded && pause.rowsLeft > 0)) return;
    this.pause = { rowsLeft: PAUSE_ROWS * load.players, skipped: 0, unseen: [] };
    this.pending.push(this.sample(batch, load.isBehind ? [] : silences, pause));
  }

  /** Returns false for an answer that is not the scorer's. */
  receive(answer: GSp): boolean {
    if (!answer.id.startsWith(ID_PREFIX)) return false;
    const at = this.pending.findIndex(({ question }) => question?.scenes.id === answer.id);
    if (at < 0) return true;
    const { scores, question } = this.pending[at]!;
    const { batch, scenes, ends } = question!;
    const truths = ends.map(({ position }) => position);
    const gaps = compare(this.game.classic, scenes, answer, truths).flatMap((score, scene) =>
      score ? { batch, index: ends[scene]!.index, ...score } : [],
    );
    this.pending[at] = { scores: { ...scores, gaps } };
    // The twin answers in order, so an earlier question that is still open has been lost.
    for (const lost of this.pending.splice(0, at)) this.callbacks.report(lost.scores);
    this.reportDone();
    return true;
  }

  /** Call it after each batch's replies. */
  proceed(): void {
    this.reportDone();
    for (const { question } of this.pending) {
      if (!question || question.isAsked) continue;
      question.isAsked = true;
      this.callbacks.ask(question.scenes);
    }
  }

  snapshot(): SavedScorer {
    return { restRows: this.restRows, pending: this.pending, pause: this.pause };
  }

  /** A swap may have changed the budget or the model, whose questions are then dropped. */
  restore({ restRows, pending, pause = this.pause }: SavedScorer): void {
    this.pause = pause;
    const mostRestRows = MAX_GAPS_PER_BATCH * this.restRowsPerGap;
    this.restRows = Math.min(mostRestRows, restRows);
    this.pending = pending.filter(({ scores }) => scores.model === this.model);
  }

  private get model(): string {
    return this.game.classic.version ?? NO_MODEL;
  }

  private get leastRestRows(): number {
    return -MAX_SAVED_GAPS * this.restRowsPerGap;
  }

  private get isOldestDone(): boolean {
    const { pending } = this;
    return pending.length > MAX_PENDING || (pending.length > 0 && !pending[0]!.question);
  }

  /** Picks the silences that the budget allows. `counted` includes all of them as skipped. */
  private sample(batch: string, silences: Silence[], counted: Pause): PendingScores {
    const { classic } = this.game;
    const { unseen } = counted;
    const count = this.restRows > 0 ? 0 : Math.min(MAX_GAPS_PER_BATCH, silences.length);
    if (count > 0) this.restRows += Math.max(MIN_COST_GAPS, count) * this.restRowsPerGap;
    // They are spread over the batch, so that the sample does not favour the first match.
    const sample = Array.from({ length: count }, (_, at) => {
      const index = Math.floor((at * silences.length) / count);
      return { index, silence: silences[index]! };
    });
    const teleports = sample.filter(({ silence }) => isTeleport(classic.format, silence));
    const moves = sample.filter((each) => !teleports.includes(each));
    const skipped = counted.skipped - count;

    const entry: PendingScores = {
      scores: {
        model: this.model,
        gaps: [],
        teleports: teleports.map(({ index }) => ({ batch, index })),
        counts: skipped > 0 || unseen.length > 0 ? [{ batch, skipped, unseen }] : [],
      },
    };
    if (moves.length > 0) {
      const scored = moves.map(({ silence }) => silence);
      entry.question = {
        batch,
        scenes: scenesOf(classic, ID_PREFIX + batch, scored),
        ends: moves.map(({ index, silence }) => ({
          index,
          position: positionAfter(classic.format, silence),
        })),
        isAsked: false,
      };
    }
    return entry;
  }

  private reportDone(): void {
    while (this.isOldestDone) this.callbacks.report(this.pending.shift()!.scores);
  }
}
