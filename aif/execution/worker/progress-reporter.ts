import type { MemoryBus } from '../../communication/bus/memory-bus.js';
import type { ProgressReport } from '../protocol.js';
import type { AimRunner } from '../runner/aim-runner.js';
import type { Scheduler } from './scheduler.js';

export interface ProgressSource {
  runners: readonly AimRunner[];
  /** Carries the links between the worker's own AIMs. */
  localBus: MemoryBus;
  scheduler(): Scheduler;
  send(report: ProgressReport): void;
}

function isSameProgress(a: ProgressReport, b: ProgressReport): boolean {
  return (
    a.isIdle === b.isIdle &&
    a.step === b.step &&
    a.round === b.round &&
    a.nextTimerMs === b.nextTimerMs &&
    a.sent.every((value, at) => value === b.sent[at]) &&
    a.consumed.every((value, at) => value === b.consumed[at])
  );
}

/**
 * Sends a worker's heartbeats, and does its part in quiescence detection: the controller compares every worker's link
 * positions to find out when no message is in flight, and can then advance a stepped clock or end the run.
 */
export class ProgressReporter {
  /** Whether the controller wants a report each time that the worker becomes idle. */
  isWatched = false;

  private round = 0;
  private lastReport: ProgressReport | undefined;

  constructor(private readonly source: ProgressSource) {}

  sendHeartbeat(): void {
    this.send(this.measure({ isHeartbeat: true }));
  }

  /** Reports now, and from now on whenever the worker becomes idle. */
  watch(round: number): void {
    // A call that was lost is resent, and can then arrive after a later one.
    this.round = Math.max(this.round, round);
    this.isWatched = true;
    this.sendIfChanged();
  }

  /** Call whenever the worker may have become idle. */
  checkIdle(): void {
    if (this.isWatched && this.isIdle) this.sendIfChanged();
  }

  private get isIdle(): boolean {
    return this.source.localBus.isEmpty && this.source.runners.every((runner) => runner.isIdle);
  }

  private sendIfChanged(): void {
    const report = this.measure({ isHeartbeat: false });
    if (!this.lastReport || !isSameProgress(report, this.lastReport)) this.send(report);
  }

  private send(report: ProgressReport): void {
    this.lastReport = report;
    this.source.send(report);
  }

  private measure({ isHeartbeat }: { isHeartbeat: boolean }): ProgressReport {
    const { step, nextTimerMs } = this.source.scheduler();
    const { isIdle, round } = this;
    const report: ProgressReport = {
      isIdle,
      isHeartbeat,
      step,
      round,
      nextTimerMs,
      sent: [],
      consumed: [],
      dropped: [],
    };
    for (const runner of this.source.runners) {
      runner.ports.addProgress(report);
      if (!runner.hasStarted) (report.starting ??= []).push(runner.name);
    }
    return report;
  }
}
