// Writes the folder of secrets that a deployment's manifests refer to.
import { chmod, mkdir, readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { parseCredentials } from '../../communication/bus/bus-address.js';
import { brokerConfig, newPassword } from '../../control/broker/broker-config.js';
import { deployedAccounts } from '../../control/broker/permissions.js';
import { displayPath } from '../../metadata/findings.js';
import { writeAtomically } from '../../platform/atomic-write.js';
import { codeOf, describeFileError, InputError, isInputError } from '../../platform/errors.js';
import { checkOutput, type OutputKind } from '../../platform/output-file.js';
import { BROKER, BROKER_STORE, CONTROLLER, credentialsFile, type DeploymentPlan } from './plan.js';
import { shippedParentOf } from './user-files.js';

/** The folder is hidden, so that git and the shipping of an AIM's folder to workers both skip it. */
export const DEFAULT_SECRETS = '.aif/secrets';

const OUR_FILES = /^nats\.conf$|\.(creds|secret)$|^\./;

const OUR_BROKER_CONFIG: OutputKind = {
  name: 'a configuration that "aif deploy" wrote',
  option: '--secrets',
  matches: (head) => /^host: "0\.0\.0\.0"\nport: \d+\nmax_pending: \d+\njetstream \{ store_dir: /.test(head),
};

export function checkNotShipped({ shippedPaths }: DeploymentPlan, folder: string): void {
  const parent = shippedParentOf(folder, shippedPaths);
  if (parent === undefined) return;
  throw new InputError(
    `--secrets: ${folder} lies in ${displayPath(parent)}, which is sent to workers. Choose a folder outside it.`,
  );
}

async function readOrCreatePassword(file: string): Promise<string> {
  const text = await readFile(file, 'utf8').catch((error: unknown) => {
    if (codeOf(error) !== 'ENOENT') throw error;
  });
  if (text === undefined) return newPassword();
  const credentials = parseCredentials(file, text);
  if ('password' in credentials && credentials.password !== '') return credentials.password;
  throw new InputError(`${file}: must be USER:PASSWORD. Remove it to get a new one.`);
}

async function contentsFor(
  { name, graph, workers, secretSources }: DeploymentPlan,
  folder: string,
): Promise<Map<string, string | Uint8Array>> {
  const contents = new Map<string, string | Uint8Array>();
  const users = [];
  for (const account of deployedAccounts(name, graph)) {
    const file = credentialsFile(workers.find(({ worker }) => worker === account.worker)?.name ?? CONTROLLER);
    const password = await readOrCreatePassword(join(folder, file));
    contents.set(file, `${account.user}:${password}\n`);
    users.push({ ...account, password });
  }
  contents.set(BROKER.config, brokerConfig({ listen: `0.0.0.0:${BROKER.port}`, store: BROKER_STORE, users }));
  for (const [file, source] of Object.entries(secretSources)) {
    const bytes = await readFile(source).catch((error: unknown) => {
      throw new InputError(`--secret: ${displayPath(source)}: ${describeFileError(error)}.`);
    });
    contents.set(file, bytes);
  }
  return contents;
}

/**
 * Writes the broker's configuration, each service's credentials and the user's own secrets. Passwords that are
 * already in the folder are reused.
 */
export async function writeSecrets(plan: DeploymentPlan, folder: string): Promise<void> {
  try {
    await mkdir(folder, { recursive: true });
    const foreign = (await readdir(folder)).find((file) => !OUR_FILES.test(file));
    if (foreign !== undefined)
      throw new InputError(
        `--secrets: ${folder} holds other things, such as ${foreign}. Give it a folder of its own.`,
      );
    await checkOutput(join(folder, BROKER.config), OUR_BROKER_CONFIG);
    // The folder's mode keeps other users out. The files must be readable by all, since a container's user does not
    // own them.
    await chmod(folder, 0o700);
    for (const [file, content] of await contentsFor(plan, folder)) {
      await writeAtomically(join(folder, file), content);
      await chmod(join(folder, file), 0o644);
    }
  } catch (error) {
    throw isInputError(error)
      ? error
      : new InputError(`--secrets: ${folder}: ${describeFileError(error)}.`, { cause: error });
  }
}
