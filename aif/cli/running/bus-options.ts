import { Option } from 'commander';
import { withoutPassword } from '../../communication/bus/bus-address.js';
import { InputError } from '../../platform/errors.js';
import { repeatable } from '../options.js';

/** Commander's own kind of error would quote the value, which may be a secret. */
function variableName(name: string, earlier?: string[]): string[] {
  if (!name.includes('=')) return repeatable(name, earlier);
  throw new InputError(
    `--env: give only the name, ${name.split('=')[0]}, and set the variable in the environment.`,
  );
}

/** How a command gets into an outside broker, and what its workers get of its environment. */
export function accessOptions(): Option[] {
  return [
    new Option('--creds <file>', "the broker's credentials: a .creds file, a seed, a token or USER:PASSWORD"),
    new Option('--tls-ca <file>', "the authority that signed the broker's certificate"),
    new Option('--tls-cert <file>', 'our own certificate, if the broker asks for one'),
    new Option('--tls-key <file>', "that certificate's key"),
    new Option('--env <name>', 'pass this environment variable on to the workers (repeatable)').argParser(
      variableName,
    ),
  ];
}

export function warnOfPasswordIn(argv: string[], bus: string): void {
  if (withoutPassword(bus) !== bus && argv.some((argument) => argument.includes(bus)))
    process.stderr.write(
      'warning: anyone on this machine could read the password in --bus as this started. Put it in the file of --creds.\n',
    );
}
