import { Fifo } from '../../communication/fifo.js';
import type { ClockMode } from '../../metadata/graph.js';
import type { Clock, Timer } from '../clock.js';
import type { Scheduler } from '../worker/scheduler.js';

type Task = () => void | Promise<void>;

interface Entry {
  atMs: number;
  run: Task;
  scheduled?: Timer;
}

/** How far an instance's timers have got, for the one that follows it. */
export interface TimerProgress {
  upToMs: number;
  /** The repeating timers of set-up. Of two that are due at one instant, one may have had its turn. */
  repeating: { periodMs: number; firstAtMs: number; nextIndex: number }[];
}

const MAX_CATCH_UP_PERIODS = 8;
const JUST_BEFORE_MS = 1e-6;

/**
 * One AIM's timers. A due one waits here for its turn among the AIM's events. Until `start` the time reads 0,
 * so set-up means the same to an instance that joins a run late.
 */
export class AimClock {
  /** What the AIM gets. */
  readonly clock: Clock;

  private readonly pending = new Set<Entry>();
  private readonly due = new Fifo<Entry>();
  private readonly repeating: TimerProgress['repeating'] = [];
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

  /** Every timer up to this time has had its turn. */
  get doneUpToMs(): number {
    let timeMs = this.nowMs();
    for (const { atMs } of this.pending) timeMs = Math.min(timeMs, atMs - JUST_BEFORE_MS);
    return timeMs;
  }

  get done(): TimerProgress {
    return { upToMs: this.doneUpToMs, repeating: structuredClone(this.repeating) };
  }

  /** Arms the timers of set-up. A repeating one leaves out the turns that an earlier instance has had. */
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
    const entry: Entry = { atMs, run };
    if (!this.isClosed) this.pending.add(entry);
    this.whenStarted(() => {
      if (!this.pending.has(entry)) return;
      entry.scheduled = this.scheduler.schedule(atMs, () => {
        this.due.push(entry);
        this.onDue();
      });
    });
    return { cancel: () => void (this.pending.delete(entry) && entry.scheduled?.cancel()) };
  }

  private every(periodMs: number, callback: (index: number) => ReturnType<Task>, firstAtMs: number): Timer {
    if (!(periodMs > 0)) throw new Error(`a period must be above 0 ms, but is ${periodMs}`);
    checkTime(firstAtMs);
    const timeOf = (index: number): number => firstAtMs + index * periodMs;
    const indexAt = (timeMs: number): number => Math.floor((timeMs - firstAtMs) / periodMs);
    let timer: Timer | undefined;
    let isCancelled = false;
    const own = { periodMs, firstAtMs, nextIndex: 0 };
    const place = this.deferred ? this.repeating.push(own) - 1 : -1;
    const arm = (index: number): void => {
      own.nextIndex = index;
      timer = this.at(timeOf(index), () => {
        const current = indexAt(this.nowMs());
        const now = current - index > MAX_CATCH_UP_PERIODS ? current : index;
        arm(now + 1);
        return callback(now);
      });
    };
    this.whenStarted(({ upToMs, repeating } = { upToMs: -Infinity, repeating: [] }) => {
      const same = repeating[place];
      let index = Math.max(0, indexAt(upToMs));
      if (same?.periodMs === periodMs && same.firstAtMs === firstAtMs)
        index = Math.max(index, same.nextIndex);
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
