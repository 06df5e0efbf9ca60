import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { fromConda } from './conda.js';
import { ROOT } from './shell.js';

const PREFIX = join(ROOT, '.tools/dotnet');

/**
 * The programs that test the C# package: `dotnet` with a .NET 10 SDK, and `mono`, from which Unity's runtime derives.
 * They are AIF_DOTNET and AIF_MONO, or our own. Undefined unless there are both.
 */
export function findDotnet() {
  const dotnet = process.env.AIF_DOTNET || [join(PREFIX, 'lib/dotnet/dotnet')].find(existsSync);
  const mono = process.env.AIF_MONO || [join(PREFIX, 'bin/mono')].find(existsSync);
  return dotnet && mono ? { dotnet, mono } : undefined;
}

export function fetchDotnet() {
  return fromConda('dotnet', 'mono', ['dotnet-sdk=10', 'mono=6.12']) !== undefined;
}
