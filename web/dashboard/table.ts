import type { Measure } from '../../aif/tools/dashboard/protocol.js';
import { element } from '../common/dom.js';
import { formatNumber, setText } from './ui-helpers.js';

export interface TableContent {
  headings: string[];
  rows: { cells: (string | Measure | Node)[]; tone?: string }[];
  whenEmpty?: string;
}

function resize(parent: Element, count: number, tag: 'tr' | 'th' | 'td'): void {
  while (parent.children.length > count) parent.lastElementChild!.remove();
  while (parent.children.length < count) parent.append(element(tag));
}

/** A table that changes in place, so that focus, selection and scrolling survive an update. */
export class TableView {
  private readonly head = element('tr');
  private readonly body = element('tbody');
  private readonly table = element('table', {}, element('thead', {}, this.head), this.body);
  private readonly empty = element('p', { className: 'empty' });
  readonly root = element('div', { className: 'rows' }, this.table, this.empty);

  show({ headings, rows, whenEmpty = '' }: TableContent): void {
    const fill = (line: Element, cells: TableContent['rows'][number]['cells'], tag: 'th' | 'td'): void => {
      resize(line, cells.length, tag);
      cells.forEach((content, at) => {
        const cell = line.children[at]!;
        cell.className = headings[at]?.startsWith('>') ? 'number' : '';
        if (typeof content === 'string') setText(cell, content);
        else if (!(content instanceof Node)) setText(cell, formatNumber(content));
        else if (cell.firstChild !== content) cell.replaceChildren(content);
      });
    };
    const titles = headings.map((heading) => heading.replace(/^>/, ''));
    fill(this.head, titles, 'th');
    resize(this.body, rows.length, 'tr');
    rows.forEach(({ cells, tone = '' }, at) => {
      this.body.rows[at]!.className = tone;
      fill(this.body.rows[at]!, cells, 'td');
    });
    this.table.hidden = rows.length === 0;
    this.empty.hidden = rows.length > 0;
    setText(this.empty, whenEmpty);
  }
}
