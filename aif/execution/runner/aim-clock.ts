import { Fifo } from '../../communication/fifo.js';
import type { ClockMode } from '../../metadata/graph.js';
import type { Clock, Timer } from '../clock.js';
import type { Scheduler } from '../worker/scheduler.js';

type Task = () => void | Promise<void>;

interface PendingTimer {
  atMs: number;
  run: Task;
  scheduled?: Timer;
}

/** How far an instance's timers have run, so that its replacement neither repeats nor skips a call. */
export interface TimerProgress {
  upToMs: number;
  /**
   * The repeating timers that were set during set-up, in order. Two timers may be due at the same instant with only
   * one of them having run, which `upToMs` alone cannot express.
   */
  repeating: { periodMs: number; firstAtMs: number; nextIndex: number }[];
}

const MAX_CATCH_UP_PERIODS = 8;
const JUST_BEFORE_MS = 1e-6;

/**
 * One AIM's timers. A timer that is due waits here for its turn among the AIM's events. Until `start`, the time
 * reads 0, so that set-up does the same in an instance that joins a run late.
 */
export class AimClock {
  /** What the AIM sees as `aim.clock`. */
  readonly clock: Clock;

  private readonly pending = new Set<PendingTimer>();
  private readonly due = new Fifo<PendingTimer>();
  private readonly repeating: TimerProgress['repeating'] = [];
  /** Arms each timer that was set during set-up. It is undefined once the clock has started. */
  private deferred: ((earlier?: TimerProgress) => void)[] | undefined = [];
  private isClosed = false;

  constructor(
    private readonly scheduler: Scheduler,
    private readonly onDue: () => void,
    mode: ClockMode = scheduler.mode,
  ) {
    this.clock = {
      mode,
      nowMs: () => this.nowMs(),
      at: (timeMs, callback) => this.at(timeMs, callback),
      after: (delayMs, callback) => this.at(this.nowMs() + delayMs, callback),
      every: (periodMs, callback, firstAtMs = this.nowMs() + periodMs) =>
        this.every(periodMs, callback, firstAtMs),
    };
  }

  get hasDue(): boolean {
    return this.due.length > 0;
  }

  /** Every timer up to this time has run. */
  get doneUpToMs(): number {
    let timeMs = this.nowMs();
    for (const { atMs } of this.pending) timeMs = Math.min(timeMs, atMs - JUST_BEFORE_MS);
    return timeMs;
  }

  get done(): TimerProgress {
    return { upToMs: this.doneUpToMs, repeating: structuredClone(this.repeating) };
  }

  /**
   * Arms the timers that were set during set-up. A repeating one skips the calls that an earlier instance has made.
   */
  start(earlier?: TimerProgress): void {
    const { deferred = [] } = this;
    this.deferred = undefined;
    for (const arm of deferred) arm(earlier);
  }

  takeDue(upToMs = Infinity): Task | undefined {
    while (this.hasDue && this.due.peek()!.atMs <= upToMs) {
      const entry = this.due.shift()!;
      if (this.pending.delete(entry)) return entry.run;
    }
    return undefined;
  }

  close(): void {
    this.isClosed = true;
    for (const { scheduled } of this.pending) scheduled?.cancel();
    this.pending.clear();
  }

  private nowMs(): number {
    return this.deferred ? 0 : this.scheduler.nowMs();
  }

  private whenStarted(arm: (earlier?: TimerProgress) => void): void {
    if (this.deferred) this.deferred.push(arm);
    else arm();
  }

  private at(atMs: number, run: Task): Timer {
    checkTime(atMs);
    const entry: PendingTimer = { atMs, run };
    if (!this.isClosed) this.pending.add(entry);
    this.whenStarted(() => {
      if (!this.pending.has(entry)) return;
      entry.scheduled = this.scheduler.schedule(atMs, () => {
        this.due.push(entry);
        this.onDue();
      });
    });
    return {
      cancel: () => {
        if (this.pending.delete(entry)) entry.scheduled?.cancel();
      },
    };
  }

  private every(periodMs: number, callback: (index: number) => ReturnType<Task>, firstAtMs: number): Timer {
    if (!(periodMs > 0)) throw new Error(`a period must be above 0 ms, but is ${periodMs}`);
    checkTime(firstAtMs);
    const timeOf = (index: number): number => firstAtMs + index * periodMs;
    const indexAt = (timeMs: number): number => Math.floor((timeMs - firstAtMs) / periodMs);
    let timer: Timer | undefined;
    let isCancelled = false;
    const position = { periodMs, firstAtMs, nextIndex: 0 };
    const setupIndex = this.deferred ? this.repeating.push(position) - 1 : -1;
    const arm = (index: number): void => {
      position.nextIndex = index;
      timer = this.at(timeOf(index), () => {
        const current = indexAt(this.nowMs());
        const caughtUp = current - index > MAX_CATCH_UP_PERIODS ? current : index;
        arm(caughtUp + 1);
        return callback(caughtUp);
      });
    };
    this.whenStarted(({ upToMs, repeating } = { upToMs: -Infinity, repeating: [] }) => {
      const previous = repeating[setupIndex];
      const isSameTimer = previous?.periodMs === periodMs && previous.firstAtMs === firstAtMs;
      let index = Math.max(0, indexAt(upToMs));
      if (isSameTimer) index = Math.max(index, previous.nextIndex);
      while (timeOf(index) <= upToMs) index++;
      if (!isCancelled) arm(index);
    });
    return {
      cancel() {
        isCancelled = true;
        timer?.cancel();
      },
    };
  }
}

function checkTime(timeMs: number): void {
  if (!Number.isFinite(timeMs)) throw new Error(`a timer needs a finite time, but got ${timeMs}`);
}
