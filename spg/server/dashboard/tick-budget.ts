import type { AimView, Bar, Panel } from '../../../aif/sdk/dashboard.js';
import { quantile } from '../../../netcode/quantile.js';
import type { Layout } from '../../game/layout.generated.js';
import type { TickReport } from '../../game/messages/wire.generated.js';
import { tickMs } from '../../game/timeline.js';
import { percent } from './figures.js';

/** Shows how much of a tick's time the server needs, and which AIMs spend it. */
export class TickBudgetPanel {
  private delaysMs: number[] = [];

  constructor(
    /** The GSE's port that reports each tick. */
    private readonly report: { aim: string; port: string },
    private readonly engines: string[],
    private readonly isStepped: boolean,
  ) {}

  add({ delayMs }: TickReport): void {
    this.delaysMs.push(delayMs);
  }

  reset(): void {
    this.delaysMs = [];
  }

  read(aims: AimView[], layout: Layout | undefined): Panel {
    const { delaysMs } = this;
    this.reset();
    const median = quantile(delaysMs, 0.5) ?? null;
    const longest = quantile(delaysMs, 1) ?? null;
    const budgetMs = layout && tickMs(layout);
    const latePercent = budgetMs
      ? percent(delaysMs.filter((ms) => ms > budgetMs).length, delaysMs.length)
      : null;
    const ticksPerSecond =
      aims.find(({ name }) => name === this.report.aim)?.outputs.find(({ name }) => name === this.report.port)
        ?.perSecond ?? 0;
    return {
      title: 'Time budget of a tick',
      note: this.isStepped
        ? 'On the stepped clock no tick is ever late. The bar is in real time.'
        : "The delay runs from a tick's deadline to its GS. A tick is late when that takes longer than one tick.",
      figures: [
        { label: 'median delay', value: median, unit: 'ms' },
        { label: 'late ticks', value: latePercent, unit: '%', tone: latePercent ? 'bad' : undefined },
        { label: 'ticks a second', value: ticksPerSecond },
      ],
      chart: {
        unit: 'ms',
        values: [
          ['median delay', median],
          ['longest', longest],
        ],
        limit: budgetMs ? { label: 'one tick', value: budgetMs } : undefined,
      },
      bar: budgetMs ? this.timeByAim(aims, ticksPerSecond, budgetMs) : undefined,
    };
  }

  private timeByAim(aims: AimView[], ticksPerSecond: number, budgetMs: number): Bar {
    const parts = [this.report.aim, ...this.engines].map((aim): [string, number] => {
      const busyMs = aims.find(({ name }) => name === aim)?.busyMsPerSecond ?? 0;
      return [aim, ticksPerSecond > 0 ? busyMs / ticksPerSecond : 0];
    });
    return { label: 'Time in handlers for each tick, with rollbacks', unit: 'ms', whole: budgetMs, parts };
  }
}
