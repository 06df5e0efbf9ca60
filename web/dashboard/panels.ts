import type { Figure, Panel } from '../../aif/tools/dashboard/protocol.js';
import { element } from '../common/dom.js';
import { ChartHistory } from './chart-history.js';
import { drawBar, drawChart } from './charts.js';
import { TableView } from './table.js';
import { formatNumber, setText } from './ui-helpers.js';

function drawFigure({ label, value, unit = '', tone }: Figure): HTMLElement {
  const amount = element(
    'b',
    { className: tone ?? '' },
    formatNumber(value),
    element('small', {}, ` ${unit}`),
  );
  return element('div', {}, amount, element('span', { className: 'note' }, label));
}

class PanelView {
  readonly root: HTMLElement;

  private readonly history = new ChartHistory();
  private readonly drawn = element('div');
  private readonly table = new TableView();
  private readonly note = element('p', { className: 'note' });

  constructor({ title, table }: Panel) {
    const className = table ? 'card listing' : 'card';
    const parts = [element('h2', {}, title), this.drawn, ...(table ? [this.table.root] : []), this.note];
    this.root = element('section', { className, ariaLabel: title }, ...parts);
  }

  show({ note, statements = [], figures, chart, bar, table }: Panel, atMs: number): void {
    if (chart) this.history.add(atMs, chart.values);
    this.drawn.replaceChildren(
      ...statements.map(({ text, tone = '' }) => element('p', { className: `statement ${tone}` }, text)),
      figures ? element('div', { className: 'figures' }, ...figures.map(drawFigure)) : '',
      chart ? drawChart(chart, this.history) : '',
      bar ? drawBar(bar) : '',
    );
    if (table) this.table.show(table);
    setText(this.note, note);
  }
}

/** Shows the panels that the server's instruments describe, each as a card. */
export class PanelsView {
  private readonly views = new Map<string, PanelView>();

  /** `warnings` repeats the panels' warnings where they are seen without scrolling. */
  constructor(
    private readonly root: HTMLElement,
    private readonly warnings: HTMLElement,
  ) {}

  /** At the run's end, charts and figures stay as they last were, and only tables change. */
  show(panels: Panel[], atMs: number, hasEnded: boolean): void {
    for (const panel of panels) {
      let view = this.views.get(panel.title);
      if (view && hasEnded && !panel.table) continue;
      if (!view) {
        view = new PanelView(panel);
        this.views.set(panel.title, view);
        this.root.append(view.root);
      }
      view.show(panel, atMs);
    }
    const warnings = panels.flatMap(({ title, statements = [] }) =>
      statements
        .filter(({ tone }) => tone === 'bad' || tone === 'warn')
        .map(({ text, tone }) => element('p', { className: `statement ${tone}` }, `${title}: ${text}`)),
    );
    this.warnings.replaceChildren(...warnings);
    this.warnings.hidden = warnings.length === 0;
  }
}
