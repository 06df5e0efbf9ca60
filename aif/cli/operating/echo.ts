import { Command } from 'commander';
import type { Echo } from '../../control/operations.js';
import { InputError } from '../../platform/errors.js';
import { present, type Presenters, printJson, printLine, toJson } from '../printing.js';
import { printable } from '../table.js';
import { attach, follow, RUN_HELP, wholeNumber } from './target.js';

interface Flags {
  count?: number;
  input?: boolean;
  jsonl?: boolean;
  json?: boolean;
}

async function execute(words: string[], flags: Flags, presenters: Presenters): Promise<void> {
  const wanted = words.at(-1);
  if (wanted === undefined)
    throw new InputError('say which port, as AIM.PORT. "aif top --ports" lists them.');
  const run = await attach(words.at(-2));
  const { count = Infinity } = flags;
  const messages: object[] = [];
  let [seen, skipped] = [0, 0];
  const show = async (echo: Echo): Promise<void> => {
    if (seen >= count) return;
    if (echo.kind === 'skipped') {
      skipped += echo.count;
      return void process.stderr.write(
        `(${echo.count} messages came too fast to show. The run lost none.)\n`,
      );
    }
    const { aim, port, info } = echo;
    const message = present(presenters, echo, echo.message);
    const record = { aim, port, ...info, message };
    const label = `${(info.timeMs / 1000).toFixed(3)}s ${aim}.${port}${info.key && `/${info.key}`} #${info.sequence}`;
    if (flags.json) messages.push(record);
    else
      await printLine(
        flags.jsonl
          ? toJson(record)
          : `${printable(label)} ${toJson(message, process.stdout.isTTY ? 2 : undefined)}`,
      );
    if (++seen >= count) void session.then((each) => each.stop()).catch(() => undefined);
  };
  const session = run.echo({ port: wanted, isInput: flags.input }, show);
  const started = await session;
  process.stderr.write(`Listening to ${printable(wanted)} of ${run.record.name}.\n`);
  await follow(started);
  if (flags.json) printJson({ messages, skipped });
}

export function echoCommand(presenters: Presenters): Command {
  return new Command('echo')
    .description("print a port's messages as they pass, without holding the run up")
    .usage('[options] [run] <port>')
    .argument('[run]', RUN_HELP)
    .argument('[port]', "AIM.PORT, or one of the workflow's own ports")
    .option('-n, --count <messages>', 'end after so many', wholeNumber(1))
    .option('--input', 'take the input, where an input and an output share the name')
    .option('--jsonl', 'print each as a line of JSON')
    .option('--json', 'print all at the end, as one JSON document')
    .action((_run, _port, flags: Flags, { args }: Command) => execute(args, flags, presenters));
}
