import { Command, Option } from 'commander';
import { LOG_LEVELS, type LogRecord } from '../../control/logs.js';
import { RemoteRun } from '../../control/management/remote-run.js';
import { readLog } from '../../control/management/run-log.js';
import { chooseRecord, isLive, type ListedRecord, runFolder } from '../../control/management/run-records.js';
import { Controller } from '../../controller.js';
import { selectAims } from '../../metadata/select-aims.js';
import { withInterrupts } from '../interrupts.js';
import { wholeNumberFrom } from '../options.js';
import { formatLog, printJson, printLine } from '../printing.js';
import { RUN_HELP, splitTarget } from './target.js';

interface Flags {
  follow?: boolean;
  tail?: number;
  level: keyof typeof LOG_LEVELS;
  json?: boolean;
}

function mentions(message: string, name: string): boolean {
  const words = ` ${message} `.replace(/[.,:]?\s/g, ' ');
  return words.includes(` ${name} `);
}

/** Selects an AIM's own records, its shadow's, and the controller's that mention it. */
async function createAimFilter(pattern: string, record: ListedRecord): Promise<(line: LogRecord) => boolean> {
  const aims = record.isLive ? (await new RemoteRun(record).stats()).aims : record.ending?.aims;
  const names = aims?.length ? selectAims(pattern, aims).map(({ name }) => name) : [pattern];
  return ({ aim, msg = '' }) =>
    aim === undefined
      ? names.some((name) => mentions(msg, name))
      : names.includes(aim.replace(/ \(shadow\)$/, ''));
}

async function execute(first: string | undefined, second: string | undefined, flags: Flags): Promise<void> {
  const { run, aim } = await splitTarget(first, second);
  const controller = new Controller();
  const record = chooseRecord(controller.home, await controller.list(), run);
  const isAbout = aim === undefined ? () => true : await createAimFilter(aim, record);
  const records: LogRecord[] = [];
  let isFollowing = flags.follow ?? false;
  let tail = flags.tail ?? Infinity;
  const stop = (): void => void (isFollowing = false);
  process.stdout.once('error', stop);
  await withInterrupts(stop, async () => {
    const folder = runFolder(controller.home, record.id);
    for await (const batch of readLog(folder, () => isFollowing && isLive(record))) {
      const matching = batch.filter((line) => line.level >= LOG_LEVELS[flags.level] && isAbout(line));
      for (const line of matching.slice(Math.max(0, matching.length - tail))) {
        if (flags.json) records.push(line);
        else await printLine(`${new Date(line.time || 0).toISOString()} ${formatLog(line)}`);
      }
      // The first batch is the log so far, and only that is shortened.
      tail = Infinity;
    }
  });
  if (flags.json) printJson({ records });
}

export function logsCommand(): Command {
  return new Command('logs')
    .description("print a run's log, or one AIM's")
    .argument('[run]', RUN_HELP)
    .argument('[aim]', 'show only the records of this AIM or composite')
    .option('-f, --follow', 'keep printing new records until the run ends, or until Ctrl-C')
    .option('-n, --tail <lines>', 'begin with only this many of the last lines', wholeNumberFrom(0))
    .addOption(
      new Option('--level <level>', 'the lowest level to show')
        .choices(Object.keys(LOG_LEVELS))
        .default('trace'),
    )
    .option('--json', 'print the records as one JSON document')
    .action(execute);
}
