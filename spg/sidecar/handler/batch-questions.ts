import type { Scenes } from '../../game/messages/wire.generated.js';
import type { SamplePoint } from '../../twin/history/track.js';
import type { PlayerId, TickRequest } from '../protocol.generated.js';
import type { ServedGame } from '../served-game.js';
import type { LiveMatch } from './live-match.js';
import { FEW_PLAYERS, type Load } from './load.js';
import type { AcceptedTick } from './match-intake.js';
import { gapsOfPath, type Path, PATH_STEPS } from './paths.js';
import type { OpenBatch, PredictionTarget } from './replies.js';

/** One scene to ask the twin about. Its gaps are distinct. */
interface Query {
  samplePoint: SamplePoint;
  gaps: number[];
}

/** A batch takes no more requests once it has this many values to predict or record. */
const MAX_BATCH_CELLS = 100_000;
/** The same limit for the values in its scenes, each of which holds many rows. */
const MAX_SCENE_VALUES = 4_000_000;

function aheadsOf({ ahead = 0 }: TickRequest): number[] {
  return typeof ahead === 'number' ? [ahead] : [...new Set(ahead)].sort((a, b) => a - b);
}

function distinct(players: PlayerId[]): Iterable<PlayerId> {
  return players.length > 1 ? new Map(players.map((id) => [String(id), id])).values() : players;
}

/** Finds the predictions that one batch's requests want, and collects what the twin must be asked for them. */
export class BatchQuestions {
  /** The paths that it asks for, in the order of their scenes. */
  readonly paths: Path[] = [];
  private readonly pathQueries: Query[] = [];
  private readonly queries: Query[] = [];
  private predictionCount = 0;

  /** `number` distinguishes the batch from all the others that its matches have seen. */
  constructor(
    private readonly game: ServedGame,
    private readonly batch: { number: number; nowMs: number; load: Load },
  ) {}

  isFull(rows: number): boolean {
    const { columns, classic } = this.game;
    const scenes = this.queries.length + this.pathQueries.length;
    return (
      (this.predictionCount + rows) * columns.length >= MAX_BATCH_CELLS ||
      scenes * columns.length * classic.windowRows >= MAX_SCENE_VALUES
    );
  }

  /** `missingCount` is how many of the players asked for have no row at the request's tick. */
  add(
    request: TickRequest,
    { match, tick, reply }: AcceptedTick,
  ): { asked: PredictionTarget[]; missingCount: number } {
    const aheads = aheadsOf(request);
    // A request with a timeout is from a server that will not wait, and has no use for a prefetch that comes late.
    const dropsPrefetch = this.batch.load.isBehind && request.timeoutMs !== undefined;
    const asked: PredictionTarget[] = [];
    let missingCount = 0;
    for (const player of distinct(request.want ?? match.missingAt(tick))) {
      const samplePoint = match.samplePointFor(String(player), tick, aheads[0]!);
      if (!samplePoint) {
        (reply.unknown ??= []).push(player);
        continue;
      }
      const silentTicks = tick - samplePoint.track.ticks[samplePoint.row]!;
      if (silentTicks > 0) missingCount++;
      else if (dropsPrefetch) continue;
      const gaps = aheads.map((ahead) => silentTicks + ahead).filter((gap) => gap <= this.game.maxAhead);
      const path = silentTicks > 0 ? this.pathFor(match, { samplePoint, gaps }) : undefined;
      if (!path) this.queries.push({ samplePoint, gaps });
      for (const gap of gaps) asked.push(targetOf(player, request.tick + gap - silentTicks, gap, path));
    }
    this.predictionCount += asked.length;
    return { asked, missingCount };
  }

  /** The messages for the twin. Paths go in messages of their own, since all scenes of one have equally many gaps. */
  build(batchId: string): Pick<OpenBatch, 'questions' | 'firstPathQuestion'> {
    const { classic } = this.game;
    const questions: Scenes[] = [];
    const ask = (queries: Query[], length: number): void =>
      void questions.push(this.scenesOf(`${batchId}/${questions.length}`, queries, length));
    for (const queries of classic.splitIntoMessages(this.queries))
      ask(queries, Math.max(...queries.map(({ gaps }) => gaps.length)));
    const firstPathQuestion = questions.length;
    for (const queries of classic.splitIntoMessages(this.pathQueries)) ask(queries, PATH_STEPS);
    return { questions, firstPathQuestion };
  }

  /** A path that has all the query's gaps, or undefined if the query is better asked by itself. */
  private pathFor({ paths, counter }: LiveMatch, { samplePoint, gaps }: Query): Path | undefined {
    const { number: batch, nowMs, load } = this.batch;
    if (load.players <= FEW_PLAYERS) return undefined;
    const { player, ticks } = samplePoint.track;
    const fromTick = ticks[samplePoint.row]!;
    const known = paths.find(player, fromTick, batch, nowMs);
    if (known && gaps.every((gap) => known.gaps.includes(gap))) return known;
    // The server's steps are irregular, so another path would miss them too.
    if (known && gaps[0]! < known.gaps.at(-1)! && !known.gaps.includes(gaps[0]!)) return undefined;
    const pathGaps = gapsOfPath(gaps, counter.stride, this.game.maxAhead);
    const path = {
      fromTick,
      gaps: pathGaps,
      askedAtMs: nowMs,
      batch,
      index: this.paths.length,
      answer: undefined,
    };
    paths.set(player, path);
    this.paths.push(path);
    this.pathQueries.push({ samplePoint, gaps: pathGaps });
    return path;
  }

  /** A query with fewer gaps than `length` repeats its last. */
  private scenesOf(id: string, queries: Query[], length: number): Scenes {
    const { columns, classic } = this.game;
    const gaps = new Uint32Array(queries.length * length);
    queries.forEach(({ gaps: own }, scene) => {
      gaps.fill(own.at(-1)!, scene * length, (scene + 1) * length).set(own, scene * length);
    });
    const samplePoints = queries.map(({ samplePoint }) => samplePoint);
    return classic.scenes(samplePoints, { id, gaps, wanted: columns.map(({ name }) => name) });
  }
}

function targetOf(player: PlayerId, tick: number, gap: number, path: Path | undefined): PredictionTarget {
  if (!path) return { player, tick };
  const step = path.gaps.indexOf(gap);
  if (path.answer) return { player, tick, fields: path.answer.message.fieldsAt(path.answer.first + step) };
  return { player, tick, inPaths: path.index * PATH_STEPS + step };
}
