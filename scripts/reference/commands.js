// The reference's commands, from the same definitions as `--help`.
import { Help } from 'commander';
import { code, escapeText, firstSentence, paragraphs, sentence, table } from './markdown.js';

const help = new Help();

function leavesOf(command, parents) {
  const path = [...parents, command.name()];
  if (command.commands.length === 0) return [{ command, name: path.join(' ') }];
  return command.commands.flatMap((child) => leavesOf(child, path));
}

/** The first sentence of an option's help, followed by its choices and default, which stand last in brackets. */
function summarize(text) {
  const [, description, brackets] = /^(.*?)((?: \((?:default|choices|env): [^]*\))?)$/s.exec(text);
  return firstSentence(description).replace(/\.$/, '') + brackets;
}

function rowsOf(command) {
  const args = help.visibleArguments(command).filter(({ description }) => description);
  const options = help.visibleOptions(command).filter(({ long }) => long !== '--help');
  return [
    ...args.map((argument) => [code(argument.name()), summarize(help.argumentDescription(argument))]),
    ...options.map((option) => [code(option.flags), summarize(help.optionDescription(option))]),
  ];
}

export async function describeCommands() {
  const { commands } = await import('../../dist/bin/commands.js');
  // Many commands share arguments and options. Each is explained under the first command that has it.
  const explained = new Set();
  const sections = commands
    .flatMap((command) => leavesOf(command, ['aif']))
    .map(({ command, name }) => {
      const rows = rowsOf(command);
      const repeated = rows.filter((row) => explained.has(row.join()));
      const own = rows.filter((row) => !repeated.includes(row));
      for (const row of own) explained.add(row.join());
      const usage = `${name} ${command.usage().replace('[options]', '')}`.replace(/\s+/g, ' ').trim();
      const shared = repeated.map(([term]) => term).filter((term) => term.startsWith('`-'));
      return paragraphs(
        `### ${name}`,
        `${code(usage)}: ${escapeText(sentence(firstSentence(command.description())))}`,
        table(['Argument or option', 'Meaning'], own),
        shared.length > 0 && `As above: ${shared.join(', ')}.`,
      );
    });
  return paragraphs(sections);
}
