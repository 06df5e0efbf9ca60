export const LOG_LEVELS = { trace: 10, debug: 20, info: 30, warn: 40, error: 50, fatal: 60 } as const;

export type LogLevel = keyof typeof LOG_LEVELS | 'silent';

/** A pino record. `aim` is absent in the controller's own records. */
export interface LogRecord {
  level: number;
  time: number;
  aim?: string;
  msg?: string;
  [field: string]: unknown;
}

/**
 * The fields must be checked, since an AIM can print anything, and can give its logger fields with these
 * names.
 */
function isValidRecord({ level, time = 0, aim = '', msg = '' }: Record<string, unknown>): boolean {
  const isTime = typeof time === 'number' && !Number.isNaN(new Date(time).getTime());
  return typeof level === 'number' && isTime && typeof aim === 'string' && typeof msg !== 'object';
}

/**
 * Parses a line of a worker's output. A line that is not a pino record is wrapped in one, and marked as plain
 * text.
 */
export function parseLogLine(line: string, worker: string): { record: LogRecord; isPlainText: boolean } {
  try {
    const record = line.startsWith('{"level":') ? (JSON.parse(line) as LogRecord) : undefined;
    if (record && isValidRecord(record)) {
      if (record.msg !== undefined) record.msg = String(record.msg);
      return { record, isPlainText: false };
    }
  } catch {
    // It only looked like a record.
  }
  return { record: { level: LOG_LEVELS.info, time: Date.now(), aim: worker, msg: line }, isPlainText: true };
}
