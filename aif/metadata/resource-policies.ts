import type { Reporter } from './findings.js';
import type { Supervision } from './graph.js';
import type { Rows } from './read-descriptor.js';

/** Below this, a JavaScript worker's garbage alone would pass the limit. Microcontrollers' descriptors have less. */
const MIN_MEMORY_BYTES = 32e6;

/** Bytes, from a number or from text such as "50000", "256_MB", "0.1 GB" or "512Mi". */
export function parseMemory(value: unknown): number | undefined {
  if (typeof value === 'number') return value > 0 ? value : undefined;
  const match =
    typeof value === 'string' && /^(\d+(?:\.\d+)?|\.\d+)[_ ]?(?:([kmgt])(i)?)?b?$/i.exec(value.trim());
  if (!match) return undefined;
  const [, amount, prefix, binary] = match;
  const power = prefix ? 'kmgt'.indexOf(prefix.toLowerCase()) + 1 : 0;
  return Math.round(Number(amount) * (binary ? 1024 : 1000) ** power) || undefined;
}

function readMemory({ path, entry }: Rows<'ResourcePolicies'>[number], report: Reporter): number | undefined {
  const given = entry?.['Maximum'];
  if (given === undefined || given === '') return undefined;
  const bytes = parseMemory(given);
  if (bytes !== undefined && bytes >= MIN_MEMORY_BYTES) return bytes;
  const fault =
    bytes === undefined
      ? `${JSON.stringify(given).slice(0, 60)} is not an amount of memory`
      : `${bytes} bytes is less than a worker can be held to (${MIN_MEMORY_BYTES / 1e6} MB)`;
  report.warn(`${path}.Maximum`, `${fault}, so there is no limit. Write one such as "256_MB".`);
  return undefined;
}

/** The policies that have an effect: a low CPU class, and a most for memory. */
export function readResourcePolicies(
  rows: Rows<'ResourcePolicies'>,
  report: Reporter,
): Pick<Supervision, 'isLowPriority' | 'memoryBytes'> {
  const memory = rows.findLast(({ name }) => name?.toLowerCase() === 'memory');
  return {
    isLowPriority: rows.some(({ name, entry }) => name === 'CPU:Class' && entry?.['Request'] === 'Low'),
    memoryBytes: memory && readMemory(memory, report),
  };
}
