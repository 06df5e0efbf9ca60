import { Command, Option } from 'commander';
import { setOption, swapOption } from '../../aif/sdk/tools.js';

// What the commands that run a model share.

/** Splits at commas. An option that is given again adds to its list. */
export function commaList(text: string, earlier: string[] = []): string[] {
  return [...earlier, ...text.split(',').map((item) => item.trim())];
}

export function twinCommand(name: string, description: string, defaultAheads: string): Command {
  const aheads = `gap lengths, in ticks or as times, as in 6,12 or 200ms (default: ${defaultAheads})`;
  return new Command(name)
    .description(description)
    .argument('<recording>', 'a folder with recording.json and CSV files')
    .requiredOption('--model <dir>', 'a model folder, from "aif train"')
    .option('--ahead <gaps>', aheads, commaList)
    .addOption(backendOption())
    .addOption(aiSwapOption())
    .addOption(aiSetOption());
}

export function backendOption(): Option {
  return new Option('--backend <name>', 'what runs the model')
    .choices(['auto', 'tfjs-node', 'wasm'])
    .default('auto');
}

export function aiSwapOption(): Option {
  const help =
    'replace GSE-AI, PE-AI, BE-AI or RE-AI by a folder, a file, an installed AIM or a package (repeatable)';
  return Object.assign(swapOption(), { description: help });
}

export function aiSetOption(): Option {
  return Object.assign(setOption(), {
    description: "set a swapped AIM's parameter, as PE-AI.NAME (repeatable)",
  });
}

export function onWarning(message: string): void {
  process.stderr.write(`warning: ${message}\n`);
}
