export const LOG_LEVELS = { trace: 10, debug: 20, info: 30, warn: 40, error: 50, fatal: 60 } as const;

export type LogLevel = keyof typeof LOG_LEVELS | 'silent';

/** A pino record. `aim` is absent on the controller's own. */
export interface LogRecord {
  level: number;
  time: number;
  aim?: string;
  msg?: string;
  [field: string]: unknown;
}

/** An AIM can print anything, and can give its logger fields with these names. */
function isSound({ level, time = 0, aim = '', msg = '' }: Record<string, unknown>): boolean {
  const isTime = typeof time === 'number' && !Number.isNaN(new Date(time).getTime());
  return typeof level === 'number' && isTime && typeof aim === 'string' && typeof msg !== 'object';
}

/** A worker's line as a record, and whether it was one already and not just something printed. */
export function parseLogLine(line: string, worker: string): { record: LogRecord; isPrinted: boolean } {
  try {
    const record = (line.startsWith('{"level":') ? JSON.parse(line) : undefined) as LogRecord | undefined;
    if (record && isSound(record)) {
      if (record.msg !== undefined) record.msg = String(record.msg);
      return { record, isPrinted: false };
    }
  } catch {
    // It only looked like a record.
  }
  return { record: { level: LOG_LEVELS.info, time: Date.now(), aim: worker, msg: line }, isPrinted: true };
}
