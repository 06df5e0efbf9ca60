import { Command } from 'commander';
import { InputError } from '../../platform/errors.js';
import { feedLines } from '../running/feed-input.js';
import { attach, RUN_HELP } from './target.js';

async function execute(name: string | undefined, { end }: { end?: boolean }): Promise<void> {
  const run = await attach(name);
  const { inputs } = await run.stats();
  if (inputs.length === 0) throw new InputError(`${run.record.name} has no input to send to.`);
  if (process.stdin.isTTY) process.stderr.write('Type one message a line, and Ctrl-D when you are done.\n');
  await feedLines(run, inputs, process.stdin);
  if (end) await run.endInput();
}

export function sendCommand(): Command {
  return new Command('send')
    .description('send each line of standard input to a running workflow, as "aif run" does')
    .argument('[run]', RUN_HELP)
    .option('--end', "afterwards end the workflow's input, so that the run completes")
    .action(execute);
}
