import type { GSp, Scenes } from '../../game/messages/wire.generated.js';
import { csvLine } from '../../recordings/csv/write-csv.js';
import type { SamplePoint } from '../../twin/history/track.js';
import type { MatchesV1 } from '../migrations/snapshot-v1.js';
import type { Reply, Request, TickRequest } from '../protocol.generated.js';
import { errorReply, PROTOCOL_VERSION, RequestError } from '../protocol.js';
import { correctedColumn } from '../recorder/recording-folder.js';
import type { ScoreInput } from '../score/scorer.js';
import type { ServedGame } from '../served-game.js';
import type { Answers, Heard, Requests } from '../wire.generated.js';
import { BatchOutput } from './batch-output.js';
import { CategoryDictionary } from './category-dictionary.js';
import type { LiveMatch } from './live-match.js';
import type { SavedMatches } from './live-matches.js';
import { type AcceptedTick, type IntakeOptions, MatchIntake } from './match-intake.js';
import { parseRequest, validateRequest } from './read-request.js';
import { formatAnswers, type OpenBatch, type PendingReply, type PredictionTarget } from './replies.js';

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
export interface PreparedBatch extends Pick<BatchOutput, 'verdicts' | 'startedOrEnded' | 'warnings'> {
  open: OpenBatch;
  /** The rows for the Recorder. */
  heard: Heard;
}

interface BatchContext {
  nowMs: number;
  output: BatchOutput;
  touched: Set<LiveMatch>;
  /** The predictions to ask the twin for, in the order of the requests. A query's gaps are distinct. */
  queries: { samplePoint: SamplePoint; gaps: number[] }[];
  predictionCount: number;
}

/** A batch takes no more requests once it has this many values to predict or record. */
const MAX_BATCH_CELLS = 100_000;
/** The same limit for the values in its scenes, each of which holds many rows. */
const MAX_SCENE_VALUES = 4_000_000;

/**
 * Answers batches of requests in two steps: `begin` before the twin is asked, and `finish` after it has
 * answered. It does no I/O, and the caller passes the time in.
 */
export class RequestHandler {
  private readonly intake: MatchIntake;
  private readonly dictionaries: CategoryDictionary[];
  private readonly header: string;

  constructor(
    private readonly game: ServedGame,
    private readonly options: HandlerOptions,
  ) {
    const { columns } = game;
    this.dictionaries = columns.map(() => new CategoryDictionary());
    this.intake = new MatchIntake(game, options, this.dictionaries);
    this.header = csvLine(['tick', ...columns.map(({ name }) => name), correctedColumn(game.layout)]);
  }

  /** Applies as many of a batch's requests as fit, and builds the scenes for the twin. */
  begin({ batch: id, texts, waitedMs }: Requests, nowMs: number): PreparedBatch {
    const batch = this.newBatch(nowMs);
    const { tally, verdicts, startedOrEnded, warnings, silences, unseen } = batch.output;
    this.intake.endIdle(nowMs, batch.output);

    const jobs: PendingReply[] = [];
    for (const [at, text] of texts.entries()) {
      if (this.isFull(batch)) break;
      jobs.push(this.handle(text, waitedMs[at]!, batch));
    }
    const questions = this.buildScenes(id, batch);
    this.options.onScoreInput?.({ batch: id, rows: tally.rows, silences, unseen });
    // Pruning invalidates sample points, so it must come last.
    for (const match of batch.touched) match.prune();
    return {
      open: { id, jobs, tally, questions },
      heard: { header: this.header, matches: batch.output.lines },
      verdicts,
      startedOrEnded,
      warnings,
    };
  }

  /** `predictions` are the twin's answers to the batch's questions. */
  finish(open: OpenBatch, predictions: GSp[]): Answers {
    return formatAnswers(this.game, this.dictionaries, open, predictions);
  }

  /**
   * Replays requests that another replica has answered. Their verdicts and recorded rows have already been
   * sent.
   */
  catchUp(texts: string[], nowMs: number): void {
    const batch = this.newBatch(nowMs);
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
    return {
      ...this.intake.matches.snapshot(ids),
      spellings: this.dictionaries.map((each) => each.snapshot()),
    };
  }

  restore(saved: SavedHandler | (MatchesV1 & Pick<SavedHandler, 'spellings'>)): void {
    this.intake.matches.restore(saved);
    for (const { name, at } of this.game.columns)
      for (const value of saved.spellings[saved.names.indexOf(name)]!) this.dictionaries[at]!.add(value);
  }

  private isFull({ queries, predictionCount, output }: BatchContext): boolean {
    const { columns, classic } = this.game;
    const cells = (predictionCount + output.tally.rows) * columns.length;
    const sceneValues = queries.length * columns.length * classic.windowRows;
    return cells >= MAX_BATCH_CELLS || sceneValues >= MAX_SCENE_VALUES;
  }

  private buildScenes(batchId: string, batch: BatchContext): Scenes[] {
    const { columns, classic } = this.game;
    const wanted = columns.map(({ name }) => name);
    return classic.splitIntoMessages(batch.queries).map((queries, at) => {
      const samplePoints = queries.map(({ samplePoint }) => samplePoint);
      // A player's gaps share one scene. Every scene needs equally many, so a shorter list repeats its last.
      const length = Math.max(...queries.map(({ gaps }) => gaps.length));
      const gaps = queries.flatMap(({ gaps: own }) =>
        Array.from({ length }, (_, index) => own[index] ?? own.at(-1)!),
      );
      return classic.scenes(samplePoints, { id: `${batchId}/${at}`, gaps, wanted });
    });
  }

  private handle(text: string, waitedMs: number, batch: BatchContext): PendingReply {
    let parsed: unknown;
    try {
      parsed = parseRequest(text);
      const request = validateRequest(parsed);
      if (request.type !== 'tick') return { reply: this.handleControl(request, batch), asked: [] };
      const accepted = this.acceptTick(request, batch);
      const { reply } = accepted;
      if (waitedMs > (request.timeoutMs ?? Infinity)) return { reply: { ...reply, isLate: true }, asked: [] };
      return { reply, ...this.queuePredictions(request, accepted, batch) };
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

  private queuePredictions(
    request: TickRequest,
    { match, tick, reply }: AcceptedTick,
    batch: BatchContext,
  ): { asked: PredictionTarget[]; missingCount: number } {
    const { want = match.missingAt(tick), ahead = 0 } = request;
    const aheads = [...new Set([ahead].flat())].sort((a, b) => a - b);
    const asked: PredictionTarget[] = [];
    let missingCount = 0;
    const distinctPlayers = new Map(want.map((id) => [String(id), id]));
    for (const [name, player] of distinctPlayers) {
      const samplePoint = match.samplePointFor(name, tick, aheads[0]!);
      if (!samplePoint) {
        (reply.unknown ??= []).push(player);
        continue;
      }
      const silentTicks = tick - samplePoint.track.ticks[samplePoint.row]!;
      if (silentTicks > 0) missingCount++;
      const inReach = aheads.filter((each) => silentTicks + each <= this.game.maxAhead);
      batch.queries.push({ samplePoint, gaps: inReach.map((each) => silentTicks + each) });
      for (const each of inReach) asked.push({ player, tick: request.tick + each });
    }
    batch.predictionCount += asked.length;
    return { asked, missingCount };
  }

  private newBatch(nowMs: number): BatchContext {
    return {
      nowMs,
      output: new BatchOutput(this.options.isRecording),
      touched: new Set(),
      queries: [],
      predictionCount: 0,
    };
  }

  private toRequestError(error: unknown): RequestError {
    if (error instanceof RequestError) return error;
    this.options.onInternalError(error);
    return new RequestError('internal', '', 'the sidecar failed on this request. Its log says why.');
  }
}
