import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { marked } from 'marked';
import { packagePath } from '../../aif/platform/paths.js';

const pathsIn = (folder) => readdirSync(packagePath(folder)).map((name) => `${folder}/${name}`);

export const MANUAL = pathsIn('docs').filter((path) => path.endsWith('.md'));

/** Every Markdown file that users read, by its path in the project. */
export const PAGES = [
  'README.md',
  'CHANGELOG.md',
  ...MANUAL,
  ...['clients', 'examples', 'templates']
    .flatMap(pathsIn)
    .map((folder) => `${folder}/README.md`)
    .filter((path) => existsSync(packagePath(path))),
];

export const textOf = (page) => readFileSync(packagePath(page), 'utf8');

/** A page's Markdown tokens of these types, in order, at any depth. */
export function tokensOf(page, ...types) {
  const found = [];
  marked.walkTokens(marked.lexer(textOf(page)), (token) => {
    if (types.includes(token.type)) found.push(token);
  });
  return found;
}

/** A page's fenced blocks. `title` is the name of the file that a block holds, if it has one. */
export function blocksOf(page) {
  return tokensOf(page, 'code').map(({ lang = '', text }) => ({
    language: lang.split(' ')[0],
    title: /title="(.+?)"/.exec(lang)?.[1],
    text,
  }));
}

/** The commands of a `console` block, each with the lines that it is shown to print. */
export function stepsOf(text) {
  return text
    .replaceAll('\\\n', '')
    .split(/^\$ /m)
    .slice(1)
    .map((step) => {
      const [command, ...lines] = step.split('\n');
      return { command, shown: lines.join('\n') };
    });
}

const NUMBER = /-?\d[\d,]*(?:\.\d+)?(?:e[-+]?\d+)?/;

function tidyLines(text) {
  const lines = text.split('\n').map((line) => line.trim().replace(/\s+/g, ' '));
  return lines.filter((line) => line !== '');
}

function linePattern(line) {
  if (line === '...') return '(?:.*\\n)*?';
  const escape = (text) => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
  const literal = (text) => text.split(NUMBER).map(escape).join(NUMBER.source);
  return `${line.split('...').map(literal).join('.*')}\\n`;
}

/** Whether a command printed what the manual shows, where any number matches any other, and `...` any text. */
export function isAsShown(printed, shown) {
  const pattern = new RegExp(`^${tidyLines(shown).map(linePattern).join('')}$`);
  const lines = tidyLines(printed).map((line) => `${line}\n`);
  return pattern.test(lines.join(''));
}
