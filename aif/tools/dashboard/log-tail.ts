import { inspect } from 'node:util';
import type { LogRecord } from '../../control/logs.js';
import type { LogLine } from './protocol.js';

export const MAX_LOG_LINES = 500;
export const MAX_LINE_LENGTH = 2000;

/** The cut text is copied through a buffer, because a slice would keep the whole of a long string in memory. */
function truncate(text: string): string {
  return text.length > MAX_LINE_LENGTH ? `${Buffer.from(text.slice(0, MAX_LINE_LENGTH)).toString()}…` : text;
}

/** A worker may print any JSON as a log record, so a field need not be a string. */
function textOf(value: unknown): string {
  return typeof value === 'string' ? value : inspect(value, { breakLength: Infinity, compact: true });
}

/** A ring buffer of the last lines of a run's log, for pages that open later. */
export class LogTail {
  private readonly ring: LogLine[] = [];
  private count = 0;

  add({ level, time, aim = 'aif', msg = '', ...fields }: LogRecord): void {
    const text = Object.keys(fields).length > 0 ? `${textOf(msg)} ${textOf(fields)}` : textOf(msg);
    const index = this.count++;
    const atMs = Number.isFinite(time) ? time : Date.now();
    this.ring[index % MAX_LOG_LINES] = {
      index,
      atMs,
      level,
      aim: truncate(textOf(aim)),
      text: truncate(text),
    };
  }

  /** Returns the lines from this index on, as far as the buffer still holds them. */
  from(index: number): LogLine[] {
    const first = Math.max(index, this.count - MAX_LOG_LINES);
    return Array.from({ length: this.count - first }, (_, at) => this.ring[(first + at) % MAX_LOG_LINES]!);
  }
}
