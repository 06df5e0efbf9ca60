// Every command that a page shows must exist, with its options. examples.slow.ts runs those that can be run.
import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parse } from 'shell-quote';
import { packagePath } from '../../aif/platform/paths.js';
import { commands } from '../../bin/commands.js';
import { blocksOf, isAsShown, PAGES, stepsOf, textOf, tokensOf } from './support.js';

const GLOBAL_OPTIONS = ['--help', '--version', '--stack'];

/** The project's npm scripts, and those of the example or template that the page is in. */
function scriptsFor(page) {
  const own = ['package.json', '_package.json'].map((name) => join(dirname(page), name));
  const files = ['package.json', ...own].filter((file) => existsSync(packagePath(file)));
  return files.flatMap((file) => Object.keys(JSON.parse(textOf(file)).scripts ?? {}));
}

/** The commands of a line of shell, each as its words. */
function splitCommands(line) {
  const found = [[]];
  for (const word of parse(line)) {
    if (typeof word === 'string') found.at(-1).push(word);
    else if (word.op === 'glob') found.at(-1).push(word.pattern);
    else found.push([]);
  }
  return found;
}

function unknownInAifCommand(words, choices = commands) {
  const [name, ...rest] = words;
  if (name === undefined || GLOBAL_OPTIONS.includes(name)) return [];
  const command = choices.find((choice) => choice.name() === name);
  if (!command) return [name];
  if (command.commands.length > 0) return unknownInAifCommand(rest, command.commands);
  const known = [...GLOBAL_OPTIONS, ...command.options.flatMap(({ long, short }) => [long, short])];
  const options = rest.filter((word) => /^--?[a-z]/.test(word)).map((word) => word.split('=')[0]);
  return options.filter((option) => !known.includes(option));
}

/** The `aif` commands, their options and the npm scripts that a line names, and that do not exist. */
function unknownIn(line, scripts) {
  return splitCommands(line).flatMap((all) => {
    const [program, ...words] = all.filter((word) => !/^(npx|--silent|[A-Z_]+=.*)$/.test(word));
    if (program === 'aif') return unknownInAifCommand(words);
    const script = program === 'npm' && words[0] === 'run' ? words[1] : undefined;
    return script === undefined || scripts.includes(script) || script.endsWith(':NAME') ? [] : [script];
  });
}

function commandLinesOf(page) {
  const inBlocks = blocksOf(page).flatMap(({ language, text }) => {
    if (language === 'console') return stepsOf(text).map(({ command }) => command);
    return language === 'sh' ? text.replaceAll('\\\n', '').split('\n') : [];
  });
  const inText = tokensOf(page, 'codespan').map(({ text }) => text);
  return [...inBlocks, ...inText.filter((text) => /^(aif|npx aif|npm run) /.test(text))];
}

test('a wrong command, option or script is found', () => {
  const line = 'echo hi | npx aif run hello --json --jsno && aif trace inf x; npm run biuld # aif nothing';
  expect(unknownIn(line, ['build'])).toEqual(['--jsno', 'inf', 'biuld']);
});

// The changelog names options that have gone.
test.each(PAGES.filter((page) => page !== 'CHANGELOG.md'))('the commands in %s exist', (page) => {
  const lines = commandLinesOf(page).map((line) => ({ line, unknown: unknownIn(line, scriptsFor(page)) }));
  expect(lines.filter(({ unknown }) => unknown.length > 0)).toEqual([]);
});

test.each([
  ['took 12.5 s\n', 'took 3 s', true],
  ['a\nb\nc   d\n', 'a\n...\nc ...', true],
  ['took 12.5 ms\n', 'took 3 s', false],
  ['a\nwarning\n', 'a', false],
  ['a\n', '', false],
])('the output %j is shown as %j: %s', (printed, shown, expected) => {
  expect(isAsShown(printed, shown)).toBe(expected);
});
