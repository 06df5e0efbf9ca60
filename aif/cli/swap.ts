import { Command } from 'commander';
import { printJson } from './printing.js';
import { readReplacement, type ReplacementFlags, withReplacement } from './replacement.js';

async function execute(
  first: string | undefined,
  second: string | undefined,
  flags: ReplacementFlags,
): Promise<void> {
  const { run, replacement } = await readReplacement(first, second, flags);
  const result = await run.swap(replacement);
  if (flags.json) return printJson({ status: 'swapped', ...result });
  for (const { name, implementation, keptState } of result.aims)
    process.stdout.write(
      `${name} now runs ${implementation}${keptState ? ', from the state of the old one' : ''}.\n`,
    );
  process.stdout.write(`Messages waited for ${Math.ceil(result.heldMs)} ms.\n`);
}

export function swapCommand(): Command {
  return withReplacement(new Command('swap'))
    .description("replace a running AIM's implementation or model, between two messages")
    .action(execute);
}
