import { hash } from 'node:crypto';
import type { Cell, Forecaster, Moment, Prediction } from '../forecast/forecast.js';
import { csvLine } from '../recordings/csv-line.js';
import type { LiveMatch } from './live-match.js';
import { LiveMatches, type MatchLimits, type SavedMatches } from './live-matches.js';
import type { Scrutiny } from './match-audit.js';
import type {
  PlayerPrediction,
  PlayerVerdict,
  Reply,
  Request,
  TickReply,
  TickRequest,
} from './protocol.generated.js';
import { errorReply, PROTOCOL_VERSION, Refusal } from './protocol.js';
import { checkRequest, parseRequest, type Row, RowReader } from './read-request.js';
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

interface Query {
  player: string;
  moment: Moment;
  ahead: number;
}

/** One request on its way through a batch. It ends with a reply or a refusal. */
interface Job {
  request?: unknown;
  reply?: Reply;
  refusal?: Refusal;
  queries: Query[];
}

interface Batch {
  nowMs: number;
  tally: Tally;
  touched: Set<LiveMatch>;
  lines: Map<LiveMatch, MatchLines>;
  verdicts: MatchVerdict[];
  /** The ids of the matches that began or ended. */
  turnover: string[];
}

function newBatch(nowMs: number): Batch {
  const tally = { matches: 0, rows: 0, predictions: 0, refusals: 0, hash: 0n };
  return { nowMs, tally, touched: new Set(), lines: new Map(), verdicts: [], turnover: [] };
}

/** A batch takes no further request once it is to predict, or to record, so many values. */
const MAX_BATCH_CELLS = 100_000;
/** At three bytes a character, it is still within a message's 32 MB. */
const MAX_ANSWERS_LENGTH = 8 * 1024 * 1024;

/** The shortest of the usual spellings that gives the same float: 0.1, and not 0.10000000149011612. */
function tidy(value: number): number {
  const single = Math.fround(value);
  if (Number.isInteger(single)) return single;
  const short = Number(single.toPrecision(7));
  return Math.fround(short) === single ? short : Number(single.toPrecision(9));
}

/** Answers batches of requests. It does no I/O, and is told the time. */
export class Desk {
  private readonly matches: LiveMatches;
  private readonly reader: RowReader;
  private readonly spellings: Spellings[];
  private readonly header: string;

  constructor(
    private readonly forecaster: Forecaster,
    private readonly options: DeskOptions,
  ) {
    const { columns } = forecaster;
    this.matches = new LiveMatches(forecaster, options, options.scrutiny);
    this.reader = new RowReader(columns);
    this.spellings = columns.map(() => new Spellings());
    this.header = csvLine(['tick', ...columns.map(({ name }) => name)]);
  }

  answer(
    { batch: id, texts, waitedMs }: Requests,
    nowMs: number,
  ): { answers: Answers; heard: Heard; verdicts: MatchVerdict[]; turnover: string[] } {
    const batch = newBatch(nowMs);
    const { tally } = batch;
    for (const idle of this.matches.idleAt(nowMs)) this.end(idle, batch);

    const jobs: Job[] = [];
    const width = this.forecaster.columns.length;
    for (let asked = 0; jobs.length < texts.length && (asked + tally.rows) * width < MAX_BATCH_CELLS;) {
      jobs.push(this.take(texts[jobs.length]!, waitedMs[jobs.length]!, batch));
      asked += jobs.at(-1)!.queries.length;
    }
    this.predict(jobs.filter(({ queries }) => queries.length > 0));
    for (const match of batch.touched) match.forget();

    const replies = this.print(jobs, tally);
    const areTicks = Uint8Array.from(
      jobs,
      ({ reply, refusal }) => +(!refusal && reply?.type === 'predictions'),
    );
    return {
      answers: { batch: id, texts: replies, areTicks, tickMs: 1000 / this.forecaster.layout.tickRate, tally },
      heard: { header: this.header, matches: [...batch.lines.values()] },
      verdicts: batch.verdicts,
      turnover: batch.turnover,
    };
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
    for (const { name, at } of this.forecaster.columns)
      for (const value of saved.spellings[saved.names.indexOf(name)]!) this.spellings[at]!.note(value);
  }

  private take(text: string, waitedMs: number, batch: Batch): Job {
    const job: Job = { queries: [] };
    try {
      const request = checkRequest((job.request = parseRequest(text)));
      if (request.type !== 'tick') return { ...job, reply: this.serve(request, batch) };
      const { match, reply } = this.hear(request, batch);
      if (waitedMs > (request.timeoutMs ?? Infinity)) return { ...job, reply: { ...reply, isLate: true } };
      return { ...job, reply, queries: this.ask(request, match, reply) };
    } catch (error) {
      return { ...job, refusal: this.refusalOf(error) };
    }
  }

  private serve(request: Exclude<Request, TickRequest>, batch: Batch): Reply {
    const head = { version: PROTOCOL_VERSION, id: request.id } as const;
    if (request.type === 'hello') {
      const { layout, version = null, maxAhead } = this.forecaster;
      return { ...head, type: 'hello', layout, model: version, maxAhead };
    }
    return { ...head, type: 'ended', match: request.match, ...this.end(request.match, batch) };
  }

  /** Takes all of a request or, if it is refused, none of it. */
  private hear(request: TickRequest, batch: Batch): { match: LiveMatch; reply: TickReply } {
    const { id, match: name, tick, ahead = 0, left = [] } = request;
    const { maxAhead } = this.forecaster;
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
    for (const { kind, at } of this.forecaster.columns)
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

  private ask({ tick, ahead = 0, want }: TickRequest, match: LiveMatch, reply: TickReply): Query[] {
    const queries: Query[] = [];
    for (const player of new Set(want ?? match.playersHeard(tick - this.forecaster.maxAhead, tick - 1))) {
      const moment = match.momentFor(player, tick + ahead);
      if (moment) queries.push({ player, moment, ahead: tick + ahead - moment.tick });
      else (reply.unknown ??= []).push(player);
    }
    return queries;
  }

  private predict(jobs: Job[]): void {
    if (jobs.length === 0) return;
    try {
      const predictions = this.forecaster.predict(jobs.flatMap(({ queries }) => queries));
      let next = 0;
      for (const { reply, queries } of jobs)
        (reply as TickReply).predictions = queries.map((query) => this.describe(query, predictions[next++]!));
    } catch (error) {
      // One at a time, so that only the match at fault goes without.
      if (jobs.length > 1) for (const job of jobs) this.predict([job]);
      else jobs[0]!.refusal = this.refusalOf(error);
    }
  }

  private describe({ player, moment, ahead }: Query, { place, cells }: Prediction): PlayerPrediction {
    const valueOf = (cell: Cell, at: number): PlayerPrediction['state'][string] =>
      typeof cell === 'string' ? this.spellings[at]!.spell(cell) : cell === undefined ? null : tidy(cell);
    const entries = this.forecaster.columns.map(({ name, at }) => [name, valueOf(cells[at], at)] as const);
    const inputCount = Object.keys(this.forecaster.layout.inputs).length;
    return {
      player,
      tick: moment.tick + ahead,
      gap: ahead,
      method: place?.method ?? null,
      radius: place?.radius === undefined ? null : tidy(place.radius),
      inputs: Object.fromEntries(entries.slice(0, inputCount)) as PlayerPrediction['inputs'],
      state: Object.fromEntries(entries.slice(inputCount)),
    };
  }

  private print(jobs: Job[], tally: Tally): string[] {
    let length = 0;
    return jobs.map((job) => {
      const text = job.refusal ? '' : JSON.stringify(job.reply);
      if (length + text.length > MAX_ANSWERS_LENGTH)
        job.refusal = new Refusal('limit', '', 'the reply is too large. Ask for fewer players with "want".');
      if (job.refusal) {
        tally.refusals++;
        return errorReply(job.refusal, job.request);
      }
      length += text.length;
      tally.predictions += job.queries.length;
      return text;
    });
  }

  private refusalOf(error: unknown): Refusal {
    if (error instanceof Refusal) return error;
    this.options.onFault(error);
    return new Refusal('internal', '', 'the sidecar failed on this request. Its log says why.');
  }
}
