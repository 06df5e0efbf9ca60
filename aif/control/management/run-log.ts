import { closeSync, openSync, renameSync, writeFileSync } from 'node:fs';
import { type FileHandle, open, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import type { LogRecord } from '../logs.js';

/** A log that reaches this size becomes the earlier one, in place of the one before. */
const MAX_LOG_BYTES = 16 * 1024 * 1024;
const [LOG, EARLIER_LOG] = ['log.jsonl', 'log.1.jsonl'];
const FOLLOW_EVERY_MS = 100;

/** Writes a run's log as JSON lines. It keeps what comes before `open`, and a full disk only costs it lines. */
export class LogWriter {
  private early: LogRecord[] | undefined = [];
  private file: { folder: string; descriptor: number; bytes: number } | undefined;

  constructor(private readonly maxBytes = MAX_LOG_BYTES) {}

  open(folder: string): void {
    const { early = [] } = this;
    this.early = undefined;
    this.file = { folder, descriptor: openSync(join(folder, LOG), 'a'), bytes: 0 };
    for (const record of early) this.write(record);
  }

  write(record: LogRecord): void {
    this.early?.push(record);
    const { file } = this;
    if (!file) return;
    try {
      const line = Buffer.from(`${JSON.stringify(record)}\n`);
      writeFileSync(file.descriptor, line);
      if ((file.bytes += line.length) < this.maxBytes) return;
      renameSync(join(file.folder, LOG), join(file.folder, EARLIER_LOG));
      this.close();
      this.open(file.folder);
    } catch {
      // The run matters more than its log.
    }
  }

  close(): void {
    if (this.file) closeSync(this.file.descriptor);
    this.file = this.early = undefined;
  }
}

/** The whole lines that have been added to one file since the last call. */
class LogFile {
  private rest = Buffer.alloc(0);

  private constructor(readonly handle: FileHandle) {}

  static open(path: string): Promise<LogFile | undefined> {
    return open(path).then(
      (handle) => new LogFile(handle),
      () => undefined,
    );
  }

  async read(): Promise<LogRecord[]> {
    const bytes = Buffer.concat([this.rest, await this.handle.readFile()]);
    const end = bytes.lastIndexOf('\n') + 1;
    this.rest = bytes.subarray(end);
    return bytes
      .toString('utf8', 0, end)
      .split('\n')
      .flatMap((line) => {
        try {
          return [JSON.parse(line) as LogRecord];
        } catch {
          return [];
        }
      });
  }

  async isReplacedAt(path: string): Promise<boolean> {
    const [own, now] = await Promise.all([this.handle.stat(), stat(path).catch(() => undefined)]);
    return now !== undefined && now.ino !== own.ino;
  }
}

/** Yields all that a run has logged, and then what it adds for as long as `goesOn` says so. */
export async function* readLog(
  folder: string,
  goesOn: () => boolean | Promise<boolean>,
): AsyncGenerator<LogRecord[]> {
  const path = join(folder, LOG);
  const earlier = await LogFile.open(join(folder, EARLIER_LOG));
  let file = await LogFile.open(path);
  try {
    let records = (await earlier?.read()) ?? [];
    for (let isLast = false; !isLast; records = []) {
      isLast = !(await goesOn());
      const isReplaced = (await file?.isReplacedAt(path)) ?? true;
      records = records.concat((await file?.read()) ?? []);
      if (isReplaced) {
        await file?.handle.close();
        file = await LogFile.open(path);
        records = records.concat((await file?.read()) ?? []);
      }
      yield records;
      if (!isLast) await setTimeout(FOLLOW_EVERY_MS);
    }
  } finally {
    await Promise.all([earlier?.handle.close(), file?.handle.close()]);
  }
}
