import { Command } from 'commander';
import { printJson } from '../../aif/sdk/tools.js';
import type { ExportOptions } from '../twin/export/export-twin.js';
import { formatAmount } from '../wording.js';

type Flags = Omit<ExportOptions, 'model'> & { json?: boolean };

export function exportCommand(): Command {
  return new Command('export')
    .description('write the twin as one ONNX file, which runs inside a game engine')
    .argument('<model>', 'a model folder, from "aif train"')
    .requiredOption('--out <file>', 'the .onnx file to write')
    .option('--small', 'predict only the position and the radius, from a file of under 2 MB')
    .option('--json', 'print the result as one JSON document')
    .action(async (model: string, { json, ...options }: Flags) => {
      const { exportTwin } = await import('../twin/export/export-twin.js');
      const result = await exportTwin({ model, ...options });
      if (json) return printJson(result);
      const { file, bytes, metadata } = result;
      process.stdout.write(`Wrote version ${metadata.model} to ${file} (${formatAmount(bytes / 1e6)} MB).\n`);
    });
}
