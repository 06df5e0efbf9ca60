import { resolve } from 'node:path';
import { Command, InvalidArgumentError, Option } from 'commander';
import { InputError } from '../../platform/errors.js';
import type { DeployOptions } from '../../tools/deploy/plan.js';
import {
  collectAssignment,
  finishedByOption,
  placeOption,
  setOption,
  swapOption,
  workflowArgument,
} from '../options.js';
import { printJson } from '../printing.js';

interface Flags extends DeployOptions {
  target: 'compose' | 'kubernetes';
  secrets?: true | string;
  json?: boolean;
}

function parseImageName(text: string): string {
  if (/^[A-Za-z0-9][\w.:/@-]*$/.test(text)) return text;
  throw new InvalidArgumentError('Name an image, such as example.com/team/aif:1.0.');
}

async function execute(workflow: string, flags: Flags): Promise<void> {
  const { target, build, json } = flags;
  if (build !== undefined && target !== 'compose')
    throw new InputError('--build: only Compose builds images. Push yours, and name it with --image.');
  if (flags.secrets === '')
    throw new InputError("--secrets: the folder's name is empty. Give one, or none for the default.");
  const { planDeployment } = await import('../../tools/deploy/plan.js');
  const { checkNotShipped, DEFAULT_SECRETS, writeSecrets } = await import('../../tools/deploy/secrets.js');
  const plan = planDeployment(workflow, flags);
  const secrets = typeof flags.secrets === 'string' ? flags.secrets : `${DEFAULT_SECRETS}/${plan.name}`;
  checkNotShipped(plan, resolve(secrets));
  const text =
    target === 'compose'
      ? (await import('../../tools/deploy/compose.js')).composeFile(plan, { secrets, build })
      : (await import('../../tools/deploy/kubernetes.js')).kubernetesManifests(plan, { secrets });
  if (flags.secrets !== undefined) await writeSecrets(plan, secrets);
  const { name, warnings } = plan;
  if (json) return printJson({ target, name, text, secrets, warnings });
  for (const warning of warnings) process.stderr.write(`${warning}\n`);
  process.stdout.write(text);
}

export function deployCommand(): Command {
  return new Command('deploy')
    .summary('print a workflow as a Compose file or as Kubernetes manifests')
    .description(
      'print a workflow as a Compose file or as Kubernetes manifests, with a service for the broker, the controller and each worker. --set refuses the text of a secret parameter, and a URL with a password or a token: use --secret for those',
    )
    .addArgument(workflowArgument())
    .addOption(
      new Option('--target <orchestrator>', 'the orchestrator to write for')
        .choices(['compose', 'kubernetes'])
        .default('compose'),
    )
    .addOption(setOption())
    .addOption(swapOption())
    .addOption(placeOption())
    .addOption(finishedByOption())
    .option(
      '--name <name>',
      "the name of the run and of its services: up to 30 lower-case letters, digits and hyphens (default: the workflow's name)",
    )
    .option(
      '--image <image>',
      "the runtime's image, as built from the Dockerfile (default: aif-runtime:VERSION)",
      parseImageName,
    )
    .option('--broker-image <image>', "nats-server's image (default: nats:2.11-alpine)", parseImageName)
    .option('--build <folder>', 'let Compose build the image from the Dockerfile in this folder')
    .option(
      '--publish <aim=[ip:]port>',
      'publish a port from 1024 up for an AIM, for TCP and UDP; an AIM with the parameters host and port is told to listen there (repeatable)',
      collectAssignment,
    )
    .option(
      '--secret <name=file>',
      'set a resource parameter to a file, which is deployed as a secret (repeatable)',
      collectAssignment,
    )
    .option(
      '--secrets [folder]',
      'write the secret files that the manifest refers to (default folder: .aif/secrets/NAME)',
    )
    .option('--json', 'print the manifest and the warnings as one JSON document')
    .action(execute);
}
