import type { Command } from 'commander';
import type { RemoteRun } from '../../control/management/remote-run.js';
import type { Replacement } from '../../control/operations.js';
import { InputError } from '../../platform/errors.js';
import { collectAssignment } from '../options.js';
import { attach, RUN_HELP, splitTarget } from './target.js';

export interface ReplacementFlags {
  model?: string;
  set?: Record<string, string>;
  fresh?: boolean;
  json?: boolean;
}

/** The arguments that `aif swap` and `aif shadow` share. */
export function addReplacementOptions(command: Command): Command {
  return command
    .argument('[run]', RUN_HELP)
    .argument(
      '[aim=implementation]',
      'the AIM and its new implementation, as for "aif run --swap"; with --model or --set it may be just an AIM or a composite, or be left out for all AIMs',
    )
    .option('--model <folder>', 'short for --set model=FOLDER')
    .option(
      '--set <name=value>',
      'set a parameter in each selected AIM that has it (repeatable)',
      collectAssignment,
    )
    .option('--fresh', "start the new instance with no state, and not from the running one's snapshot")
    .option('--json', 'print the outcome as one JSON document');
}

export async function readReplacement(
  first: string | undefined,
  second: string | undefined,
  { model, set, fresh }: ReplacementFlags,
): Promise<{ run: RemoteRun; replacement: Replacement }> {
  if (second !== undefined && first?.includes('='))
    throw new InputError('give one AIM=IMPLEMENTATION at a time.');
  const target = first?.includes('=') ? { aim: first } : await splitTarget(first, second);
  const [, aim = target.aim, implementation] = /^([^=]+)=(.+)$/s.exec(target.aim ?? '') ?? [];
  const values = { ...set, ...(model !== undefined && { model }) };
  if (implementation === undefined && Object.keys(values).length === 0)
    throw new InputError('say what is to change: AIM=IMPLEMENTATION, --model FOLDER or --set NAME=VALUE.');
  return { run: await attach(target.run), replacement: { aim, implementation, set: values, isFresh: fresh } };
}
