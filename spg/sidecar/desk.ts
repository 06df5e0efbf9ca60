import { hash } from 'node:crypto';
import type { GSp, Scenes } from '../messages/wire.generated.js';
import { csvLine } from '../recordings/csv-line.js';
import type { Spot } from '../twin/history/track.js';
import type { LiveMatch } from './live-match.js';
import { LiveMatches, type MatchLimits, type SavedMatches } from './live-matches.js';
import type { Scrutiny } from './match-audit.js';
import type { PlayerVerdict, Reply, Request, TickReply, TickRequest } from './protocol.generated.js';
import { errorReply, PROTOCOL_VERSION, Refusal } from './protocol.js';
import { checkRequest, parseRequest, type Row, RowReader } from './read-request.js';
import { type Job, type OpenBatch, printAnswers } from './replies.js';
import type { ServedGame } from './served-game.js';
import { Spellings } from './spellings.js';
import type { Answers, Heard, MatchLines, MatchVerdict, Requests, Tally } from './wire.generated.js';

export interface DeskOptions extends MatchLimits {
  isRecording: boolean;
  /** Absent if there is only one. */
  replica?: number;
  /** Absent if no cheats are looked for. */
  scrutiny?: Scrutiny;
  /** Hears of a fault of our own, which its request's sender is told of too. */
  onFault: (error: unknown) => void;
}

export interface SavedDesk extends SavedMatches {
  spellings: ReturnType<Spellings['snapshot']>[];
}

interface Batch {
  nowMs: number;
  tally: Tally;
  touched: Set<LiveMatch>;
  lines: Map<LiveMatch, MatchLines>;
  verdicts: MatchVerdict[];
  /** The ids of the matches that began or ended. */
  turnover: string[];
  /** What the twin is to be asked, in the order of the jobs. */
  queries: { spot: Spot; gap: number }[];
}

function newBatch(nowMs: number): Batch {
  const tally = { matches: 0, rows: 0, predictions: 0, refusals: 0, hash: 0n };
  return { nowMs, tally, touched: new Set(), lines: new Map(), verdicts: [], turnover: [], queries: [] };
}

/** A batch takes no further request once it is to predict, or to record, so many values. */
const MAX_BATCH_CELLS = 100_000;
/** Of the values in its scenes, which hold many rows each. */
const MAX_SCENE_VALUES = 4_000_000;

/** Answers batches of requests. It does no I/O, and is told the time. */
export class Desk {
  private readonly matches: LiveMatches;
  private readonly reader: RowReader;
  private readonly spellings: Spellings[];
  private readonly header: string;

  constructor(
    private readonly game: ServedGame,
    private readonly options: DeskOptions,
  ) {
    const { columns } = game;
    this.matches = new LiveMatches(game, options, options.scrutiny);
    this.reader = new RowReader(columns);
    this.spellings = columns.map(() => new Spellings());
    this.header = csvLine(['tick', ...columns.map(({ name }) => name)]);
  }

  /** Takes a batch's rows, and writes what the twin must be asked before the batch can be finished. */
  begin(
    { batch: id, texts, waitedMs }: Requests,
    nowMs: number,
  ): { open: OpenBatch; heard: Heard; verdicts: MatchVerdict[]; turnover: string[] } {
    const batch = newBatch(nowMs);
    const { tally } = batch;
    for (const idle of this.matches.idleAt(nowMs)) this.end(idle, batch);

    const jobs: Job[] = [];
    const { columns, classic } = this.game;
    const hasRoom = (asked: number): boolean =>
      (asked + tally.rows) * columns.length < MAX_BATCH_CELLS &&
      asked * columns.length * classic.windowRows < MAX_SCENE_VALUES;
    while (jobs.length < texts.length && hasRoom(batch.queries.length))
      jobs.push(this.take(texts[jobs.length]!, waitedMs[jobs.length]!, batch));
    const wanted = columns.map(({ name }) => name);
    const questions = classic.inMessages(batch.queries).map((queries, at): Scenes =>
      classic.scenes(
        queries.map(({ spot }) => spot),
        { id: `${id}/${at}`, gaps: queries.map(({ gap }) => gap), wanted },
      ),
    );
    for (const match of batch.touched) match.forget();
    return {
      open: { id, jobs, tally, questions },
      heard: { header: this.header, matches: [...batch.lines.values()] },
      verdicts: batch.verdicts,
      turnover: batch.turnover,
    };
  }

  /** `predictions` are the twin's answers to the batch's questions. */
  finish(open: OpenBatch, predictions: GSp[]): Answers {
    return printAnswers(this.game, this.spellings, open, predictions);
  }

  /** Takes the rows of requests that another desk has answered. Their verdicts and their lines have gone out already. */
  catchUp(texts: string[], nowMs: number): void {
    const batch = newBatch(nowMs);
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
    return this.matches.ids;
  }

  /** Forgets every match, and does not end it. */
  clear(): void {
    this.matches.clear();
  }

  snapshot(ids?: string[]): SavedDesk {
    return { ...this.matches.snapshot(ids), spellings: this.spellings.map((each) => each.snapshot()) };
  }

  restore(saved: SavedDesk): void {
    this.matches.restore(saved);
    for (const { name, at } of this.game.columns)
      for (const value of saved.spellings[saved.names.indexOf(name)]!) this.spellings[at]!.note(value);
  }

  private take(text: string, waitedMs: number, batch: Batch): Job {
    let parsed: unknown;
    try {
      const request = checkRequest((parsed = parseRequest(text)));
      if (request.type !== 'tick') return { reply: this.serve(request, batch), queries: 0 };
      const { match, reply } = this.hear(request, batch);
      if (waitedMs > (request.timeoutMs ?? Infinity))
        return { reply: { ...reply, isLate: true }, queries: 0 };
      const queries = this.ask(request, match, reply);
      batch.queries.push(...queries);
      return { reply, queries: queries.length };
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
    return { ...head, type: 'ended', match: request.match, ...this.end(request.match, batch) };
  }

  /** Takes all of a request or, if it is refused, none of it. */
  private hear(request: TickRequest, batch: Batch): { match: LiveMatch; reply: TickReply } {
    const { id, match: name, tick, ahead = 0, left = [] } = request;
    const { maxAhead } = this.game;
    if (ahead > maxAhead) throw new Refusal('limit', 'ahead', `is ${ahead}. Send at most ${maxAhead}.`);
    const rows = this.reader.rowsOf(request);
    const { match, isNew } = this.matches.enter(request, rows, batch.nowMs);
    batch.touched.add(match);
    const reply: TickReply = {
      version: PROTOCOL_VERSION,
      type: 'predictions',
      id,
      match: name,
      tick,
      predictions: [],
      replica: this.options.replica,
    };
    if (isNew) batch.turnover.push(name);
    if (isNew) [reply.isNew, batch.tally.matches] = [true, batch.tally.matches + 1];
    for (const row of rows) {
      if (match.add(row.player, row.tick, this.reader.cellsOf(row))) this.keep(name, match, row, batch);
      else (reply.ignored ??= []).push(row.at);
    }
    for (const player of left) match.leave(player);
    Object.assign(reply, this.publish(name, match.judge(), batch));
    const { flagged } = match;
    if (flagged.length > 0) reply.flagged = flagged;
    return { match, reply };
  }

  /** Sends verdicts to the port, and gives the field that tells the server of them. */
  private publish(match: string, verdicts: PlayerVerdict[], batch: Batch): { verdicts?: PlayerVerdict[] } {
    for (const verdict of verdicts) batch.verdicts.push({ match, ...verdict });
    return verdicts.length > 0 ? { verdicts } : {};
  }

  private keep(name: string, match: LiveMatch, { player, tick, values }: Row, batch: Batch): void {
    for (const { kind, at } of this.game.columns)
      if (kind === 'category' && values[at] !== undefined) this.spellings[at]!.note(values[at]);
    const line = csvLine([tick, ...values]);
    const { tally } = batch;
    const own = BigInt(`0x${hash('sha256', `${name}\n${player}\n${line}`).slice(0, 16)}`);
    // A sum, so that it depends neither on the batches nor on how the matches' requests were mixed.
    [tally.rows, tally.hash] = [tally.rows + 1, BigInt.asUintN(64, tally.hash + own)];
    const heard = this.linesOf(name, match, batch);
    heard?.players.push(player);
    heard?.lines.push(line);
  }

  private end(name: string, batch: Batch): { verdicts?: PlayerVerdict[] } {
    const match = this.matches.end(name);
    if (match) batch.turnover.push(name);
    const lines = match && this.linesOf(name, match, batch);
    if (lines) lines.hasEnded = true;
    return this.publish(name, match?.judge(true) ?? [], batch);
  }

  private linesOf(name: string, match: LiveMatch, { lines }: Batch): MatchLines | undefined {
    if (this.options.isRecording && !lines.has(match))
      lines.set(match, { match: name, serial: match.serial, players: [], lines: [], hasEnded: false });
    return lines.get(match);
  }

  private ask({ tick, ahead = 0, want }: TickRequest, match: LiveMatch, reply: TickReply): Batch['queries'] {
    const queries: Batch['queries'] = [];
    for (const player of new Set(want ?? match.playersHeard(tick - this.game.maxAhead, tick - 1))) {
      const spot = match.spotFor(player, tick + ahead);
      if (spot) queries.push({ spot, gap: tick + ahead - spot.track.ticks[spot.row]! });
      else (reply.unknown ??= []).push(player);
    }
    return queries;
  }

  private refusalOf(error: unknown): Refusal {
    if (error instanceof Refusal) return error;
    this.options.onFault(error);
    return new Refusal('internal', '', 'the sidecar failed on this request. Its log says why.');
  }
}
