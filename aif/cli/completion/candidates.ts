// Works out the candidates with which a shell completes the last word of a command line.
import { readdirSync } from 'node:fs';
import { basename } from 'node:path';
import type { Argument, Command, Option } from 'commander';
import { BUS_NAMES } from '../../control/broker/transport.js';
import type { RunStats } from '../../control/operations.js';
import { Controller } from '../../controller.js';
import { loadWorkflow } from '../../metadata/load-workflow.js';
import { packagePath } from '../../platform/paths.js';

/** What the words before the last have established. */
interface ParseState {
  command: Command;
  operands: string[];
  /** The option whose value comes next. */
  option?: Option;
}

function parseWords(program: Command, words: string[]): ParseState {
  const state: ParseState = { command: program, operands: [] };
  for (const word of words) {
    if (state.option) {
      // This word is the option's value.
      state.option = undefined;
    } else if (word.startsWith('-')) {
      state.option = state.command.options.find(
        ({ long, short, required }) => required && [long, short].includes(word),
      );
    } else {
      const subcommand = state.command.commands.find((command) => command.name() === word);
      if (subcommand) state.command = subcommand;
      else state.operands.push(word);
    }
  }
  return state;
}

/** Each AIM's name, after those of the composites that hold it: "Twin", then "Twin/PE-AI". */
function aimAndCompositeNames(aims: { name: string }[]): string[] {
  return aims.flatMap(({ name }) => {
    const parts = name.split('/');
    return parts.map((_, index) => parts.slice(0, index + 1).join('/'));
  });
}

/** The candidates for the argument that follows `[run]`: an AIM, a port, or the start of AIM=IMPLEMENTATION. */
function candidatesInRun(argument: string, { aims, inputs, outputs }: RunStats): string[] {
  if (argument === 'aim') return aimAndCompositeNames(aims);
  if (argument !== 'port') return aims.map(({ name }) => `${name}=`);
  const workflowPorts = [...inputs, ...outputs].map(({ name }) => name);
  const aimPorts = aims.flatMap(({ name, readings }) =>
    [...(readings?.outputs ?? []), ...(readings?.inputs ?? [])].map((port) => `${name}.${port.name}`),
  );
  return [...workflowPorts, ...aimPorts];
}

/** For the commands whose arguments are `[run]` and then something within that run. */
async function runCandidates([, second]: readonly Argument[], operands: string[]): Promise<string[]> {
  const controller = new Controller();
  const liveRuns = (await controller.list()).filter(({ isLive }) => isLive).map(({ name }) => name);
  const runNames = operands.length === 0 ? liveRuns : [];
  // The run's name may be left out if only one is live.
  const isRunKnown = operands.length === 1 || (operands.length === 0 && liveRuns.length === 1);
  if (!second || !isRunKnown) return runNames;
  const run = await controller.attach(operands[0]);
  return [...runNames, ...candidatesInRun(second.name(), await run.stats())];
}

function optionCandidates(
  { long, argChoices }: Option,
  { command, operands: [workflow] }: ParseState,
): string[] {
  if (argChoices) return argChoices;
  if (long === '--bus') return BUS_NAMES;
  if (workflow === undefined || command.registeredArguments[0]?.name() !== 'workflow') return [];
  const { graph } = loadWorkflow(workflow);
  const toAssignment = (name: string): string => `${name}=`;
  if (long === '--set') return Object.keys(graph.params).map(toAssignment);
  if (long === '--swap' || long === '--place') return aimAndCompositeNames(graph.aims).map(toAssignment);
  return [];
}

async function candidatesFor(state: ParseState, word: string): Promise<string[]> {
  const { command, operands, option } = state;
  if (option) return optionCandidates(option, state);
  if (word.startsWith('-'))
    return [...command.options.flatMap(({ long, hidden }) => (long && !hidden ? [long] : [])), '--help'];
  if (command.commands.length > 0) return command.commands.map((subcommand) => subcommand.name());
  const { registeredArguments } = command;
  if (registeredArguments[0]?.name() === 'run') return runCandidates(registeredArguments, operands);
  const argument = registeredArguments[operands.length];
  if (argument?.name() !== 'workflow' || word === '') return argument?.argChoices ?? [];
  return readdirSync(packagePath('workflows')).map((file) => basename(file, '.json'));
}

/** The completions of the last of these words. An empty list means that the shell should offer files. */
export async function completions(program: Command, words: string[]): Promise<string[]> {
  const word = words.at(-1) ?? '';
  // A workflow that does not load, or a run that has just ended, has nothing to offer.
  const candidates = await candidatesFor(parseWords(program, words.slice(0, -1)), word).catch(() => []);
  return [...new Set(candidates)].filter((candidate) => {
    // Once "NAME=" is typed in full, its value comes next, which is often a file.
    const isAwaitingValue = candidate === word && candidate.endsWith('=');
    return candidate.startsWith(word) && !/\p{Cc}/u.test(candidate) && !isAwaitingValue;
  });
}
