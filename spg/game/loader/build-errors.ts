// Turns esbuild's errors into messages that name the user's file, the line and the remedy.
import type { BuildOptions, Message } from 'esbuild';
import { InputError, suggest } from '../../../aif/sdk/index.js';
import { GAME_API_NAMES, type GameSources, NO_DYNAMIC_IMPORT, NO_REQUIRE } from './game-sources.js';
import { MODULE_ENDING } from './resolve.js';

/** These options make esbuild report the syntax that a game cannot use. */
export const UNSUPPORTED_SYNTAX = {
  supported: { 'top-level-await': false, 'import-meta': false },
  logOverride: { 'empty-import-meta': 'error', 'unsupported-dynamic-import': 'error' },
} satisfies BuildOptions;

/** Most of esbuild's errors have no id, so they are recognised by their text. */
const UNSUPPORTED_SYNTAX_MESSAGES: [RegExp, string][] = [
  [/^Top-level await/, 'a game cannot use "await" outside a function. Import data from a JSON file.'],
  [
    /^"import\.meta"/,
    'a game cannot use import.meta, since a worker has no disk. Import data from a JSON file.',
  ],
  [/^This "import" expression|^Could not resolve import\(/, NO_DYNAMIC_IMPORT],
  [/^Could not resolve require\(/, NO_REQUIRE],
  [/ was loaded with the "js" loader/, 'a game cannot use "assert" in an import. Write "with" in its place.'],
];
const MISSING_EXPORT = /^No matching export in "(.*)" for import "(.*)"$/s;

function describeMissingExport(
  { location }: Message,
  sources: GameSources,
  importedId: string,
  name: string,
): string {
  const specifier = sources.specifierOf(location!.file, importedId);
  const problem = `"${specifier}" gives a game no "${name}".`;
  const importedFile = sources.nameOf(importedId);
  const isGameApi = importedFile === undefined;
  if (isGameApi) return `${problem} ${suggest(name, GAME_API_NAMES)}`;
  if (!MODULE_ENDING.test(importedFile)) return `${problem} Import a JSON file whole, as its default export.`;
  const { suggestion } = location!;
  return `${problem} ${suggestion ? `Did you mean "${suggestion}"?` : 'Export it there.'}`;
}

function describeProblem(error: Message, sources: GameSources): string {
  const { text, pluginName } = error;
  if (pluginName) return text;
  const missingExport = MISSING_EXPORT.exec(text);
  if (missingExport) return describeMissingExport(error, sources, missingExport[1]!, missingExport[2]!);
  const [, unsupported] = UNSUPPORTED_SYNTAX_MESSAGES.find(([pattern]) => pattern.test(text)) ?? [];
  return unsupported ?? `syntax error: ${text}.`;
}

/** The error to throw for a build that failed. */
export function explainBuildError(error: Message, sources: GameSources): unknown {
  // `detail` is what `GameSources` threw while it read a file.
  if (error.detail !== undefined) return error.detail;
  const file = error.location && sources.nameOf(error.location.file);
  if (file)
    return new InputError(`${file}: line ${error.location!.line}: ${describeProblem(error, sources)}`);
  // The only import outside the game's own files is that of the entry's default export.
  const problem = MISSING_EXPORT.test(error.text)
    ? 'has no default export. End it with "export default { layout, controls, create }".'
    : `cannot be bundled: ${error.text}.`;
  return new InputError(`${sources.entryName}: ${problem}`);
}
