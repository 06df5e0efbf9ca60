import { once } from 'node:events';
import type { PortSpec } from '../communication/links/output-port.js';
import { LOG_LEVELS, type LogRecord } from '../control/logs.js';
import type { RunResult } from '../control/workflow-run.js';
import { plainText, printable } from './table.js';

/** Turns a message into the form that people should see, by the name of its type. */
export type Presenters = Record<string, (message: never) => unknown>;

export function present(
  presenters: Presenters,
  { typeName }: Pick<PortSpec, 'typeName'>,
  message: unknown,
): unknown {
  return Object.hasOwn(presenters, typeName) ? presenters[typeName]!(message as never) : message;
}

function plain(this: Record<string, unknown>, key: string, value: unknown): unknown {
  const original = this[key];
  if (ArrayBuffer.isView(original)) return Array.from(original as unknown as ArrayLike<unknown>);
  if (typeof value !== 'bigint') return value;
  return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
}

/** JSON in which a typed array is a list, and a 64-bit integer is text if a number cannot hold it. */
export function toJson(value: unknown, indent?: number): string {
  const json = JSON.stringify(value, plain, indent);
  // JSON itself escapes only the controls below a space. There is none for `undefined`.
  return json && plainText(json);
}

export function printJson(document: unknown): void {
  process.stdout.write(`${toJson(document, 2)}\n`);
}

/** Resolves when the reader is ready for more, or has gone. */
export async function printLine(text: string): Promise<void> {
  if (process.stdout.write(`${text}\n`) || process.stdout.destroyed) return;
  await once(process.stdout, 'drain').catch(() => undefined);
}

/** What `--json` prints for a run that has ended. */
export function resultDocument(
  { error, ...result }: RunResult,
  ports: PortSpec[],
  presenters: Presenters,
): object {
  const outputs = ports
    .filter(({ name }) => Object.hasOwn(result.outputs, name))
    .map((port) => [port.name, present(presenters, port, result.outputs[port.name])] as const);
  return { ...result, outputs: Object.fromEntries(outputs), error: error?.message };
}

export function printLog(record: LogRecord): void {
  process.stderr.write(`${formatLog(record)}\n`);
}

/** Not through the log, since the link holds the token. */
export function printDashboardLink(url: string | undefined): void {
  if (url !== undefined) process.stderr.write(`The dashboard is at ${url}\n`);
}

/** A record's fields stand apart, so that a terminal finds a link among them. */
export function formatSecret(port: string, message: unknown): string {
  const text = (value: unknown): string => (typeof value === 'string' ? value : toJson(value));
  const isRecord = typeof message === 'object' && message !== null && !('length' in message);
  const fields = isRecord
    ? Object.entries(message).map(([name, value]) => `${name} ${text(value)}`)
    : [text(message)];
  return printable(`${port}: ${fields.join('  ')}`);
}

/** Only to a terminal. Anything else that takes standard error is somebody's log. */
export function printSecret(port: string, message: unknown): void {
  if (process.stderr.isTTY) process.stderr.write(`${formatSecret(port, message)}\n`);
}

/** A record's later lines are indented, so that none can pass for another record. */
export function formatLog({ level, time: _time, aim = 'aif', msg = '', ...fields }: LogRecord): string {
  const label = level >= LOG_LEVELS.error ? 'error: ' : level >= LOG_LEVELS.warn ? 'warning: ' : '';
  const rest = Object.keys(fields).length > 0 ? ` ${toJson(fields)}` : '';
  return plainText(`[${aim}] ${label}${msg}${rest}`).replace(/\n(?![ \t])/g, '\n  ');
}
