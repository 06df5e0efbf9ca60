import { Option } from 'commander';
import { withoutPassword } from '../../communication/bus/bus-address.js';
import { InputError } from '../../platform/errors.js';
import { collectValue } from '../options.js';

/** This throws an `InputError`, since Commander's own error would quote the value, which may be a secret. */
function collectVariableName(name: string, earlier?: string[]): string[] {
  if (!name.includes('=')) return collectValue(name, earlier);
  throw new InputError(
    `--env: give only the name, ${name.split('=')[0]}, and set the variable in the environment.`,
  );
}

/** The options for connecting to an external broker, and for the environment that workers get. */
export function brokerAccessOptions(): Option[] {
  return [
    new Option(
      '--creds <file>',
      "a file with the broker's credentials: a NATS .creds file, an NKey seed, a token, or USER:PASSWORD (env: AIF_BUS_CREDS)",
    ),
    new Option(
      '--tls-ca <file>',
      "the PEM certificate of the authority that signed the broker's certificate (env: AIF_BUS_TLS_CA)",
    ),
    new Option(
      '--tls-cert <file>',
      'the PEM client certificate, if the broker asks for one (env: AIF_BUS_TLS_CERT)',
    ),
    new Option('--tls-key <file>', 'the PEM private key of the client certificate (env: AIF_BUS_TLS_KEY)'),
    new Option(
      '--env <name>',
      'pass this environment variable on to the workers, which otherwise get only a few common ones (repeatable)',
    ).argParser(collectVariableName),
  ];
}

export function warnOfPasswordIn(argv: string[], bus: string): void {
  if (withoutPassword(bus) !== bus && argv.some((argument) => argument.includes(bus)))
    process.stderr.write(
      'warning: anyone on this machine could read the password in --bus as this started. Put it in the file of --creds.\n',
    );
}
