import { Command, Option } from 'commander';
import { RunError, withInterrupts } from '../../aif/sdk/tools.js';
import type { TwinOptions } from './open-twin.js';

// What `aif predict` and `aif evaluate` share.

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
    .addOption(
      new Option('--backend <name>', 'what runs the model')
        .choices(['auto', 'tfjs-node', 'wasm'])
        .default('auto'),
    );
}

/** Does `work` with warnings on standard error. Ctrl-C ends it in order, so that its scratch files are deleted. */
export function inForeground<T>(
  work: (hooks: Pick<TwinOptions, 'signal' | 'onWarning'>) => Promise<T>,
): Promise<T> {
  const interruption = new AbortController();
  const onWarning = (message: string): void => void process.stderr.write(`warning: ${message}\n`);
  return withInterrupts(
    () => interruption.abort(new RunError('Stopped before the end.')),
    () => work({ signal: interruption.signal, onWarning }),
  );
}
