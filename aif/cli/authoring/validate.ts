import { existsSync } from 'node:fs';
import { Command } from 'commander';
import { workflowFile } from '../../metadata/descriptors/locate.js';
import { formatFinding, formatWarning } from '../../metadata/findings.js';
import { type LoadOptions, validateWorkflow } from '../../metadata/load-workflow.js';
import { setOption, swapOption } from '../options.js';
import { pluralize, printJson } from '../printing.js';

function execute(paths: string[], { json, ...options }: LoadOptions & { json?: boolean }): void {
  const files = paths.map((file) => {
    const { errors, warnings } = validateWorkflow(file, options);
    return { file, valid: errors.length === 0, errors, warnings };
  });
  if (files.some(({ valid }) => !valid)) process.exitCode = 1;
  if (paths.some((path) => !existsSync(workflowFile(path)))) process.exitCode = 2;
  if (json) return printJson({ files });
  for (const { file, valid, errors, warnings } of files) {
    const lines = [
      ...errors.map(formatFinding),
      ...warnings.map(formatWarning),
      `${file}: ${valid ? 'valid' : pluralize(errors.length, 'error')}` +
        (warnings.length > 0 ? `, with ${pluralize(warnings.length, 'warning')}` : ''),
    ];
    process.stdout.write(`${lines.join('\n')}\n`);
  }
}

export function validateCommand(): Command {
  return new Command('validate')
    .summary('check descriptors and their sub-AIMs, and list every error')
    .description(
      'check descriptors and their sub-AIMs, and list every error and warning. It exits with 1 if a file is invalid, and with 2 if one does not exist',
    )
    .argument('<file...>', 'descriptor files, or the names of built-in workflows')
    .addOption(setOption())
    .addOption(swapOption())
    .option('--json', 'print the findings as one JSON document')
    .action(execute);
}
