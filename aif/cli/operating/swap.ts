import { Command } from 'commander';
import { describeSettings } from '../../control/swap/replacements.js';
import { withInterrupts } from '../interrupts.js';
import { printJson } from '../printing.js';
import { addReplacementOptions, readReplacement, type ReplacementFlags } from './replacement.js';

async function execute(
  first: string | undefined,
  second: string | undefined,
  flags: ReplacementFlags,
): Promise<void> {
  const { run, replacement } = await readReplacement(first, second, flags);
  const stop = new AbortController();
  const result = await withInterrupts(
    () => stop.abort(),
    () => run.swap(replacement, stop.signal),
  );
  if (flags.json) return printJson({ status: 'swapped', ...result });
  for (const { name, implementation, keptState } of result.aims)
    process.stdout.write(
      `${name} now runs ${implementation}${keptState ? ', from the state of the old one' : ''}.\n`,
    );
  for (const line of describeSettings(replacement)) process.stdout.write(`${line}\n`);
  process.stdout.write(`Messages waited for ${Math.ceil(result.heldMs)} ms.\n`);
}

export function swapCommand(): Command {
  return addReplacementOptions(new Command('swap'))
    .summary("replace a running AIM's implementation or model, between two messages")
    .description(
      "replace a running AIM's implementation, model or parameters between two messages, with no message lost. If the replacement fails to start, the old one keeps running",
    )
    .action(execute);
}
