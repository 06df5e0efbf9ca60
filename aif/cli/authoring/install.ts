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

function parseHash(text: string): string {
  const hash = text.replace(/^sha256[:-]/i, '');
  if (/^[0-9a-f]{64}$/i.test(hash)) return hash;
  throw new InvalidArgumentError('Give the 64 hexadecimal digits that "aif install" printed.');
}

function printInstalled({ json }: Flags): void {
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
  if (source === undefined) return printInstalled(flags);
  const installed = await installAim(source, flags);
  if (flags.json) return printJson(installed);
  const { name, hash, path } = installed;
  // `--swap` prefers a file or a folder of that name to the store, so the hash is needed to name the
  // installed one.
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
    .summary('put an implementation in the local store, pinned by hash')
    .description(
      "copy an AIM's implementation and its dependencies into the store under AIF_HOME, pinned by hash. A folder is copied without .git, .aif, .npmrc and __pycache__",
    )
    .argument(
      '[source]',
      "a folder, a tarball, an npm package, or one module or executable; write npm:NAME if a file has the package's name",
    )
    .option('--name <name>', "the name to install it under (default: the AIM's own name)")
    .option('--hash <sha256>', 'refuse the package unless it has this hash', parseHash)
    .option('--list', 'list the installed AIMs, and install nothing')
    .option('--json', 'print the result as one JSON document')
    .action(execute);
}
