import { Command } from 'commander';
import type { Echo } from '../../control/operations.js';
import { InputError } from '../../platform/errors.js';
import { printable } from '../escape.js';
import { wholeNumberFrom } from '../options.js';
import { present, type Presenters, printJson, printLine, toJson } from '../printing.js';
import { attach, RUN_HELP, stopSession, waitForSession } from './target.js';

interface Flags {
  count?: number;
  input?: boolean;
  jsonl?: boolean;
  json?: boolean;
}

async function execute(words: string[], flags: Flags, presenters: Presenters): Promise<void> {
  const portName = words.at(-1);
  if (portName === undefined)
    throw new InputError('say which port, as AIM.PORT. "aif top --ports" lists them.');
  const run = await attach(words.at(-2));
  const { count = Infinity } = flags;
  const messages: object[] = [];
  let seen = 0;
  let skipped = 0;
  // The first message can arrive before the session has been confirmed, and the notice must still precede it.
  let isAnnounced = false;
  const announce = (): void => {
    if (!isAnnounced) process.stderr.write(`Listening to ${printable(portName)} of ${run.record.name}.\n`);
    isAnnounced = true;
  };
  const show = async (echo: Echo): Promise<void> => {
    announce();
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
    const indent = process.stdout.isTTY ? 2 : undefined;
    if (flags.json) messages.push(record);
    else if (flags.jsonl) await printLine(toJson(record));
    else await printLine(`${printable(label)} ${toJson(message, indent)}`);
    seen++;
    if (seen >= count) stopSession(session);
  };
  const session = run.echo({ port: portName, isInput: flags.input }, show);
  const started = await session;
  announce();
  await waitForSession(started);
  if (flags.json) printJson({ messages, skipped });
}

export function echoCommand(presenters: Presenters): Command {
  return new Command('echo')
    .description("print a port's messages as they pass, without slowing the run")
    .usage('[options] [run] <port>')
    .argument('[run]', RUN_HELP)
    .argument('[port]', "AIM.PORT, or the name of one of the workflow's own ports")
    .option('-n, --count <messages>', 'end after this many messages', wholeNumberFrom(1))
    .option('--input', "select the AIM's input, if it has an input and an output of this name")
    .option('--jsonl', 'print each message as a line of JSON')
    .option('--json', 'print all messages at the end, as one JSON document')
    .action((_run, _port, flags: Flags, { args }: Command) => execute(args, flags, presenters));
}
