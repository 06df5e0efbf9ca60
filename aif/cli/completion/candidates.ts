import { readdirSync } from 'node:fs';
import { basename } from 'node:path';
import type { Argument, Command, Option } from 'commander';
import type { RunStats } from '../../control/operations.js';
import { Controller } from '../../controller.js';
import { loadWorkflow } from '../../metadata/load-workflow.js';
import { packagePath } from '../../platform/paths.js';

/** How far a command line has got. */
interface Place {
  command: Command;
  operands: string[];
  /** The option whose value comes next. */
  option?: Option;
}

function walk(program: Command, words: string[]): Place {
  const place: Place = { command: program, operands: [] };
  for (const word of words) {
    const { command, option } = place;
    const inner = command.commands.find((each) => each.name() === word);
    place.option = option
      ? undefined
      : command.options.find(({ long, short, required }) => required && [long, short].includes(word));
    if (option || word.startsWith('-')) continue;
    if (inner) place.command = inner;
    else place.operands.push(word);
  }
  return place;
}

function namesOfAims(aims: { name: string }[]): string[] {
  return aims.flatMap(({ name }) => name.split('/').map((_, at, parts) => parts.slice(0, at + 1).join('/')));
}

function partsOfRun(argument: string, { aims, inputs, outputs }: RunStats): string[] {
  if (argument === 'aim') return namesOfAims(aims);
  if (argument !== 'port') return aims.map(({ name }) => `${name}=`);
  const inner = aims.flatMap(({ name, readings }) =>
    [...(readings?.outputs ?? []), ...(readings?.inputs ?? [])].map((port) => `${name}.${port.name}`),
  );
  return [...[...inputs, ...outputs].map(({ name }) => name), ...inner];
}

/** For the commands whose arguments are `[run]` and then something within that run. */
async function ofRuns([, second]: readonly Argument[], operands: string[]): Promise<string[]> {
  const controller = new Controller();
  const live = (await controller.list()).filter(({ isLive }) => isLive).map(({ name }) => name);
  const names = operands.length === 0 ? live : [];
  if (!second || operands.length > 1 || (operands.length === 0 && live.length !== 1)) return names;
  return [...names, ...partsOfRun(second.name(), await (await controller.attach(operands[0])).stats())];
}

function ofOption({ long, argChoices }: Option, { command, operands: [workflow] }: Place): string[] {
  if (argChoices) return argChoices;
  if (long === '--bus') return ['auto', 'nats', 'inline'];
  if (workflow === undefined || command.registeredArguments[0]?.name() !== 'workflow') return [];
  const { graph } = loadWorkflow(workflow);
  const names =
    long === '--set'
      ? Object.keys(graph.params)
      : ['--swap', '--place'].includes(long!)
        ? namesOfAims(graph.aims)
        : [];
  return names.map((name) => `${name}=`);
}

async function candidatesAt(place: Place, word: string): Promise<string[]> {
  const { command, operands, option } = place;
  if (option) return ofOption(option, place);
  if (word.startsWith('-'))
    return [...command.options.flatMap(({ long, hidden }) => (long && !hidden ? [long] : [])), '--help'];
  if (command.commands.length > 0) return command.commands.map((each) => each.name());
  const all = command.registeredArguments;
  if (all[0]?.name() === 'run') return ofRuns(all, operands);
  const argument = all[operands.length];
  if (argument?.name() !== 'workflow' || word === '') return argument?.argChoices ?? [];
  return readdirSync(packagePath('workflows')).map((file) => basename(file, '.json'));
}

/** What the last of these words could become. Nothing means that files should be offered. */
export async function completions(program: Command, words: string[]): Promise<string[]> {
  const word = words.at(-1) ?? '';
  // A workflow that does not load, or a run that has just ended, has nothing to offer.
  const candidates = await candidatesAt(walk(program, words.slice(0, -1)), word).catch(() => []);
  return [...new Set(candidates)].filter(
    (each) => each.startsWith(word) && !/\p{Cc}/u.test(each) && !(each === word && each.endsWith('=')),
  );
}
