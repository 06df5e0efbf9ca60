import { inspect } from 'node:util';
import type { LogRecord } from '../../control/logs.js';
import type { LogLine } from './protocol.js';

export const MAX_LOG_LINES = 500;
export const MAX_LINE_LENGTH = 2000;

/** A copy, since a slice would keep the whole of a long string alive. */
function truncate(text: string): string {
  return text.length > MAX_LINE_LENGTH ? `${Buffer.from(text.slice(0, MAX_LINE_LENGTH)).toString()}…` : text;
}

/** A worker may print any JSON as a record. */
function textOf(value: unknown): string {
  return typeof value === 'string' ? value : inspect(value, { breakLength: Infinity, compact: true });
}

/** The end of a run's log, for pages that open later. */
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

  /** The lines from this index on, as far as they are kept. */
  from(index: number): LogLine[] {
    const first = Math.max(index, this.count - MAX_LOG_LINES);
    return Array.from({ length: this.count - first }, (_, at) => this.ring[(first + at) % MAX_LOG_LINES]!);
  }
}
