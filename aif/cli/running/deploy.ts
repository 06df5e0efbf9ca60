import { resolve } from 'node:path';
import { Command, InvalidArgumentError, Option } from 'commander';
import { InputError } from '../../platform/errors.js';
import type { DeployOptions } from '../../tools/deploy/plan.js';
import { assignment, repeatable, setOption, swapOption } from '../options.js';
import { printJson } from '../printing.js';

interface Flags extends DeployOptions {
  target: 'compose' | 'kubernetes';
  secrets?: true | string;
  json?: boolean;
}

function imageName(text: string): string {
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
  const target = new Option('--target <orchestrator>', 'what is to run it').choices([
    'compose',
    'kubernetes',
  ]);
  return new Command('deploy')
    .description('print a workflow as a Compose file or as Kubernetes manifests')
    .argument('<workflow>', 'a descriptor, or the name of a built-in workflow')
    .addOption(target.default('compose'))
    .addOption(setOption())
    .addOption(swapOption())
    .option(
      '--place <aim=worker>',
      'put an AIM, a composite or * in a shared service (repeatable)',
      assignment,
    )
    .option('--finished-by <aim>', 'let only these AIMs complete the run (repeatable)', repeatable)
    .option('--name <name>', "the deployment's name (default: the workflow's)")
    .option('--image <image>', "the Dockerfile's image (default: aif-runtime:VERSION)", imageName)
    .option('--broker-image <image>', "nats-server's image", imageName)
    .option('--build <folder>', 'let Compose build the image from the Dockerfile in this folder')
    .option('--publish <aim=[ip:]port>', "publish an AIM's port, for TCP and UDP (repeatable)", assignment)
    .option(
      '--secret <name=file>',
      'set a parameter to a file that travels as a secret (repeatable)',
      assignment,
    )
    .option(
      '--secrets [folder]',
      'write the secrets that the manifest refers to (default: .aif/secrets/NAME)',
    )
    .option('--json', 'print the manifest and the warnings as one JSON document')
    .action(execute);
}
