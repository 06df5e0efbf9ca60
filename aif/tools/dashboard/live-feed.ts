import type { Writable } from 'node:stream';
import { finished } from 'node:stream/promises';
import type { RunStats } from '../../control/operations.js';
import type { RunResult, WorkflowRun } from '../../control/workflow-run.js';
import { withTimeout } from '../../platform/timeout.js';
import { viewAims } from './aim-views.js';
import type { LogTail } from './log-tail.js';
import type { ProbeManager } from './probe-manager.js';
import type { LiveUpdate } from './protocol.js';

const POLL_INTERVAL_MS = 1000;
/** A browser opens at most six connections to one server, and some must stay free for actions. */
export const MAX_PAGES = 4;
/** How long the end of a run waits for pages to take their last update. */
const FINAL_FLUSH_MS = 200;

type RunView = Omit<LiveUpdate, 'logs'>;

export interface LiveFeedSources {
  name: string;
  run: Pick<WorkflowRun, 'stats' | 'graph'>;
  logs: LogTail;
  probes: ProbeManager;
}

/** Polls the run's statistics once a second while any page is open, and streams them to each page as JSON Lines. */
export class LiveFeed {
  /** The open pages, each with the index of the next log line that it needs. */
  private readonly pages = new Map<Writable, number>();
  private readonly startedAtMs = Date.now();
  private timer: NodeJS.Timeout | undefined;
  private isPolling = false;
  private latest: { stats: RunStats; view: RunView } | undefined;

  constructor(private readonly sources: LiveFeedSources) {}

  get isFull(): boolean {
    return this.pages.size >= MAX_PAGES;
  }

  add(page: Writable): void {
    this.pages.set(page, 0);
    page.on('close', () => this.pages.delete(page));
    if (this.latest) this.send(page, this.latest.view);
    if (!this.isPolling) void this.poll();
  }

  async close({ status, error, aims }: RunResult): Promise<void> {
    clearTimeout(this.timer);
    const pages = [...this.pages.keys()];
    if (pages.length === 0) return;
    const stats = { state: 'stopping', atMs: Date.now(), aims } as const;
    const view = { ...this.viewOf(stats, stats), ending: { status, error: error?.message } };
    for (const page of pages) this.write(page, view);
    this.pages.clear();
    await withTimeout(FINAL_FLUSH_MS, Promise.allSettled(pages.map((page) => finished(page.end()))));
  }

  /** One poll serves every page, and the next starts only after it, so more pages put no more load on the workers. */
  private async poll(): Promise<void> {
    const { run, probes } = this.sources;
    this.isPolling = this.pages.size > 0;
    if (!this.isPolling) {
      this.latest = undefined;
      return probes.suspend();
    }
    const stats = await run.stats().catch(() => undefined);
    if (stats && this.pages.size > 0) {
      const view = this.viewOf(this.latest?.stats ?? stats, stats);
      this.latest = { stats, view };
      for (const page of this.pages.keys()) this.send(page, view);
      if (stats.state === 'running' || stats.state === 'paused') void probes.startSampling();
    }
    this.timer = setTimeout(() => void this.poll(), POLL_INTERVAL_MS).unref();
  }

  private viewOf(
    earlier: Pick<RunStats, 'atMs' | 'aims'>,
    later: Pick<RunStats, 'state' | 'atMs' | 'aims'>,
  ): RunView {
    const { name, run, probes } = this.sources;
    const aims = viewAims(earlier, later);
    const facts = { name, workflow: run.graph.name, clock: run.graph.clock, startedAtMs: this.startedAtMs };
    return { ...facts, state: later.state, atMs: later.atMs, aims, panels: probes.read(aims) };
  }

  /** A page that has not yet read its last update misses this one, so that nothing piles up for it. */
  private send(page: Writable, view: RunView): void {
    if (!page.writableNeedDrain) this.write(page, view);
  }

  private write(page: Writable, view: RunView): void {
    const logs = this.sources.logs.from(this.pages.get(page)!);
    if (logs.length > 0) this.pages.set(page, logs.at(-1)!.index + 1);
    page.write(`${JSON.stringify({ ...view, logs } satisfies LiveUpdate)}\n`);
  }
}
