import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { BUCKET_BOUNDS_MS, countOf, type DurationHistogram } from '../../execution/histogram.js';
import { codeOf, InputError, messageOf } from '../../platform/errors.js';
import type { RunStats } from '../operations.js';
import type { AimStats } from '../reports.js';

type Labels = Record<string, string>;
type Sample = [labels: Labels, value: number | DurationHistogram | undefined];
type Metric = [
  name: string,
  type: 'counter' | 'gauge' | 'histogram',
  help: string,
  samples: (aim: AimStats) => Sample[],
];
type Readings = NonNullable<AimStats['readings']>;

const ofAim =
  (read: (aim: AimStats) => Sample[1]): Metric[3] =>
  (aim) => [[{}, read(aim)]];

function ofPorts<Side extends 'inputs' | 'outputs'>(
  side: Side,
  read: (port: Readings[Side][number]) => Sample[1],
): Metric[3] {
  return ({ readings }) => (readings?.[side] ?? []).map((port) => [{ port: port.name }, read(port)]);
}

const METRICS: Metric[] = [
  [
    'aim_up',
    'gauge',
    'Whether the AIM runs and its worker answers.',
    ofAim(({ readings }) => Number(readings !== undefined)),
  ],
  ['aim_info', 'gauge', "The AIM's implementation.", ({ implementation }) => [[{ implementation }, 1]]],
  ['aim_paused', 'gauge', 'Whether it is paused.', ofAim(({ state }) => Number(state === 'paused'))],
  [
    'aim_degraded',
    'gauge',
    'Whether it misses its deadline.',
    ofAim(({ status }) => Number(status === 'degraded')),
  ],
  ['aim_restarts_total', 'counter', 'Restarts of its worker.', ofAim(({ restarts }) => restarts)],
  ['aim_swaps_total', 'counter', 'Swaps while it ran.', ofAim(({ swaps }) => swaps)],
  [
    'aim_dropped_total',
    'counter',
    'Messages meant for it that it never handled.',
    ofAim(({ dropped }) => dropped),
  ],
  [
    'aim_deadline_misses_total',
    'counter',
    'Events that took longer than its deadline.',
    ofAim(({ readings }) => readings?.deadlineMisses),
  ],
  [
    'aim_handling_seconds',
    'histogram',
    'How long its handlers and timers took.',
    ofAim(({ readings }) => readings?.handling),
  ],
  ['aim_memory_bytes', 'gauge', 'Resident memory of its process.', ofAim(({ usage }) => usage?.memoryBytes)],
  [
    'aim_cpu_seconds_total',
    'counter',
    'Processor time of its process.',
    ofAim(({ usage }) => usage && usage.cpuMs / 1000),
  ],
  [
    'input_messages_total',
    'counter',
    'Messages handled.',
    ofPorts('inputs', ({ latency }) => countOf(latency)),
  ],
  ['input_dropped_total', 'counter', 'Messages dropped.', ofPorts('inputs', ({ dropped }) => dropped)],
  ['input_queued', 'gauge', 'Messages that wait.', ofPorts('inputs', ({ queued }) => queued)],
  ['input_depth', 'gauge', 'How many may wait.', ofPorts('inputs', ({ depth }) => depth)],
  [
    'input_latency_seconds',
    'histogram',
    "From a message's sending to the end of its handler.",
    ofPorts('inputs', ({ latency }) => latency),
  ],
  ['output_messages_total', 'counter', 'Messages sent.', ofPorts('outputs', ({ sent }) => sent)],
  ['output_bytes_total', 'counter', 'Bytes of payload sent.', ofPorts('outputs', ({ bytes }) => bytes)],
  [
    'output_waiting',
    'gauge',
    'Messages held back by a full reader.',
    ofPorts('outputs', ({ waiting }) => waiting),
  ],
];

function valuesOf(
  name: string,
  labels: Labels,
  value: Sample[1],
): { metricName: string; labels: Labels; value: number }[] {
  if (value === undefined) return [];
  if (typeof value === 'number') return [{ metricName: name, labels, value }];
  let below = 0;
  const buckets = value.counts.map((count, at) => {
    const le =
      at < BUCKET_BOUNDS_MS.length ? String(Number((BUCKET_BOUNDS_MS[at]! / 1000).toPrecision(6))) : '+Inf';
    return { metricName: `${name}_bucket`, labels: { ...labels, le }, value: (below += count) };
  });
  return [
    ...buckets,
    ...valuesOf(`${name}_sum`, labels, value.sumMs / 1000),
    ...valuesOf(`${name}_count`, labels, below),
  ];
}

/** A run's figures in Prometheus's text format. Workers count for themselves, so they come in as finished values. */
export async function formatMetrics(
  run: string,
  { aims }: RunStats,
): Promise<{ text: string; contentType: string }> {
  const { AggregatorRegistry } = await import('prom-client');
  const metrics = METRICS.map(([short, type, help, samples]) => {
    const name = `aif_${short}`;
    const values = aims.flatMap((aim) =>
      samples(aim).flatMap(([labels, value]) => valuesOf(name, { run, aim: aim.name, ...labels }, value)),
    );
    return { name, type, help, values, aggregator: 'first' };
  });
  const registry = AggregatorRegistry.aggregate([metrics]);
  return { text: await registry.metrics(), contentType: registry.contentType };
}

/** `PORT` or `HOST:PORT`. The host is loopback by default, and port 0 takes any free one. */
export function parseAddress(address: string): { host: string; port: number } {
  const [, host, port] = /^(?:\[?(.+?)\]?:)?(\d{1,5})$/.exec(address) ?? [];
  if (port !== undefined && Number(port) < 65_536) return { host: host ?? '127.0.0.1', port: Number(port) };
  throw new InputError(`--metrics: "${address}" is not a port. Write it as 9464, or as HOST:9464.`);
}

export async function serveMetrics(
  address: string,
  run: string,
  stats: () => Promise<RunStats>,
): Promise<{ url: string; close(): void }> {
  // Scrapes that overlap share one reading, so no number of them can load the workers.
  let reading: ReturnType<typeof formatMetrics> | undefined;
  const server = createServer(({ url = '' }, response) => {
    if (url.split('?')[0] !== '/metrics')
      return void response.writeHead(404).end('The metrics are at /metrics.\n');
    reading ??= stats()
      .then((figures) => formatMetrics(run, figures))
      .finally(() => (reading = undefined));
    reading.then(
      ({ text, contentType }) => response.writeHead(200, { 'Content-Type': contentType }).end(text),
      (error: unknown) => response.writeHead(500).end(`${messageOf(error)}\n`),
    );
  });
  await once(server.listen(parseAddress(address)), 'listening').catch((error: unknown) => {
    const cause =
      codeOf(error) === 'EADDRINUSE'
        ? 'the port is in use. Choose another, or 0 for any free one'
        : messageOf(error);
    throw new InputError(`--metrics ${address}: ${cause}.`, { cause: error });
  });
  const { address: host, port } = server.address() as AddressInfo;
  return {
    url: `http://${host.includes(':') ? `[${host}]` : host}:${port}/metrics`,
    close: () => server.close().closeAllConnections(),
  };
}
