import type { GSp, Scenes } from '../../game/messages/wire.generated.js';
import { csvLine } from '../../recordings/csv/write-csv.js';
import type { SamplePoint } from '../../twin/history/track.js';
import type { MatchesV1 } from '../migrations/snapshot-v1.js';
import type { Reply, Request, TickRequest } from '../protocol.generated.js';
import { errorReply, PROTOCOL_VERSION, RequestError } from '../protocol.js';
import { correctedColumn } from '../recorder/recording-folder.js';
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
  /** Hears of a fault of our own, which its request's sender is told of too. */
  onInternalError: (error: unknown) => void;
}

export interface SavedHandler extends SavedMatches {
  spellings: ReturnType<CategoryDictionary['snapshot']>[];
}

/** A batch whose requests have been taken. */
export interface PreparedBatch extends Pick<BatchOutput, 'verdicts' | 'startedOrEnded' | 'warnings'> {
  open: OpenBatch;
  heard: Heard;
}

interface BatchContext {
  nowMs: number;
  output: BatchOutput;
  touched: Set<LiveMatch>;
  /** What the twin is to be asked, in the order of the jobs. */
  queries: { samplePoint: SamplePoint; gap: number }[];
}

/** A batch takes no further request once it is to predict, or to record, so many values. */
const MAX_BATCH_CELLS = 100_000;
/** Of the values in its scenes, which hold many rows each. */
const MAX_SCENE_VALUES = 4_000_000;

/** Answers batches of requests. It does no I/O, and is told the time. */
export class RequestHandler {
  private readonly intake: MatchIntake;
  private readonly spellings: CategoryDictionary[];
  private readonly header: string;

  constructor(
    private readonly game: ServedGame,
    private readonly options: HandlerOptions,
  ) {
    const { columns } = game;
    this.spellings = columns.map(() => new CategoryDictionary());
    this.intake = new MatchIntake(game, options, this.spellings);
    this.header = csvLine(['tick', ...columns.map(({ name }) => name), correctedColumn(game.layout)]);
  }

  /** Takes a batch's rows, and writes what the twin must be asked before the batch can be finished. */
  begin({ batch: id, texts, waitedMs }: Requests, nowMs: number): PreparedBatch {
    const batch = this.newBatch(nowMs);
    const { tally, verdicts, startedOrEnded, warnings } = batch.output;
    this.intake.endIdle(nowMs, batch.output);

    const jobs: PendingReply[] = [];
    const { columns, classic } = this.game;
    const hasRoom = (asked: number): boolean =>
      (asked + tally.rows) * columns.length < MAX_BATCH_CELLS &&
      asked * columns.length * classic.windowRows < MAX_SCENE_VALUES;
    while (jobs.length < texts.length && hasRoom(batch.queries.length))
      jobs.push(this.handle(texts[jobs.length]!, waitedMs[jobs.length]!, batch));
    const wanted = columns.map(({ name }) => name);
    const questions = classic.splitIntoMessages(batch.queries).map((queries, at): Scenes =>
      classic.scenes(
        queries.map(({ samplePoint }) => samplePoint),
        { id: `${id}/${at}`, gaps: queries.map(({ gap }) => gap), wanted },
      ),
    );
    for (const match of batch.touched) match.prune();
    return {
      open: { id, jobs, tally, questions },
      heard: { header: this.header, matches: batch.output.lines },
      ...{ verdicts, startedOrEnded, warnings },
    };
  }

  /** `predictions` are the twin's answers to the batch's questions. */
  finish(open: OpenBatch, predictions: GSp[]): Answers {
    return formatAnswers(this.game, this.spellings, open, predictions);
  }

  /** Takes the rows of requests that another desk has answered. Their verdicts and their lines have gone out already. */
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

  /** Forgets every match, and does not end it. */
  clear(): void {
    this.intake.matches.clear();
  }

  snapshot(ids?: string[]): SavedHandler {
    return { ...this.intake.matches.snapshot(ids), spellings: this.spellings.map((each) => each.snapshot()) };
  }

  restore(saved: SavedHandler | (MatchesV1 & Pick<SavedHandler, 'spellings'>)): void {
    this.intake.matches.restore(saved);
    for (const { name, at } of this.game.columns)
      for (const value of saved.spellings[saved.names.indexOf(name)]!) this.spellings[at]!.add(value);
  }

  private handle(text: string, waitedMs: number, batch: BatchContext): PendingReply {
    let parsed: unknown;
    try {
      const request = validateRequest((parsed = parseRequest(text)));
      if (request.type !== 'tick') return { reply: this.handleControl(request, batch), asked: [] };
      const accepted = this.acceptTick(request, batch);
      const { reply } = accepted;
      if (waitedMs > (request.timeoutMs ?? Infinity)) return { reply: { ...reply, isLate: true }, asked: [] };
      return { reply, asked: this.queuePredictions(request, accepted, batch) };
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
    { queries }: BatchContext,
  ): PredictionTarget[] {
    const { want = match.missingAt(tick), ahead = 0 } = request;
    const asked: PredictionTarget[] = [];
    for (const [name, player] of new Map(want.map((id) => [String(id), id]))) {
      const samplePoint = match.samplePointFor(name, tick, ahead);
      if (samplePoint) {
        queries.push({ samplePoint, gap: tick + ahead - samplePoint.track.ticks[samplePoint.row]! });
        asked.push({ player, tick: request.tick + ahead });
      } else (reply.unknown ??= []).push(player);
    }
    return asked;
  }

  private newBatch(nowMs: number): BatchContext {
    return { nowMs, output: new BatchOutput(this.options.isRecording), touched: new Set(), queries: [] };
  }

  private toRequestError(error: unknown): RequestError {
    if (error instanceof RequestError) return error;
    this.options.onInternalError(error);
    return new RequestError('internal', '', 'the sidecar failed on this request. Its log says why.');
  }
}
