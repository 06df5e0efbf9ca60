import { existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { Command, Option } from 'commander';
import { aifHome, openResource, packagePath, printable, printJson } from '../../aif/sdk/tools.js';
import { describeController } from '../game/controllers/describe.js';
import { findController, formatControllers, onPlatform, withWords } from '../game/controllers/find.js';
import { type ImportResult, importSdl } from '../game/controllers/sdl/import.js';
import { type ControllerEntry, type ControllerTable, readControllers } from '../game/controllers/table.js';
import { counted, formatInteger } from '../wording.js';
import { shellWord } from './shell-word.js';

interface ReadFlags {
  folder?: string;
  builtIn?: boolean;
  platform?: string;
  json?: boolean;
}

interface OpenedTable {
  folder: string;
  /** The entries are sorted by id. */
  entries: ControllerEntry[];
  table: ControllerTable;
  fileOf: (entry: ControllerEntry) => string;
}

const MAX_WARNINGS_SHOWN = 20;

function homeFolder(): string {
  return join(aifHome(), 'controllers');
}

function holdsTable(folder: string): boolean {
  return (
    existsSync(folder) &&
    statSync(folder).isDirectory() &&
    readdirSync(folder).some((name) => /\.json$/i.test(name))
  );
}

async function openTable({ folder, builtIn, platform }: ReadFlags): Promise<OpenedTable> {
  folder ??= !builtIn && holdsTable(homeFolder()) ? homeFolder() : packagePath('controller-db');
  const resource = await openResource(folder);
  const { entries, table } = await readControllers(resource);
  entries.sort((a, b) => a.controller.controllerID - b.controller.controllerID);
  return {
    folder,
    entries: onPlatform(entries, platform),
    table,
    fileOf: ({ path }) => resource.describe(path),
  };
}

async function list(words: string[], flags: ReadFlags): Promise<void> {
  const { folder, entries, table } = await openTable(flags);
  const found = withWords(entries, words.join(' '));
  if (flags.json) {
    const controllers = found.map(({ controller: { controllerID, name, playsAs, inputs }, sdl }) => ({
      controllerID,
      name,
      playsAs,
      inputs: inputs.length,
      platform: sdl?.platform,
      guid: sdl?.guid,
    }));
    return printJson({ folder, controllers });
  }
  if (found.length > 0) process.stdout.write(formatControllers(found));
  const prefix = found.length < table.size ? `${formatInteger(found.length)} of ` : '';
  process.stderr.write(`${prefix}${counted(table.size, 'controller')} in ${printable(folder)}\n`);
}

async function show(words: string[], flags: ReadFlags): Promise<void> {
  const { folder, entries, table, fileOf } = await openTable(flags);
  const entry = findController(entries, words.join(' '), folder);
  if (flags.json) printJson({ ...entry.controller, $schema: undefined, file: fileOf(entry), sdl: entry.sdl });
  else process.stdout.write(describeController(entry, table, fileOf(entry)));
}

function describeImport({
  folder,
  mappings,
  added,
  updated,
  unchanged,
  skipped,
  controllers,
}: ImportResult): string {
  const bad = skipped > 0 ? ` Skipped ${counted(skipped, 'bad line')}.` : '';
  return [
    `Read ${counted(mappings, 'mapping')}: ${formatInteger(added)} added, ${formatInteger(updated)} updated, ${formatInteger(unchanged)} unchanged.${bad}`,
    `${folder} holds ${counted(controllers, 'controller')}.`,
    `Next: aif run spg-online --set controllers=${shellWord(folder)}`,
  ]
    .map((line) => `${printable(line)}\n`)
    .join('');
}

async function importFile(
  file: string,
  { folder = homeFolder(), skipBad, json }: { folder?: string; skipBad?: boolean; json?: boolean },
): Promise<void> {
  const result = await importSdl(file, folder, { skipBad });
  const more = result.warnings.length - MAX_WARNINGS_SHOWN;
  for (const message of result.warnings.slice(0, MAX_WARNINGS_SHOWN))
    process.stderr.write(`warning: ${message}\n`);
  if (more > 0) process.stderr.write(`... and ${more} more, which --json lists.\n`);
  if (json) printJson(result);
  else process.stdout.write(describeImport(result));
}

function withReadOptions(command: Command, jsonContents: string): Command {
  return command
    .option(
      '--folder <folder>',
      'the table to read (default: AIF_HOME/controllers after an import, else the built-in one)',
    )
    .addOption(new Option('--built-in', 'read the built-in table, even after an import').conflicts('folder'))
    .option('--platform <name>', "leave out other platforms' mappings, such as all but Linux")
    .option('--json', `print one JSON document, with ${jsonContents}`);
}

export function controllersCommand(): Command {
  const controllers = new Command('controllers')
    .description("look at the table of controllers, and add SDL's game controllers to it")
    .showHelpAfterError('(add --help for usage)')
    .exitOverride();
  withReadOptions(
    controllers.command('list'),
    'folder and controllers; each has controllerID, name, playsAs, inputs (a count), platform and guid',
  )
    .description('list the controllers')
    .argument('[words...]', 'only those with these words in their name')
    .action(list);
  withReadOptions(
    controllers.command('show'),
    'the controller and its file; an imported pad also has sdl: guid, name, platform, bindings, fields and text',
  )
    .description("show a controller's inputs")
    .argument(
      '<controller...>',
      'its id, its GUID, its name or words of its name; if several fit, they are listed and the exit status is 2',
    )
    .action(show);
  controllers
    .command('import')
    .description("make a controller of each mapping in SDL's table")
    .argument(
      '<file>',
      'a gamecontrollerdb.txt of at most 8,000,000 characters, in at most 50,000 lines of 4,096 characters',
    )
    .option(
      '--folder <folder>',
      'the table to add them to, which a match uses only with --set controllers=FOLDER (default: AIF_HOME/controllers)',
    )
    .option('--skip-bad', 'import the other lines if some are bad; without it, one bad line stops the import')
    .option(
      '--json',
      'print one JSON document, with folder, file, mappings, added, updated, unchanged, skipped, controllers and warnings',
    )
    .action(importFile);
  return controllers;
}
