// The arguments and options that `aif predict`, `aif evaluate` and `aif audit` share.
import { Command, Option } from 'commander';
import { setOption, swapOption } from '../../aif/sdk/tools.js';

/** Splits at commas. An option that is given again adds to its list. */
export function commaList(text: string, earlier: string[] = []): string[] {
  return [...earlier, ...text.split(',').map((item) => item.trim())];
}

export function twinCommand(name: string, description: string, defaultAheads: string): Command {
  const aheads =
    'gap lengths, in ticks or as times, as in 6,12 or 200ms: up to 64, each from 1 to 1,000,000 ticks. ' +
    `A time is rounded to ticks, and a gap beyond the model's longest is extrapolated (default: ${defaultAheads})`;
  return new Command(name)
    .description(description)
    .argument('<recording>', 'a folder with recording.json and its CSV, JSON Lines or Parquet files')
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
    'replace GSE-AI, PE-AI, BE-AI or RE-AI by an ONNX file, a folder, a file of code, an installed AIM or a package (repeatable)';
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
