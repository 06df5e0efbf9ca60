// Builds clients/csharp, and runs it under .NET and under Mono, behind the commands of its Tests~ folder.
import { spawn, spawnSync } from 'node:child_process';
import { readdirSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import { packagePath } from '../../aif/platform/paths.js';
import { findDotnet } from '../../scripts/fetch-dotnet.js';
import { folderWith } from '../support/files.js';

export const PACKAGE = packagePath('clients/csharp');
export const RUNTIMES = ['.NET', 'Mono'];
export const { dotnet, mono } = findDotnet();

const home = folderWith();
/** No telemetry, no process that outlives its command, and no file outside the scratch folder. */
const ENV = {
  ...process.env,
  DOTNET_CLI_HOME: home,
  DOTNET_CLI_TELEMETRY_OPTOUT: '1',
  DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE: '1',
  DOTNET_CLI_USE_MSBUILD_SERVER: '0',
  DOTNET_EnableDiagnostics: '0',
  DOTNET_GENERATE_ASPNET_CERTIFICATE: 'false',
  DOTNET_NOLOGO: '1',
  MSBUILDDISABLENODEREUSE: '1',
  UseSharedCompilation: 'false',
};

/** Runs a command that must succeed, and returns its output. MSBuild reads `env` as properties. */
export function runDotnet(args, env = {}) {
  const { status, stdout, stderr } = spawnSync(dotnet, args, { encoding: 'utf8', env: { ...ENV, ...env } });
  if (status !== 0) throw new Error(`dotnet ${args[0]} failed:\n${stdout}${stderr}`);
  return stdout;
}

export const sourcesIn = (folder) =>
  readdirSync(join(PACKAGE, folder), { recursive: true })
    .filter((name) => name.endsWith('.cs'))
    .map((name) => join(PACKAGE, folder, name));

const sdk = join(dirname(realpathSync(dotnet)), 'sdk', runDotnet(['--version']).trim());

export function compile(output, sources, references) {
  const strict = [
    '-nologo',
    '-noconfig',
    '-nostdlib',
    '-langversion:9',
    '-warn:9999',
    '-warnaserror',
    '-optimize',
  ];
  const target = `-target:${output.endsWith('.exe') ? 'exe' : 'library'}`;
  const referred = references.map((path) => `-reference:${path}`);
  runDotnet([
    join(sdk, 'Roslyn/bincore/csc.dll'),
    ...strict,
    target,
    `-out:${output}`,
    ...referred,
    ...sources,
  ]);
}

let program;

/** One pair of assemblies serves both runtimes. Tests~/Offline.targets says why the reference is enough. */
function buildProgram() {
  const framework = { name: 'Microsoft.NETCore.App', version: '10.0.0' };
  const folder = folderWith({ 'Aif.Tests.runtimeconfig.json': { runtimeOptions: { framework } } });
  const [library, tests] = ['Aif.dll', 'Aif.Tests.exe'].map((name) => join(folder, name));
  const standard = join(sdk, 'ref/netstandard.dll');
  compile(library, sourcesIn('Runtime'), [standard]);
  compile(tests, sourcesIn('Tests~'), [standard, library]);
  return tests;
}

export const base64Of = (array) =>
  Buffer.from(array.buffer, array.byteOffset, array.byteLength).toString('base64');

/** A cell that reaches the library with every bit. Mono's parser of numbers may get the last one wrong. */
export const exact = (number) => ({ bits: base64Of(Float64Array.of(number)) });

const children = [];
afterEach(() => children.splice(0).forEach((child) => child.kill('SIGKILL')));

/**
 * Starts the program, in a culture that writes 1,5 for 1.5. The result sends it a command, and resolves to the answer or
 * rejects with the exception.
 */
export function startCsharp(runtime, culture = 'de-DE') {
  program ??= buildProgram();
  const child = spawn(runtime === 'Mono' ? mono : dotnet, [program, culture], {
    env: ENV,
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  children.push(child);
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  return async (command, fields = {}) => {
    child.stdin.write(`${JSON.stringify({ do: command, ...fields })}\n`);
    const { value, done } = await lines.next();
    if (done) throw new Error(`${runtime} ended during ${command}`);
    const { result, error } = JSON.parse(value);
    if (error) throw new Error(error);
    return result;
  };
}
