import type { Reporter } from '../findings.js';
import type { Supervision } from '../graph.js';
import type { DescriptorRows } from './read-descriptor.js';

/**
 * A lower limit is ignored, since a worker's garbage alone would exceed it. Descriptors for microcontrollers have
 * such limits.
 */
const MIN_MEMORY_BYTES = 32e6;
/** The smallest limit that Docker accepts. */
const MIN_CPUS = 0.01;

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

function readMemory(
  { path, entry }: DescriptorRows<'ResourcePolicies'>[number],
  report: Reporter,
): number | undefined {
  const given = entry?.['Maximum'];
  if (given === undefined || given === '') return undefined;
  const bytes = parseMemory(given);
  if (bytes !== undefined && bytes >= MIN_MEMORY_BYTES) return bytes;
  const problem =
    bytes === undefined
      ? `${JSON.stringify(given).slice(0, 60)} is not an amount of memory`
      : `${bytes} bytes is less than a worker can be held to (${MIN_MEMORY_BYTES / 1e6} MB)`;
  report.warn(`${path}.Maximum`, `${problem}, so there is no limit. Write one such as "256_MB".`);
  return undefined;
}

/** Processors, from a number or from text such as "2", "0.5" or "500m". */
function parseCpus(value: unknown): number | undefined {
  const isText = typeof value === 'string' || typeof value === 'number';
  const match = isText && /^(\d+(?:\.\d+)?|\.\d+)(m)?$/.exec(String(value).trim());
  const cpus = match ? Number(match[1]) / (match[2] ? 1000 : 1) : 0;
  return cpus >= MIN_CPUS ? cpus : undefined;
}

function readCpus(
  { path, entry }: DescriptorRows<'ResourcePolicies'>[number],
  report: Reporter,
): number | undefined {
  const given = entry?.['Maximum'];
  const cpus = parseCpus(given);
  if (cpus !== undefined || given === undefined || given === '') return cpus;
  const problem = `${JSON.stringify(given).slice(0, 60)} is not a number of processors`;
  report.warn(`${path}.Maximum`, `${problem}, so there is no limit. Write one such as "2" or "0.5".`);
  return undefined;
}

/** The policies that have an effect: a low CPU class, and amounts of memory and of processors. */
export function readResourcePolicies(
  rows: DescriptorRows<'ResourcePolicies'>,
  report: Reporter,
): Pick<Supervision, 'isLowPriority' | 'memoryBytes' | 'cpus' | 'requested'> {
  const memory = rows.findLast(({ name }) => name?.toLowerCase() === 'memory');
  const cpu = rows.findLast(({ name }) => /^cpu:?number$/i.test(name ?? ''));
  const requested = {
    memoryBytes: parseMemory(memory?.entry?.['Request']) ?? parseMemory(memory?.entry?.['Minimum']),
    cpus: parseCpus(cpu?.entry?.['Request']) ?? parseCpus(cpu?.entry?.['Minimum']),
  };
  return {
    isLowPriority: rows.some(({ name, entry }) => name === 'CPU:Class' && entry?.['Request'] === 'Low'),
    memoryBytes: memory && readMemory(memory, report),
    cpus: cpu && readCpus(cpu, report),
    requested: (requested.memoryBytes ?? requested.cpus) ? requested : undefined,
  };
}
