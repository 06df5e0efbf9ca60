import type { Clock, Timer } from '../../../aif/sdk/index.js';
import type { GSp, Scenes } from '../../game/messages/wire.generated.js';
import type { UnseenValue } from '../../twin/history/unseen.js';
import { TwinExchange } from '../handler/twin-exchange.js';
import type { ServedGame } from '../served-game.js';
import type { BatchCounts, Scores } from '../wire.generated.js';
import { compare, isTeleport, scenesOf } from './compare.js';
import { detachSilence, type Silence } from './silences.js';
import { NO_MODEL } from './sums.js';

/** What a batch of requests gives the score. */
export interface ScoreInput {
  batch: string;
  silences: Silence[];
  unseen: UnseenValue[];
  /** Whether a request had to wait for longer than a tick, in which case more are likely to be waiting. */
  isBehind: boolean;
}

export interface ScorerHost {
  clock: Pick<Clock, 'after' | 'nowMs'>;
  /** Runs an action once the replies that have been sent have left the process. */
  defer(action: () => void): void;
  /** Whether a batch of requests is waiting for the twin. */
  isServing(): boolean;
  ask(scenes: Scenes): void;
  report(scores: Scores): void;
}

/** `batch` and `index` are the same when a restarted Handler meets the silence again. */
type Queued = Silence & { batch: string; index: number };

/** Silences that end while this many wait are left out, whatever their errors would have been. */
export const MAX_QUEUED = 256;
/** A request that arrives while the twin works on the score waits for one message, so that is kept small. */
const MAX_SCENES = 16;
/** How much unused time may be saved up, and the longest rest after an answer that was slow. */
const BUDGET_MS = { saved: 100, longestRest: 5000 };
const REST_WHEN_BEHIND_MS = 100;
const ID_PREFIX = 'score/';

/**
 * Scores the twin in the Handler's idle time. It asks the same AIMs that answer requests, one small message at
 * a time, and within a share of the time. It has no snapshot: a swap or a restart drops what it has queued.
 */
export class Scorer {
  private readonly queue: Queued[] = [];
  private readonly counts: BatchCounts[] = [];
  private readonly exchange: TwinExchange<{ silences: Queued[]; scenes: Scenes; startedAtMs: number }>;
  /** When the time that scoring has used will have been earned back. */
  private paidAtMs = -Infinity;
  private behindUntilMs = -Infinity;
  private timer: Timer | undefined;

  /** `timeShare` is above 0, and at most 1. */
  constructor(
    private readonly game: ServedGame,
    private readonly timeShare: number,
    private readonly host: ScorerHost,
  ) {
    this.exchange = new TwinExchange(game, host.clock, {
      ask: (scenes) => host.ask(scenes),
      finish: ({ silences, scenes, startedAtMs }, [answer]) => {
        this.report(silences, scenes, answer!);
        this.spend(startedAtMs);
        this.proceed();
      },
    });
  }

  /** This is all that runs before the batch's replies. Call it before the batch's matches are pruned. */
  add({ batch, silences, unseen, isBehind }: ScoreInput): void {
    if (isBehind) this.behindUntilMs = this.host.clock.nowMs() + REST_WHEN_BEHIND_MS;
    const taken = silences.slice(0, MAX_QUEUED - this.queue.length);
    for (const [index, silence] of taken.entries())
      this.queue.push({ ...detachSilence(this.game.classic.format, silence), batch, index });
    const skipped = silences.length - taken.length;
    if (skipped > 0 || unseen.length > 0) this.counts.push({ batch, skipped, unseen });
  }

  /** Returns false for an answer that is not the scorer's. */
  receive(answer: GSp): boolean {
    if (!answer.id.startsWith(ID_PREFIX)) return false;
    this.exchange.receive(answer);
    return true;
  }

  /** Call it after each batch's replies. */
  proceed(): void {
    if (this.queue.length > 0 || this.counts.length > 0) this.host.defer(() => this.work());
  }

  private work(): void {
    const { host, game } = this;
    if (this.counts.length > 0) this.send({ counts: this.counts.splice(0) });
    if (this.queue.length === 0 || this.exchange.open || this.timer || host.isServing()) return;
    const startedAtMs = host.clock.nowMs();
    const dueAtMs = Math.max(this.behindUntilMs, this.paidAtMs - this.savedMs);
    if (startedAtMs < dueAtMs) {
      this.timer = host.clock.after(dueAtMs - startedAtMs, () => {
        this.timer = undefined;
        this.proceed();
      });
      return;
    }
    const taken = this.queue.splice(0, MAX_SCENES);
    const teleports = taken.filter((silence) => isTeleport(game.classic.format, silence));
    if (teleports.length > 0)
      this.send({ teleports: teleports.map(({ batch, index }) => ({ batch, index })) });
    const silences = taken.filter((silence) => !teleports.includes(silence));
    if (silences.length === 0) {
      this.spend(startedAtMs);
      return this.proceed();
    }
    const scenes = scenesOf(game.classic, `${ID_PREFIX}${taken[0]!.batch}/${taken[0]!.index}`, silences);
    this.exchange.begin({ silences, scenes, startedAtMs }, [scenes]);
  }

  /** How long it takes to earn the time that may be saved up. */
  private get savedMs(): number {
    return BUDGET_MS.saved / this.timeShare;
  }

  private spend(startedAtMs: number): void {
    const nowMs = this.host.clock.nowMs();
    const costMs = Math.min(BUDGET_MS.longestRest, (nowMs - startedAtMs) / this.timeShare);
    this.paidAtMs = Math.max(this.paidAtMs, startedAtMs) + costMs;
  }

  private report(silences: Queued[], scenes: Scenes, answer: GSp): void {
    const gaps = compare(this.game.classic, silences, scenes, answer).flatMap((score, at) =>
      score ? { batch: silences[at]!.batch, index: silences[at]!.index, ...score } : [],
    );
    this.send({ gaps });
  }

  private send(part: Partial<Scores>): void {
    const model = this.game.classic.version ?? NO_MODEL;
    this.host.report({ model, gaps: [], teleports: [], counts: [], ...part });
  }
}
