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

interface Opened {
  folder: string;
  /** In the order of their ids. */
  rows: ControllerEntry[];
  table: ControllerTable;
  fileOf: (row: ControllerEntry) => string;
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

async function open({ folder, builtIn, platform }: ReadFlags): Promise<Opened> {
  folder ??= !builtIn && holdsTable(homeFolder()) ? homeFolder() : packagePath('controller-db');
  const resource = await openResource(folder);
  const { rows, table } = await readControllers(resource);
  rows.sort((a, b) => a.controller.controllerID - b.controller.controllerID);
  return { folder, rows: onPlatform(rows, platform), table, fileOf: ({ path }) => resource.describe(path) };
}

async function list(words: string[], flags: ReadFlags): Promise<void> {
  const { folder, rows, table } = await open(flags);
  const found = withWords(rows, words.join(' '));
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
  const share = found.length < table.size ? `${formatInteger(found.length)} of ` : '';
  process.stderr.write(`${share}${counted(table.size, 'controller')} in ${printable(folder)}\n`);
}

async function show(words: string[], flags: ReadFlags): Promise<void> {
  const { folder, rows, table, fileOf } = await open(flags);
  const row = findController(rows, words.join(' '), folder);
  if (flags.json) printJson({ ...row.controller, $schema: undefined, file: fileOf(row), sdl: row.sdl });
  else process.stdout.write(describeController(row, table, fileOf(row)));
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

function withReadOptions(command: Command): Command {
  return command
    .option(
      '--folder <folder>',
      'the table to read (default: AIF_HOME/controllers after an import, else the built-in one)',
    )
    .addOption(new Option('--built-in', 'read the built-in table, even after an import').conflicts('folder'))
    .option('--platform <name>', "leave out other platforms' mappings, such as all but Linux")
    .option('--json', 'print the result as one JSON document');
}

export function controllersCommand(): Command {
  const controllers = new Command('controllers')
    .description("look at the table of controllers, and add SDL's game controllers to it")
    .showHelpAfterError('(add --help for usage)')
    .exitOverride();
  withReadOptions(controllers.command('list'))
    .description('list the controllers')
    .argument('[words...]', 'only those with these words in their name')
    .action(list);
  withReadOptions(controllers.command('show'))
    .description("show a controller's inputs")
    .argument('<controller...>', 'its id, its name or its GUID')
    .action(show);
  controllers
    .command('import')
    .description("make a controller of each mapping in SDL's table")
    .argument('<file>', 'a gamecontrollerdb.txt')
    .option('--folder <folder>', 'the table to add them to (default: AIF_HOME/controllers)')
    .option('--skip-bad', 'import the other lines if some are bad')
    .option('--json', 'print the result as one JSON document')
    .action(importFile);
  return controllers;
}
