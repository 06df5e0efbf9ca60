import { setTimeout } from 'node:timers/promises';
import { Command } from 'commander';
import { type AimRates, type Latency, ratesBetween } from '../../control/management/rates.js';
import { RemoteRun } from '../../control/management/remote-run.js';
import { isLive } from '../../control/management/run-records.js';
import type { RunStats } from '../../control/operations.js';
import { Controller } from '../../controller.js';
import { withInterrupts } from '../interrupts.js';
import { parseSeconds } from '../options.js';
import { printJson } from '../printing.js';
import { formatTable } from '../table.js';
import { displayState } from './ps.js';
import { attach } from './target.js';

interface Flags {
  interval: number;
  once?: boolean;
  ports?: boolean;
  json?: boolean;
}

type Reading = Pick<RunStats, 'id' | 'workflow' | 'atMs' | 'aims'> & { name: string; state: string };
type Rates = Pick<Reading, 'id' | 'name' | 'workflow' | 'state'> & { aims: AimRates[] };

type Row = (string | number)[];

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

/** Shows two or three significant digits. */
function formatFigure(value: number | null): string {
  if (value === null) return '-';
  if (value === 0 || value >= 20) return value.toFixed(0);
  return value.toFixed(value >= 2 ? 1 : 2);
}

function latencyCells({ median, p99 }: Latency): string[] {
  return [formatFigure(median), formatFigure(p99)];
}

function aimRow(aim: AimRates): Row {
  const isSilent = !aim.isAnswering && ['running', 'paused'].includes(aim.state);
  return [
    aim.name,
    isSilent ? 'silent' : displayState(aim),
    formatFigure(aim.inPerSecond),
    formatFigure(aim.outPerSecond),
    aim.queued,
    aim.dropped,
    ...latencyCells(aim.latencyMs),
    aim.cpuPercent?.toFixed(0) ?? '-',
    formatFigure(aim.memoryBytes && aim.memoryBytes / 1e6),
    aim.restarts,
  ];
}

function inputRow({ name, perSecond, queued, depth, dropped, latencyMs }: AimRates['inputs'][number]): Row {
  return [
    `  <- ${name}`,
    '',
    formatFigure(perSecond),
    '',
    `${queued}/${depth}`,
    dropped,
    ...latencyCells(latencyMs),
  ];
}

function outputRow({ name, perSecond, waiting }: AimRates['outputs'][number]): Row {
  return [`  -> ${name}`, waiting > 0 ? 'blocked' : '', '', formatFigure(perSecond), waiting];
}

function formatRun({ name, id, state, aims }: Rates, { ports }: Flags): string {
  const rows = aims.flatMap((aim) =>
    ports ? [aimRow(aim), ...aim.inputs.map(inputRow), ...aim.outputs.map(outputRow)] : [aimRow(aim)],
  );
  return `${name} (${id}): ${state}\n${formatTable(HEADINGS, rows)}`;
}

/** A run that has ended meanwhile is left out. One whose controller is frozen is shown with no AIMs. */
async function readStats(runs: RemoteRun[]): Promise<Reading[]> {
  const readings = runs.map(async (run): Promise<Reading | undefined> => {
    const { id, name, workflow } = run.record;
    const stats = await run.stats().catch(() => undefined);
    if (stats) return { ...stats, name };
    if (!(await isLive(run.record))) return undefined;
    return { id, name, workflow, state: 'unresponsive', atMs: Date.now(), aims: [] };
  });
  return (await Promise.all(readings)).filter((reading) => reading !== undefined);
}

/** Crops text to the terminal, since a line that wraps would scroll the screen at each refresh. */
function fitScreen(text: string): string {
  const { columns, rows } = process.stdout;
  const lines = text.split('\n').slice(0, rows || undefined);
  return CLEAR_SCREEN + lines.map((line) => line.slice(0, columns || undefined)).join('\n');
}

async function liveRuns(): Promise<RemoteRun[]> {
  const records = await new Controller().list();
  return records.filter((record) => record.isLive).map((record) => new RemoteRun(record));
}

async function execute(run: string | undefined, flags: Flags): Promise<void> {
  // If no run is live, `attach` throws an error that says where it looked.
  const chosen = run !== undefined || (await liveRuns()).length === 0 ? [await attach(run)] : undefined;
  const isOnce = flags.once || flags.json || !process.stdout.isTTY;
  const quit = new AbortController();
  await withInterrupts(
    () => quit.abort(),
    async () => {
      let earlier = await readStats(chosen ?? (await liveRuns()));
      do {
        await setTimeout(flags.interval * 1000, undefined, quit).catch(() => undefined);
        const later = await readStats(chosen ?? (await liveRuns()));
        const runs = later.map((reading): Rates => {
          const { id, name, workflow, state } = reading;
          const before = earlier.find((other) => other.id === id) ?? reading;
          return { id, name, workflow, state, aims: ratesBetween(before, reading) };
        });
        if (flags.json) return printJson({ runs });
        const text = runs.map((rates) => formatRun(rates, flags)).join('\n');
        if (text === '') process.stdout.write('It has ended.\n');
        else process.stdout.write(isOnce ? text : fitScreen(text));
        earlier = later;
      } while (!isOnce && !quit.signal.aborted && earlier.length > 0);
    },
  );
}

export function topCommand(): Command {
  return new Command('top')
    .description("show each AIM's rates, queues, drops, latency and memory")
    .argument('[run]', "a run's name or id (default: all runs)")
    .option('--ports', 'add a line for each port')
    .option(
      '--interval <seconds>',
      'the time over which rates are measured, and between refreshes',
      parseSeconds,
      1,
    )
    .option('--once', 'print once and exit, which is the default when the output is not a terminal')
    .option('--json', 'print once, as one JSON document')
    .action(execute);
}
