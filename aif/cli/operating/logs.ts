import { Command, Option } from 'commander';
import { LOG_LEVELS, type LogRecord } from '../../control/logs.js';
import { RemoteRun } from '../../control/management/remote-run.js';
import { readLog } from '../../control/management/run-log.js';
import { chooseRecord, isLive, type ListedRecord, runFolder } from '../../control/management/run-records.js';
import { Controller } from '../../controller.js';
import { selectAims } from '../../metadata/select-aims.js';
import { withInterrupts } from '../interrupts.js';
import { formatLog, printJson, printLine } from '../printing.js';
import { RUN_HELP, splitTarget, wholeNumber } from './target.js';

interface Flags {
  follow?: boolean;
  tail?: number;
  level: keyof typeof LOG_LEVELS;
  json?: boolean;
}

/** An AIM's own lines, its shadow's, and what the controller says about it. */
async function about(pattern: string, record: ListedRecord): Promise<(line: LogRecord) => boolean> {
  const aims = record.isLive ? (await new RemoteRun(record).stats()).aims : record.ending?.aims;
  const names = aims?.length ? selectAims(pattern, aims).map(({ name }) => name) : [pattern];
  return ({ aim, msg = '' }) =>
    names.some((name) =>
      aim === undefined
        ? ` ${msg} `.replace(/[.,:]?\s/g, ' ').includes(` ${name} `)
        : aim.replace(/ \(shadow\)$/, '') === name,
    );
}

async function execute(first: string | undefined, second: string | undefined, flags: Flags): Promise<void> {
  const { run, aim } = await splitTarget(first, second);
  const controller = new Controller();
  const record = chooseRecord(controller.home, await controller.list(), run);
  const isAbout = aim === undefined ? () => true : await about(aim, record);
  const records: LogRecord[] = [];
  let [isFollowing, tail] = [flags.follow ?? false, flags.tail];
  const stop = (): void => void (isFollowing = false);
  process.stdout.once('error', stop);
  await withInterrupts(stop, async () => {
    for await (const batch of readLog(
      runFolder(controller.home, record.id),
      () => isFollowing && isLive(record),
    )) {
      const wanted = batch.filter((line) => line.level >= LOG_LEVELS[flags.level] && isAbout(line));
      for (const line of wanted.slice(Math.max(0, wanted.length - (tail ?? Infinity)))) {
        if (flags.json) records.push(line);
        else await printLine(`${new Date(line.time || 0).toISOString()} ${formatLog(line)}`);
      }
      tail = undefined;
    }
  });
  if (flags.json) printJson({ records });
}

export function logsCommand(): Command {
  return new Command('logs')
    .description("print a run's log, or one AIM's")
    .argument('[run]', RUN_HELP)
    .argument('[aim]', 'an AIM or a composite')
    .option('-f, --follow', 'go on until the run ends, or Ctrl-C')
    .option('-n, --tail <lines>', 'begin with so many of the last lines', wholeNumber(0))
    .addOption(
      new Option('--level <level>', 'the least to show').choices(Object.keys(LOG_LEVELS)).default('trace'),
    )
    .option('--json', 'print the records as one JSON document')
    .action(execute);
}
