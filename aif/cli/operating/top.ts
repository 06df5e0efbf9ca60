import { setTimeout } from 'node:timers/promises';
import { Command } from 'commander';
import { type AimRates, type Latency, ratesBetween } from '../../control/management/rates.js';
import { RemoteRun } from '../../control/management/remote-run.js';
import { isLive } from '../../control/management/run-records.js';
import type { RunStats } from '../../control/operations.js';
import { Controller } from '../../controller.js';
import { withInterrupts } from '../interrupts.js';
import { printJson } from '../printing.js';
import { formatTable } from '../table.js';
import { stateOf } from './ps.js';
import { attach, seconds } from './target.js';

interface Flags {
  interval: number;
  once?: boolean;
  ports?: boolean;
  json?: boolean;
}

type Reading = Pick<RunStats, 'id' | 'workflow' | 'atMs' | 'aims'> & { name: string; state: string };
type Rates = Pick<Reading, 'id' | 'name' | 'workflow' | 'state'> & { aims: AimRates[] };

const HEADINGS = [
  'AIM',
  'STATE',
  '>IN/S',
  '>OUT/S',
  '>QUEUE',
  '>DROPPED',
  '>P50 MS',
  '>P99 MS',
  '>CPU %',
  '>MEM MB',
  '>RESTARTS',
];
const CLEAR_SCREEN = '\x1b[H\x1b[2J';

function figure(value: number | null): string {
  if (value === null) return '-';
  return value.toFixed(value === 0 || value >= 20 ? 0 : value >= 2 ? 1 : 2);
}

function latencies({ median, p99 }: Latency): string[] {
  return [figure(median), figure(p99)];
}

function rowsOf(aim: AimRates, withPorts: boolean): (string | number)[][] {
  const state = aim.isAnswering || !['running', 'paused'].includes(aim.state) ? stateOf(aim) : 'silent';
  const usage = [aim.cpuPercent?.toFixed(0) ?? '-', figure(aim.memoryBytes && aim.memoryBytes / 1e6)];
  const flow = [figure(aim.inPerSecond), figure(aim.outPerSecond), aim.queued, aim.dropped];
  const own = [aim.name, state, ...flow, ...latencies(aim.latencyMs), ...usage, aim.restarts];
  if (!withPorts) return [own];
  return [
    own,
    ...aim.inputs.map(({ name, perSecond, queued, depth, dropped, latencyMs }) => {
      return [
        `  <- ${name}`,
        '',
        figure(perSecond),
        '',
        `${queued}/${depth}`,
        dropped,
        ...latencies(latencyMs),
      ];
    }),
    ...aim.outputs.map(({ name, perSecond, waiting }) => [
      `  -> ${name}`,
      waiting > 0 ? 'blocked' : '',
      '',
      figure(perSecond),
      waiting,
    ]),
  ];
}

function formatRun({ name, id, state, aims }: Rates, withPorts = false): string {
  return `${name} (${id}): ${state}\n${formatTable(
    HEADINGS,
    aims.flatMap((aim) => rowsOf(aim, withPorts)),
  )}`;
}

/** A run that has ended meanwhile is left out, and one whose controller is frozen has no AIMs to show. */
async function read(runs: RemoteRun[]): Promise<Reading[]> {
  const readings = runs.map(async (run): Promise<Reading[]> => {
    const { id, name, workflow } = run.record;
    const stats = await run.stats().catch(() => undefined);
    if (stats) return [{ ...stats, name }];
    return (await isLive(run.record))
      ? [{ id, name, workflow, state: 'unresponsive', atMs: Date.now(), aims: [] }]
      : [];
  });
  return (await Promise.all(readings)).flat();
}

/** A row that wraps would push the screen up each time. */
function fitScreen(text: string): string {
  const { columns, rows } = process.stdout;
  const lines = text.split('\n').slice(0, rows || undefined);
  return CLEAR_SCREEN + lines.map((line) => line.slice(0, columns || undefined)).join('\n');
}

async function liveRuns(): Promise<RemoteRun[]> {
  return (await new Controller().list()).flatMap((record) => (record.isLive ? [new RemoteRun(record)] : []));
}

async function execute(run: string | undefined, flags: Flags): Promise<void> {
  // With none running, `attach` says where it looked.
  const chosen = run !== undefined || (await liveRuns()).length === 0 ? [await attach(run)] : undefined;
  const isOnce = flags.once || flags.json || !process.stdout.isTTY;
  const quit = new AbortController();
  await withInterrupts(
    () => quit.abort(),
    async () => {
      let earlier = await read(chosen ?? (await liveRuns()));
      do {
        await setTimeout(flags.interval * 1000, undefined, quit).catch(() => undefined);
        const later = await read(chosen ?? (await liveRuns()));
        const runs = later.map((reading): Rates => {
          const { id, name, workflow, state } = reading;
          const before = earlier.find((other) => other.id === id) ?? reading;
          return { id, name, workflow, state, aims: ratesBetween(before, reading) };
        });
        if (flags.json) return printJson({ runs });
        const text = runs.map((each) => formatRun(each, flags.ports)).join('\n');
        process.stdout.write(text === '' ? 'It has ended.\n' : isOnce ? text : fitScreen(text));
        earlier = later;
      } while (!isOnce && !quit.signal.aborted && earlier.length > 0);
    },
  );
}

export function topCommand(): Command {
  return new Command('top')
    .description("show each AIM's rates, queues, drops, latency and memory")
    .argument('[run]', "a run's name or id; all runs by default")
    .option('--ports', 'add a line for each port')
    .option('--interval <seconds>', 'how long to measure for', seconds, 1)
    .option('--once', 'print once, as when the output is not a terminal')
    .option('--json', 'print once, as one JSON document')
    .action(execute);
}
