import { Command } from 'commander';
import { uninstallAim } from '../../store/catalogue.js';
import { printJson } from '../printing.js';

async function execute(name: string, { json }: { json?: boolean }): Promise<void> {
  const removed = await uninstallAim(name);
  if (json) printJson({ removed });
  else process.stdout.write(`Removed ${removed.join(', ')}\n`);
}

export function uninstallCommand(): Command {
  return new Command('uninstall')
    .description('remove an AIM from the local store')
    .argument(
      '<name>',
      'NAME for all its versions, or NAME@HASH for one, where any start of the hash will do; the current version cannot be removed while others exist',
    )
    .option('--json', 'print the result as one JSON document')
    .action(execute);
}
