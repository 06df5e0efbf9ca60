import { Command } from 'commander';
import { RemoteRun } from '../../control/management/remote-run.js';
import { chooseRecord, type ListedRecord } from '../../control/management/run-records.js';
import type { Secrets } from '../../control/management/run-server.js';
import type { AimReport } from '../../control/reports.js';
import { Controller } from '../../controller.js';
import { escapeControls } from '../escape.js';
import { formatSecret, printJson } from '../printing.js';
import { formatTable } from '../table.js';

interface Flags {
  all?: boolean;
  json?: boolean;
  secrets?: boolean;
}

/** One run, as `--json` prints it. */
interface RunSummary extends Pick<ListedRecord, 'id' | 'name' | 'workflow' | 'pid' | 'metricsUrl'> {
  state: string;
  startedAt: string;
  seconds: number | null;
  error?: string;
  aims: AimReport[];
  secrets?: Secrets;
}

async function summarize(record: ListedRecord, flags: Flags): Promise<RunSummary> {
  const { id, name, workflow, pid, metricsUrl, startedAtMs, ending, isLive } = record;
  const stats = isLive ? await new RemoteRun(record).stats().catch(() => undefined) : undefined;
  const endMs = isLive ? Date.now() : ending?.atMs;
  return {
    id,
    name,
    workflow,
    state: stats?.state ?? ending?.status ?? (isLive ? 'unresponsive' : 'lost'),
    pid,
    startedAt: new Date(startedAtMs).toISOString(),
    seconds: endMs === undefined ? null : Math.round((endMs - startedAtMs) / 1000),
    metricsUrl: isLive ? metricsUrl : undefined,
    error: ending?.error,
    aims:
      stats?.aims.map(({ readings: _readings, usage: _usage, ...report }) => report) ?? ending?.aims ?? [],
    secrets: flags.secrets && stats ? await new RemoteRun(record).secrets() : undefined,
  };
}

function formatDuration(seconds: number | null): string {
  if (seconds === null) return '';
  const twoDigits = (count: number): string => String(Math.floor(count) % 60).padStart(2, '0');
  return `${Math.floor(seconds / 3600)}:${twoDigits(seconds / 60)}:${twoDigits(seconds)}`;
}

export function displayState({ state, status }: AimReport): string {
  return state === 'running' && status === 'degraded' ? status : state;
}

function formatRuns(runs: RunSummary[]): string {
  const rows = runs.map(({ id, name, workflow, state, seconds, pid, aims }) => {
    const total = (key: 'restarts' | 'dropped'): number => aims.reduce((sum, aim) => sum + aim[key], 0);
    const alive = aims.filter(({ status }) => status === 'alive').length;
    return [
      id,
      name,
      workflow,
      state,
      formatDuration(seconds),
      pid,
      `${alive}/${aims.length}`,
      total('restarts'),
      total('dropped'),
    ];
  });
  return formatTable(
    ['ID', 'NAME', 'WORKFLOW', 'STATE', '>TIME', '>PID', '>AIMS', '>RESTARTS', '>DROPPED'],
    rows,
  );
}

function formatAims({ aims }: RunSummary): string {
  const rows = aims.map((aim) => [
    aim.name,
    displayState(aim),
    aim.pid,
    aim.restarts,
    aim.swaps,
    aim.dropped,
    aim.implementation,
  ]);
  return formatTable(['AIM', 'STATE', '>PID', '>RESTARTS', '>SWAPS', '>DROPPED', 'IMPLEMENTATION'], rows);
}

function formatSecrets({ name, secrets }: RunSummary): string[] {
  if (!secrets) return [`${name} is not running, or does not answer, and no secret is stored.`];
  const { outputs, dashboardUrl } = secrets;
  const shown = Object.entries({ ...outputs, ...(dashboardUrl && { dashboard: dashboardUrl }) });
  return shown.length > 0
    ? shown.map(([port, message]) => `${name} ${formatSecret(port, message)}`)
    : [`${name} has no secret to show.`];
}

async function execute(run: string | undefined, flags: Flags): Promise<void> {
  const { all, json, secrets } = flags;
  const controller = new Controller();
  const records = await controller.list();
  const chosen =
    run === undefined
      ? records.filter(({ isLive }) => all || isLive)
      : [chooseRecord(controller.home, records, run)];
  const runs = await Promise.all(chosen.map((record) => summarize(record, flags)));
  if (json) return printJson({ runs });
  process.stdout.write(formatRuns(runs));
  if (run !== undefined) {
    const summary = runs[0]!;
    process.stdout.write(`\n${formatAims(summary)}`);
    if (summary.error) process.stdout.write(`\n${escapeControls(summary.error)}\n`);
  }
  if (secrets) process.stdout.write(['', ...runs.flatMap(formatSecrets), ''].join('\n'));
}

export function psCommand(): Command {
  return new Command('ps')
    .description('list the workflows that are running, or the AIMs of one')
    .argument('[run]', "a run's name or id, to list its AIMs too")
    .option('-a, --all', 'also list the last 50 detached runs that have ended')
    .option(
      '--secrets',
      `also show the secrets that no log holds, such as the links to a match and to the dashboard; with --json, each run gets "secrets" with "outputs" and "dashboardUrl"`,
    )
    .option('--json', 'print the runs as one JSON document')
    .action(execute);
}
