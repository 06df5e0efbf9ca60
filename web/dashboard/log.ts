import type { LogLine } from '../../aif/tools/dashboard/protocol.js';
import { byId, element } from '../common/dom.js';
import { formatTime } from './ui-helpers.js';

const MAX_LINES = 1000;
/** The numbers of the log's levels. */
const WARN = 40;
const ERROR = 50;
/** A reader who has scrolled up by less than this is still following the end. */
const FOLLOW_MARGIN_PX = 20;

function toneOf(level: number): string {
  if (level >= ERROR) return 'bad';
  return level >= WARN ? 'warn' : '';
}

/** The run's log. It follows the end, unless the reader has scrolled up. */
export class LogView {
  private readonly root = byId('log');
  private readonly filter = byId<HTMLInputElement>('log-filter');
  private readonly level = byId<HTMLSelectElement>('log-level');
  private readonly rows: { level: number; row: HTMLElement }[] = [];
  private nextIndex = 0;

  constructor() {
    this.filter.oninput = this.level.oninput = () => this.rows.forEach((each) => this.applyFilter(each));
  }

  add(lines: LogLine[]): void {
    const { root } = this;
    // After a reconnection, the server sends all the lines that it has again.
    const newLines = lines.filter(({ index }) => index >= this.nextIndex);
    if (newLines.length === 0) return;
    const isAtEnd = root.scrollHeight - root.scrollTop - root.clientHeight < FOLLOW_MARGIN_PX;
    const missed = newLines[0]!.index - this.nextIndex;
    if (missed > 0)
      this.append({
        ...newLines[0]!,
        level: 0,
        aim: '',
        text: `(${missed} lines are left out. "aif logs" has them.)`,
      });
    for (const line of newLines) this.append(line);
    this.nextIndex = newLines.at(-1)!.index + 1;
    const excess = Math.max(0, this.rows.length - MAX_LINES);
    for (const { row } of this.rows.splice(0, excess)) row.remove();
    if (isAtEnd) root.scrollTop = root.scrollHeight;
  }

  private append({ atMs, level, aim, text }: LogLine): void {
    const row = element(
      'div',
      { className: toneOf(level) },
      element('time', {}, formatTime(atMs)),
      ' ',
      element('b', {}, aim),
      ' ',
      element('bdi', {}, text),
    );
    this.rows.push({ level, row });
    this.applyFilter({ level, row });
    this.root.append(row);
  }

  private applyFilter({ level, row }: { level: number; row: HTMLElement }): void {
    const fits = row.textContent.toLowerCase().includes(this.filter.value.toLowerCase());
    row.hidden = !fits || level < Number(this.level.value);
  }
}
