import { existsSync } from 'node:fs';
import { Command, InvalidArgumentError } from 'commander';
import { Locator } from '../../metadata/descriptors/locate.js';
import { displayPath } from '../../metadata/findings.js';
import { InputError } from '../../platform/errors.js';
import { listInstalled } from '../../store/catalogue.js';
import { shortHash } from '../../store/layout.js';
import { installAim, type InstallOptions } from '../../tools/install/install.js';
import { printJson } from '../printing.js';

interface Flags extends InstallOptions {
  list?: boolean;
  json?: boolean;
}

function sha256(text: string): string {
  const hash = text.replace(/^sha256[:-]/i, '');
  if (/^[0-9a-f]{64}$/i.test(hash)) return hash;
  throw new InvalidArgumentError('Give the 64 hexadecimal digits that "aif install" printed.');
}

function list({ json }: Flags): void {
  const installed = listInstalled();
  if (json) return printJson({ installed });
  const lines = installed.map(
    ({ name, hash, source, isCurrent }) =>
      `${name}@${shortHash(hash)}  ${isCurrent ? 'current' : 'earlier'}  from ${source}`,
  );
  process.stdout.write(`${lines.join('\n') || 'No AIM is installed.'}\n`);
}

async function execute(source: string | undefined, flags: Flags): Promise<void> {
  if ((source === undefined) !== (flags.list ?? false))
    throw new InputError('Give either a source to install, or --list.');
  if (source === undefined) return list(flags);
  const installed = await installAim(source, flags);
  if (flags.json) return printJson(installed);
  const { name, hash, path } = installed;
  // A file or a folder of that name comes before the store.
  const reference = existsSync(name) ? `${name}@${shortHash(hash)}` : name;
  const lines = [
    `Installed ${name}@${shortHash(hash)}`,
    `  hash  ${hash}`,
    `  path  ${displayPath(path)}`,
    new Locator('.').builtIn(name) === undefined
      ? `Use it with --swap AIM=${reference}`
      : `It takes the place of the built-in ${name} in every run. To undo that: aif uninstall ${name}`,
  ];
  process.stdout.write(`${lines.join('\n')}\n`);
}

export function installCommand(): Command {
  return new Command('install')
    .description('put an implementation in the local store, pinned by hash')
    .argument('[source]', 'a folder, a tarball, an npm package, or one module or executable')
    .option('--name <name>', "what to install it as (default: the AIM's own name)")
    .option('--hash <sha256>', 'refuse it unless it has this hash', sha256)
    .option('--list', 'list what is installed')
    .option('--json', 'print the result as one JSON document')
    .action(execute);
}
