import type { Clock, Timer } from '../../../aif/sdk/index.js';
import type { GSp, Scenes } from '../../game/messages/wire.generated.js';
import type { ServedGame } from '../served-game.js';

/** A batch's progress with the twin. It is stored in snapshots, so its keys must not change. */
export interface Exchange<Batch> {
  batch: Batch;
  questions: Scenes[];
  answers: GSp[];
}

export interface ExchangeCallbacks<Batch> {
  ask(scenes: Scenes): void;
  finish(batch: Batch, answers: GSp[]): void;
}

/**
 * How long the second GSE may wait for an AI AIM. After one has failed to answer, the wait is short until it
 * answers again.
 */
const WAIT_MS = { usual: 750, afterFault: 5, forEachScene: 2 };
/** If the second GSE is silent too, the classic methods answer here after this many of its timeouts. */
const FALLBACK_AFTER_TIMEOUTS = 2;

/** Sends a batch's messages of scenes to the twin, one at a time, and collects the answers. */
export class TwinExchange<Batch> {
  open: Exchange<Batch> | undefined;
  private waitMs = WAIT_MS.usual;
  private timer: Timer | undefined;

  constructor(
    private readonly game: ServedGame,
    private readonly clock: Pick<Clock, 'after'>,
    private readonly callbacks: ExchangeCallbacks<Batch>,
  ) {}

  /**
   * Drops any batch that is still open, since the gateway sends a new one only after it has given up on the
   * last.
   */
  begin(batch: Batch, questions: Scenes[]): void {
    this.open = { batch, questions, answers: [] };
    this.proceed();
  }

  receive(answer: GSp): void {
    this.waitMs = answer.unanswered.length > 0 ? WAIT_MS.afterFault : WAIT_MS.usual;
    const { open } = this;
    if (answer.id !== open?.questions[open.answers.length]?.id) return;
    open.answers.push(answer);
    this.proceed();
  }

  /** How long the second GSE may wait for the AI AIMs' answers to these scenes. */
  timeoutMsFor(scenes: Scenes): number {
    return this.waitMs + WAIT_MS.forEachScene * scenes.players.length;
  }

  /** Asks the open batch's next question, or finishes it. */
  proceed(): void {
    const { open } = this;
    this.timer?.cancel();
    if (!open) return;
    const scenes = open.questions[open.answers.length];
    if (!scenes) {
      this.open = undefined;
      return this.callbacks.finish(open.batch, open.answers);
    }
    const timeoutMs = this.timeoutMsFor(scenes);
    this.callbacks.ask({ ...scenes, timeoutMs });
    this.timer = this.clock.after(FALLBACK_AFTER_TIMEOUTS * timeoutMs, () =>
      this.receive({ ...this.game.classic.predict(scenes), unanswered: ['gse-p'] }),
    );
  }
}
