import type { Link } from '../communication/links/link.js';
import type { ClockReading, ProgressReport } from '../execution/protocol.js';

interface Account {
  /** Undefined until the worker's current incarnation has reported. */
  progress?: ProgressReport;
  /** The last step that the worker was told to take. */
  toldStep: number;
}

export interface SavedQuiescence {
  now: ClockReading;
  round: number;
  sent: number[];
  consumed: number[];
}

/** More rounds than can have begun since a ledger was saved. */
const UNSAVED_ROUNDS = 1000;

/**
 * Works out from the workers' reports when no message is in flight, and keeps the stepped clock. Links keep
 * their order, so when every worker was idle at its last report and the two ends of every link agree, nothing
 * can be under way, although the reports were not made at one moment.
 */
export class QuiescenceDetector {
  now: ClockReading = { timeMs: 0, step: 0 };
  /** Reports from before this round do not count. */
  round = 0;
  /** While it is set, nothing counts as quiet. */
  isHeld = false;

  private readonly accounts = new Map<string, Account>();
  private readonly sent: number[];
  private readonly consumed: number[];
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
    if (this.isHeld) return false;
    for (const { progress, toldStep } of this.accounts.values()) {
      if (!progress?.isIdle || progress.step < toldStep || progress.round < this.round) return false;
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
    [this.now, this.round] = [now, round + UNSAVED_ROUNDS];
    Object.assign(this.sent, sent);
    Object.assign(this.consumed, consumed);
  }

  /** A worker speaks only for the ends of links that its own `aims` hold. */
  record(worker: string, progress: ProgressReport, aims?: ReadonlySet<string>): void {
    const account = this.accounts.get(worker);
    if (!account) return;
    account.progress = progress;
    const note = (pairs: number[], end: 'from' | 'to', positions: number[]): void => {
      for (let at = 0; at < pairs.length; at += 2) {
        const link = this.links[pairs[at]!];
        if (link && aims?.has(link[end].aim) !== false) positions[link.id] = pairs[at + 1]!;
      }
    };
    note(progress.sent, 'from', this.sent);
    note(progress.consumed, 'to', this.consumed);
  }

  /** The worker is being started. Nothing is quiet until it reports. */
  reset(worker: string): void {
    this.accounts.set(worker, { toldStep: 0 });
  }

  removeWorker(worker: string): void {
    this.accounts.delete(worker);
  }

  removeAim(aim: string): void {
    this.openLinks = this.openLinks.filter(({ from, to }) => from.aim !== aim && to.aim !== aim);
  }

  /** Whether the worker has yet to take a step that it was told to. */
  isBehind(worker: string): boolean {
    const account = this.accounts.get(worker);
    return account?.progress !== undefined && account.progress.step < account.toldStep;
  }

  get nextTimerMs(): number {
    let next = Infinity;
    for (const { progress } of this.accounts.values())
      next = Math.min(next, progress?.nextTimerMs ?? Infinity);
    return next;
  }

  /** Moves the stepped clock to the next timer, and returns the workers that have one then. */
  advance(): string[] {
    this.now = { timeMs: Math.max(this.now.timeMs, this.nextTimerMs), step: this.now.step + 1 };
    const due: string[] = [];
    for (const [worker, account] of this.accounts) {
      if ((account.progress?.nextTimerMs ?? Infinity) > this.now.timeMs) continue;
      account.toldStep = this.now.step;
      due.push(worker);
    }
    return due;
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
