import type { GSp } from '../../game/messages/wire.generated.js';
import { csvLine } from '../../recordings/csv/write-csv.js';
import type { MatchesV1 } from '../migrations/snapshot-v1.js';
import type { Reply, Request, TickRequest } from '../protocol.generated.js';
import { errorReply, PROTOCOL_VERSION, RequestError } from '../protocol.js';
import { correctedColumn } from '../recorder/recording-folder.js';
import type { ScoreInput } from '../score/scorer.js';
import type { ServedGame } from '../served-game.js';
import type { Answers, Heard, Requests } from '../wire.generated.js';
import { BatchOutput } from './batch-output.js';
import { BatchQuestions } from './batch-questions.js';
import { CategoryDictionary } from './category-dictionary.js';
import type { LiveMatch } from './live-match.js';
import type { SavedMatches } from './live-matches.js';
import { loadOf } from './load.js';
import { type AcceptedTick, type IntakeOptions, MatchIntake } from './match-intake.js';
import { type Path, PATH_STEPS } from './paths.js';
import { parseRequest, validateRequest } from './read-request.js';
import { formatAnswers, locateGap, type OpenBatch, type PendingReply } from './replies.js';
import { PredictionWriter } from './twin-answer.js';

export interface HandlerOptions extends IntakeOptions {
  isRecording: boolean;
  /** Is called when a bug in the sidecar fails a request. The sender gets an `internal` error reply. */
  onInternalError: (error: unknown) => void;
  /** Is called for each batch, while its sample points are valid. It is not called for replayed requests. */
  onScoreInput?: (input: ScoreInput) => void;
}

export interface SavedHandler extends SavedMatches {
  /** Each column's category dictionary. The key is stored, so it keeps this name. */
  spellings: ReturnType<CategoryDictionary['snapshot']>[];
}

/**
 * A batch whose requests have been applied to their matches, and which still needs the twin's predictions.
 */
export interface PreparedBatch extends Pick<
  BatchOutput,
  'verdicts' | 'startedOrEnded' | 'warnings' | 'judgedRows'
> {
  open: OpenBatch;
  /** The rows for the Recorder. */
  heard: Heard;
}

interface BatchContext {
  nowMs: number;
  output: BatchOutput;
  touched: Set<LiveMatch>;
}

/**
 * Answers batches of requests in two steps: `begin` before the twin is asked, and `finish` after it has
 * answered. It does no I/O, and the caller passes the time in.
 */
export class RequestHandler {
  private readonly intake: MatchIntake;
  private readonly dictionaries: CategoryDictionary[];
  private readonly header: string;
  private readonly writer: PredictionWriter;
  private readonly tickMs: number;
  private batchCount = 0;
  /** The last batch that was begun, and the paths that it asks for. */
  private asking: { open: OpenBatch; paths: Path[] } | undefined;

  constructor(
    private readonly game: ServedGame,
    private readonly options: HandlerOptions,
  ) {
    const { columns } = game;
    this.dictionaries = columns.map(() => new CategoryDictionary());
    this.intake = new MatchIntake(game, options, this.dictionaries);
    this.writer = new PredictionWriter(game, this.dictionaries);
    this.tickMs = 1000 / game.layout.tickRate;
    this.header = csvLine(['tick', ...columns.map(({ name }) => name), correctedColumn(game.layout)]);
  }

  /** Applies as many of a batch's requests as fit, and builds the scenes for the twin. */
  begin({ batch: id, texts, waitedMs }: Requests, nowMs: number): PreparedBatch {
    const batch = this.newBatch(nowMs);
    const { output } = batch;
    const { matches } = this.intake;
    this.intake.endIdle(nowMs, output);
    const load = loadOf(matches.countRemembered(), (waitedMs[0] ?? 0) / this.tickMs);
    matches.beginBatch(id, load, nowMs);
    const questions = new BatchQuestions(this.game, { number: ++this.batchCount, nowMs, load });

    const jobs: PendingReply[] = [];
    for (let at = 0; at < texts.length && !questions.isFull(output.counts.rows); at++)
      jobs.push(this.handle(texts[at]!, waitedMs[at]!, batch, questions));
    const { tally, verdicts, startedOrEnded, warnings, silences, unseen, judgedRows } = output;
    const open = { id, jobs, tally, ...questions.build(id) };
    this.asking = { open, paths: questions.paths };
    this.options.onScoreInput?.({ batch: id, rows: tally.rows, silences, unseen, load });
    // Pruning invalidates sample points, so it must come last.
    for (const match of batch.touched) match.prune();
    matches.endBatch(batch.touched);
    const heard = { header: this.header, matches: output.lines };
    return { open, heard, verdicts, startedOrEnded, warnings, judgedRows };
  }

  /** `predictions` are the twin's answers to the batch's questions. */
  finish(open: OpenBatch, predictions: GSp[]): Answers {
    const answers = predictions.map((each) => this.writer.open(each));
    // A path that the classic methods filled in for a late AI AIM is not kept.
    if (this.asking?.open === open && predictions.every(({ unanswered }) => unanswered.length === 0)) {
      const pathAnswers = answers.slice(open.firstPathQuestion);
      for (const path of this.asking.paths) path.answer = locateGap(pathAnswers, path.index * PATH_STEPS);
    }
    this.asking = undefined;
    return formatAnswers(open, answers, this.tickMs);
  }

  /**
   * Replays requests that another replica has answered. Their verdicts and recorded rows have already been
   * sent.
   */
  catchUp(texts: string[], nowMs: number): void {
    const batch = { ...this.newBatch(nowMs), output: new BatchOutput(false, true) };
    for (const text of texts) {
      try {
        const request = validateRequest(parseRequest(text));
        if (request.type === 'tick') this.acceptTick(request, batch);
      } catch (error) {
        if (!(error instanceof RequestError)) this.options.onInternalError(error);
      }
    }
    for (const match of batch.touched) match.prune();
  }

  get matchIds(): string[] {
    return this.intake.matches.ids;
  }

  /** Drops every match without ending it, so no verdict results. */
  clear(): void {
    this.intake.matches.clear();
  }

  snapshot(ids?: string[]): SavedHandler {
    return this.withSpellings(this.intake.matches.snapshot(ids));
  }

  /** A snapshot for a restart, which takes little time however many matches there are. */
  checkpoint(): SavedHandler {
    return this.withSpellings(this.intake.matches.checkpoint());
  }

  /** Forgets what no snapshot holds, so that this handler and one that restores its snapshot go on alike. */
  dropUnsaved(): void {
    this.asking = undefined;
    this.intake.matches.dropUnsaved();
  }

  restore(saved: SavedHandler | (MatchesV1 & Pick<SavedHandler, 'spellings'>)): void {
    this.intake.matches.restore(saved);
    for (const { name, at } of this.game.columns)
      for (const value of saved.spellings[saved.names.indexOf(name)]!) this.dictionaries[at]!.add(value);
  }

  private withSpellings(matches: SavedMatches): SavedHandler {
    const indexOf = (name: string): number => this.game.columns.findIndex((column) => column.name === name);
    return {
      ...matches,
      spellings: matches.names.map((name) => this.dictionaries[indexOf(name)]!.snapshot()),
    };
  }

  private handle(
    text: string,
    waitedMs: number,
    batch: BatchContext,
    questions: BatchQuestions,
  ): PendingReply {
    let parsed: unknown;
    try {
      parsed = parseRequest(text);
      const request = validateRequest(parsed);
      if (request.type !== 'tick') return { reply: this.handleControl(request, batch), asked: [] };
      const accepted = this.acceptTick(request, batch);
      const { reply } = accepted;
      if (waitedMs > (request.timeoutMs ?? Infinity)) return { reply: { ...reply, isLate: true }, asked: [] };
      const { asked, missingCount } = questions.add(request, accepted);
      return { reply, asked, missingCount };
    } catch (error) {
      return { refusal: errorReply(this.toRequestError(error), parsed) };
    }
  }

  private handleControl(request: Exclude<Request, TickRequest>, batch: BatchContext): Reply {
    const head = { version: PROTOCOL_VERSION, id: request.id } as const;
    if (request.type === 'hello') {
      const { layout, classic, maxAhead } = this.game;
      return { ...head, type: 'hello', layout, model: classic.version ?? null, maxAhead };
    }
    return {
      ...head,
      type: 'ended',
      match: request.match,
      ...this.intake.end(request.match, batch.output),
    };
  }

  private acceptTick(request: TickRequest, batch: BatchContext): AcceptedTick {
    const accepted = this.intake.accept(request, batch.nowMs, batch.output);
    batch.touched.add(accepted.match);
    return accepted;
  }

  private newBatch(nowMs: number): BatchContext {
    return { nowMs, output: new BatchOutput(this.options.isRecording), touched: new Set() };
  }

  private toRequestError(error: unknown): RequestError {
    if (error instanceof RequestError) return error;
    this.options.onInternalError(error);
    return new RequestError('internal', '', 'the sidecar failed on this request. Its log says why.');
  }
}
