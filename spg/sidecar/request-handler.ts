import type { GSp, Scenes } from '../game/messages/wire.generated.js';
import { csvLine } from '../recordings/csv/csv-line.js';
import type { SamplePoint } from '../twin/history/track.js';
import { Findings } from './findings.js';
import type { LiveMatch } from './live-match.js';
import type { SavedMatches } from './live-matches.js';
import { type IntakeOptions, MatchIntake, type Taken } from './match-intake.js';
import type { MatchesV1 } from './migrations/snapshot-v1.js';
import type { Reply, Request, TickRequest } from './protocol.generated.js';
import { errorReply, PROTOCOL_VERSION, Refusal } from './protocol.js';
import { checkRequest, parseRequest } from './read-request.js';
import { correctedColumn } from './recording-folder.js';
import { type Asked, type Job, type OpenBatch, printAnswers } from './replies.js';
import type { ServedGame } from './served-game.js';
import { Spellings } from './spellings.js';
import type { Answers, Heard, Requests } from './wire.generated.js';

export interface DeskOptions extends IntakeOptions {
  isRecording: boolean;
  /** Hears of a fault of our own, which its request's sender is told of too. */
  onFault: (error: unknown) => void;
}

export interface SavedDesk extends SavedMatches {
  spellings: ReturnType<Spellings['snapshot']>[];
}

/** A batch whose requests have been taken. */
export interface Begun extends Pick<Findings, 'verdicts' | 'turnover' | 'warnings'> {
  open: OpenBatch;
  heard: Heard;
}

interface Batch {
  nowMs: number;
  findings: Findings;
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
  private readonly spellings: Spellings[];
  private readonly header: string;

  constructor(
    private readonly game: ServedGame,
    private readonly options: DeskOptions,
  ) {
    const { columns } = game;
    this.spellings = columns.map(() => new Spellings());
    this.intake = new MatchIntake(game, options, this.spellings);
    this.header = csvLine(['tick', ...columns.map(({ name }) => name), correctedColumn(game.layout)]);
  }

  /** Takes a batch's rows, and writes what the twin must be asked before the batch can be finished. */
  begin({ batch: id, texts, waitedMs }: Requests, nowMs: number): Begun {
    const batch = this.newBatch(nowMs);
    const { tally, verdicts, turnover, warnings } = batch.findings;
    this.intake.endIdle(nowMs, batch.findings);

    const jobs: Job[] = [];
    const { columns, classic } = this.game;
    const hasRoom = (asked: number): boolean =>
      (asked + tally.rows) * columns.length < MAX_BATCH_CELLS &&
      asked * columns.length * classic.windowRows < MAX_SCENE_VALUES;
    while (jobs.length < texts.length && hasRoom(batch.queries.length))
      jobs.push(this.take(texts[jobs.length]!, waitedMs[jobs.length]!, batch));
    const wanted = columns.map(({ name }) => name);
    const questions = classic.splitIntoMessages(batch.queries).map((queries, at): Scenes =>
      classic.scenes(
        queries.map(({ samplePoint }) => samplePoint),
        { id: `${id}/${at}`, gaps: queries.map(({ gap }) => gap), wanted },
      ),
    );
    for (const match of batch.touched) match.forget();
    return {
      open: { id, jobs, tally, questions },
      heard: { header: this.header, matches: batch.findings.lines },
      ...{ verdicts, turnover, warnings },
    };
  }

  /** `predictions` are the twin's answers to the batch's questions. */
  finish(open: OpenBatch, predictions: GSp[]): Answers {
    return printAnswers(this.game, this.spellings, open, predictions);
  }

  /** Takes the rows of requests that another desk has answered. Their verdicts and their lines have gone out already. */
  catchUp(texts: string[], nowMs: number): void {
    const batch = this.newBatch(nowMs);
    for (const text of texts) {
      try {
        const request = checkRequest(parseRequest(text));
        if (request.type === 'tick') this.hear(request, batch);
      } catch (error) {
        if (!(error instanceof Refusal)) this.options.onFault(error);
      }
    }
    for (const match of batch.touched) match.forget();
  }

  get matchIds(): string[] {
    return this.intake.matches.ids;
  }

  /** Forgets every match, and does not end it. */
  clear(): void {
    this.intake.matches.clear();
  }

  snapshot(ids?: string[]): SavedDesk {
    return { ...this.intake.matches.snapshot(ids), spellings: this.spellings.map((each) => each.snapshot()) };
  }

  restore(saved: SavedDesk | (MatchesV1 & Pick<SavedDesk, 'spellings'>)): void {
    this.intake.matches.restore(saved);
    for (const { name, at } of this.game.columns)
      for (const value of saved.spellings[saved.names.indexOf(name)]!) this.spellings[at]!.note(value);
  }

  private take(text: string, waitedMs: number, batch: Batch): Job {
    let parsed: unknown;
    try {
      const request = checkRequest((parsed = parseRequest(text)));
      if (request.type !== 'tick') return { reply: this.serve(request, batch), asked: [] };
      const taken = this.hear(request, batch);
      const { reply } = taken;
      if (waitedMs > (request.timeoutMs ?? Infinity)) return { reply: { ...reply, isLate: true }, asked: [] };
      return { reply, asked: this.ask(request, taken, batch) };
    } catch (error) {
      return { refusal: errorReply(this.refusalOf(error), parsed) };
    }
  }

  private serve(request: Exclude<Request, TickRequest>, batch: Batch): Reply {
    const head = { version: PROTOCOL_VERSION, id: request.id } as const;
    if (request.type === 'hello') {
      const { layout, classic, maxAhead } = this.game;
      return { ...head, type: 'hello', layout, model: classic.version ?? null, maxAhead };
    }
    return {
      ...head,
      type: 'ended',
      match: request.match,
      ...this.intake.end(request.match, batch.findings),
    };
  }

  private hear(request: TickRequest, batch: Batch): Taken {
    const taken = this.intake.take(request, batch.nowMs, batch.findings);
    batch.touched.add(taken.match);
    return taken;
  }

  private ask(request: TickRequest, { match, tick, reply }: Taken, { queries }: Batch): Asked[] {
    const { want = match.missingAt(tick), ahead = 0 } = request;
    const asked: Asked[] = [];
    for (const [name, player] of new Map(want.map((id) => [String(id), id]))) {
      const samplePoint = match.samplePointFor(name, tick, ahead);
      if (samplePoint) {
        queries.push({ samplePoint, gap: tick + ahead - samplePoint.track.ticks[samplePoint.row]! });
        asked.push({ player, tick: request.tick + ahead });
      } else (reply.unknown ??= []).push(player);
    }
    return asked;
  }

  private newBatch(nowMs: number): Batch {
    return { nowMs, findings: new Findings(this.options.isRecording), touched: new Set(), queries: [] };
  }

  private refusalOf(error: unknown): Refusal {
    if (error instanceof Refusal) return error;
    this.options.onFault(error);
    return new Refusal('internal', '', 'the sidecar failed on this request. Its log says why.');
  }
}
