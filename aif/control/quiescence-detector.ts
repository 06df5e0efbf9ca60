import type { Link } from '../communication/links/link.js';
import type { ClockReading, ProgressReport } from '../execution/protocol.js';

interface WorkerStatus {
  /** Undefined until the worker's current incarnation has reported. */
  progress?: ProgressReport;
  /** The last step of the clock that the worker was asked to take. */
  requestedStep: number;
}

export interface SavedQuiescence {
  now: ClockReading;
  round: number;
  sent: number[];
  consumed: number[];
}

/** Added to a restored round, to put it above any that the earlier controller began after its last save. */
const UNSAVED_ROUNDS = 1000;

/**
 * Distributed termination detection by counting messages: it works out from the workers' reports when no
 * message is in flight, which is called quiet. It also keeps the stepped clock, which advances only then.
 *
 * The reports are not made at one moment. But links keep their order, so if every worker was idle at its last
 * report and both ends of every link agree on its position, nothing can be in flight.
 */
export class QuiescenceDetector {
  now: ClockReading = { timeMs: 0, step: 0 };
  /** Reports from before this round do not count. */
  round = 0;
  /** Set during a swap or a takeover. While it is, the run never counts as quiet. */
  isSuspended = false;

  private readonly workerStatuses = new Map<string, WorkerStatus>();
  /** By link id, the last position that the producer has sent, and that the reader has consumed. */
  private readonly sent: number[];
  private readonly consumed: number[];
  /** The links whose two AIMs have not ended. */
  private openLinks: Link[];

  constructor(
    private readonly links: Link[],
    workers: string[],
  ) {
    this.openLinks = links;
    this.sent = links.map(() => 0);
    this.consumed = links.map(() => 0);
    for (const worker of workers) this.reset(worker);
  }

  get isQuiet(): boolean {
    if (this.isSuspended) return false;
    for (const { progress, requestedStep } of this.workerStatuses.values()) {
      if (!progress?.isIdle || progress.step < requestedStep || progress.round < this.round) return false;
    }
    return this.openLinks.every(({ id }) => this.sent[id] === this.consumed[id]);
  }

  /** How many messages are waiting, on links that can still deliver them. */
  get backlog(): number {
    return this.openLinks.reduce((sum, link) => sum + this.pendingOn(link), 0);
  }

  get totalConsumed(): number {
    return this.consumed.reduce((sum, position) => sum + position, 0);
  }

  save(): SavedQuiescence {
    const { now, round, sent, consumed } = this;
    return { now, round, sent, consumed };
  }

  restore({ now, round, sent, consumed }: SavedQuiescence): void {
    this.now = now;
    this.round = round + UNSAVED_ROUNDS;
    Object.assign(this.sent, sent);
    Object.assign(this.consumed, consumed);
  }

  /** Records a worker's report. It is trusted only for the ends of links that belong to its own `aims`. */
  record(worker: string, progress: ProgressReport, aims?: ReadonlySet<string>): void {
    const status = this.workerStatuses.get(worker);
    if (!status) return;
    status.progress = progress;
    const { timeMs, step } = progress;
    if (timeMs !== undefined && step > this.now.step) this.now = { timeMs, step };
    // `pairs` alternates the id of a link and its position.
    const recordPositions = (pairs: number[], end: 'from' | 'to', positions: number[]): void => {
      for (let index = 0; index < pairs.length; index += 2) {
        const link = this.links[pairs[index]!];
        if (!link || (aims && !aims.has(link[end].aim))) continue;
        positions[link.id] = pairs[index + 1]!;
      }
    };
    recordPositions(progress.sent, 'from', this.sent);
    recordPositions(progress.consumed, 'to', this.consumed);
  }

  /** Call when a worker is started or restarted. The run is not quiet until the worker reports. */
  reset(worker: string): void {
    this.workerStatuses.set(worker, { requestedStep: 0 });
  }

  removeWorker(worker: string): void {
    this.workerStatuses.delete(worker);
  }

  removeAim(aim: string): void {
    this.openLinks = this.openLinks.filter(({ from, to }) => from.aim !== aim && to.aim !== aim);
  }

  /** Whether the worker has yet to take a step that it was asked to. */
  isBehind(worker: string): boolean {
    const status = this.workerStatuses.get(worker);
    return status?.progress !== undefined && status.progress.step < status.requestedStep;
  }

  get nextTimerMs(): number {
    let next = Infinity;
    for (const { progress } of this.workerStatuses.values())
      next = Math.min(next, progress?.nextTimerMs ?? Infinity);
    return next;
  }

  /** Moves the stepped clock to the next timer, and returns the workers that have a timer due then. */
  advance(): string[] {
    this.now = { timeMs: Math.max(this.now.timeMs, this.nextTimerMs), step: this.now.step + 1 };
    const due: string[] = [];
    for (const [worker, status] of this.workerStatuses) {
      if ((status.progress?.nextTimerMs ?? Infinity) > this.now.timeMs) continue;
      status.requestedStep = this.now.step;
      due.push(worker);
    }
    return due;
  }

  hasTimers(worker: string): boolean {
    return (this.workerStatuses.get(worker)?.progress?.nextTimerMs ?? Infinity) < Infinity;
  }

  consumedOn(link: Link): number {
    return this.consumed[link.id]!;
  }

  /** Messages sent to an AIM that it is not known to have read. */
  undeliveredTo(aim: string): number {
    return this.links.reduce((sum, link) => sum + (link.to.aim === aim ? this.pendingOn(link) : 0), 0);
  }

  private pendingOn({ id }: Link): number {
    return Math.max(0, this.sent[id]! - this.consumed[id]!);
  }
}
