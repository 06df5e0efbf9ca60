// Plans a deployment: a broker, a controller, and one service for each worker. compose.ts and kubernetes.ts render it.
import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { containerFor } from '../../execution/containers/worker-image.js';
import { formatWarning } from '../../metadata/findings.js';
import type { AimNode, Graph } from '../../metadata/graph.js';
import { loadWorkflow, outlineWorkflow } from '../../metadata/load-workflow.js';
import type { Instance } from '../../metadata/resolve/instantiate.js';
import { selectAims } from '../../metadata/select-aims.js';
import { describeFileError, InputError } from '../../platform/errors.js';
import { readPackageJson } from '../../platform/paths.js';
import { NO_RESOURCES, type Resources, resourcesOf } from './limits.js';
import { checkName, labelFor, uniqueLabels } from './names.js';
import { parsePublishOptions, type PublishedPort } from './publish.js';
import { mapUserFiles, type Mount, setsPath } from './user-files.js';
import {
  buildFolderWarnings,
  imageWarnings,
  shippedSecretWarnings,
  unreachablePortWarnings,
} from './warnings.js';

export const BROKER = { name: 'broker', port: 4222, config: 'nats.conf' };
export const CONTROLLER = 'controller';
export const SECRETS_MOUNT = '/run/secrets';
/** A new volume inherits the owner and mode of the image's folder, and this folder is writable without being root. */
export const BROKER_STORE = '/var/tmp';

const BROKER_IMAGE = 'docker.io/library/nats:2.11-alpine';
const PASSWORDS_IN_URL = [
  /\/\/[^/\s]*@/,
  // This finds a password with an unescaped slash. If only digits come before the slash, they are a port instead.
  /\/\/[^/\s:[]*:(?!\d*[/?#])\S*@/,
  /\/\/\S*[?&;][\w-]*(password|passwd|pwd|secret|token|api[_-]?key)=[^&\s]/i,
];

type Assignments = Record<string, string>;

export interface DeployOptions {
  name?: string;
  image?: string;
  brokerImage?: string;
  set?: Assignments;
  swap?: Assignments;
  place?: Assignments;
  publish?: Assignments;
  /** The files of resource parameters that are to be mounted as secrets. */
  secret?: Assignments;
  finishedBy?: string[];
  /** The folder of the Dockerfile, if Compose is to build the image. */
  build?: string;
}

export interface Service extends Resources {
  name: string;
  /** The workflow's worker that the service runs. The broker and the controller have none. */
  worker?: string;
  image: string;
  program: string;
  args: string[];
  env: Record<string, string>;
  /** The files in the secrets folder that this service may read. */
  secrets: string[];
  ports: PublishedPort[];
}

/** A deployment, independent of any orchestrator. */
export interface DeploymentPlan {
  name: string;
  graph: Graph;
  broker: Service;
  controller: Service;
  workers: Service[];
  /** The user's files, which only the controller mounts. */
  mounts: Mount[];
  /** The paths whose content workers can read. */
  shippedPaths: string[];
  /** The path of each of the user's own secrets, by the name of its copy in the secrets folder. */
  secretSources: Record<string, string>;
  warnings: string[];
}

/** The default name of the image that the Dockerfile builds. No registry has it. */
export function defaultImage(): string {
  const { name, version } = readPackageJson('package.json') as { name: string; version: string };
  return `${name}:${version}`;
}

export function credentialsFile(service: string): string {
  return `${service}.creds`;
}

function checkDeployable(aims: AimNode[]): void {
  const sandboxed = aims.find(({ program }) => program?.isImage);
  if (!sandboxed) return;
  throw new InputError(
    `${sandboxed.name}: the image ${sandboxed.program!.file} speaks on standard input and output, and no orchestrator connects those. ` +
      `Build it FROM ${defaultImage()}, and give the path of its program as "BinaryName" beside "Image".`,
  );
}

function checkSettings(root: Instance, { secrets }: Graph, { set = {}, secret = {} }: DeployOptions): void {
  for (const [key, value] of Object.entries(set)) {
    if (secrets?.values.includes(value) || PASSWORDS_IN_URL.some((form) => form.test(value)))
      throw new InputError(
        `--set ${key}: this is a secret, and would be in the manifest. Put it in a file, and give that to a "resource" parameter with --secret.`,
      );
  }
  for (const [key, file] of Object.entries(secret)) {
    if (!setsPath(root, key, file))
      throw new InputError(`--secret ${key}: only a parameter of the type "resource" takes a file.`);
  }
}

/** This must run before the workflow is loaded, because the loader would blame `--set` for a missing file. */
function checkSecretFiles(secret: Assignments): void {
  for (const [key, file] of Object.entries(secret)) {
    let problem: string | undefined;
    try {
      if (statSync(file).isDirectory()) problem = describeFileError({ code: 'EISDIR' });
    } catch (error) {
      problem = describeFileError(error);
    }
    // The user may have given the secret itself in place of a path, so the error does not repeat the value.
    if (problem)
      throw new InputError(`--secret ${key}: ${problem}. Give the path of a file that holds the secret.`);
  }
}

function flags(flag: string, assignments: Assignments = {}): string[] {
  return Object.entries(assignments).map(([name, value]) => `${flag}=${name}=${value}`);
}

function aifService(name: string, image: string, args: string[]): Service {
  return {
    ...NO_RESOURCES,
    name,
    image,
    program: 'aif',
    args,
    env: { AIF_BUS_CREDS: `${SECRETS_MOUNT}/${credentialsFile(name)}` },
    secrets: [credentialsFile(name)],
    ports: [],
  };
}

function brokerService(image = BROKER_IMAGE): Service {
  return {
    ...NO_RESOURCES,
    name: BROKER.name,
    image,
    program: 'nats-server',
    args: ['--config', `${SECRETS_MOUNT}/${BROKER.config}`],
    env: {},
    secrets: [BROKER.config],
    ports: [],
  };
}

function workerServices(
  runName: string,
  { aims }: Graph,
  image: string,
  published: PublishedPort[],
): Service[] {
  const workers = new Set(aims.map(({ worker }) => worker));
  const labels = uniqueLabels([...workers], [BROKER.name, CONTROLLER]);
  return [...labels].map(([worker, label]) => {
    const hostedAims = aims.filter((aim) => aim.worker === worker);
    const aimImage = containerFor(hostedAims)?.image;
    // Without "--", a name that starts with a hyphen would be read as an option.
    const workerArgs = worker.startsWith('-') ? ['--', worker] : [worker];
    const service = aifService(label, aimImage ?? image, ['worker', runName, ...workerArgs]);
    if (aimImage !== undefined) service.env['AIF_IMAGE'] = aimImage;
    const ports = published.filter((port) => port.worker === worker);
    return { ...service, ...resourcesOf(hostedAims), worker, ports };
  });
}

/** Throws an `InputError` for what cannot be deployed. */
export function planDeployment(workflow: string, options: DeployOptions): DeploymentPlan {
  const { swap = {}, place, secret = {}, finishedBy = [], image = defaultImage() } = options;
  checkSecretFiles(secret);
  // The workflow is loaded twice: first to find the AIMs of the published ports, then with their listen settings.
  const given = { swap, place, set: { ...options.set, ...secret } };
  const published = parsePublishOptions(options.publish ?? {}, loadWorkflow(workflow, given).graph.aims);
  const listenSettings = Object.assign({}, ...published.map(({ set }) => set)) as Assignments;
  const { graph, warnings } = loadWorkflow(workflow, { ...given, set: { ...listenSettings, ...given.set } });
  const { root } = outlineWorkflow(workflow, given).resolved;
  checkDeployable(graph.aims);
  checkSettings(root, graph, options);
  // This throws for a pattern that matches no AIM.
  for (const pattern of finishedBy) selectAims(pattern, graph.aims);

  const name = checkName(options.name ?? labelFor(graph.name));
  const userSecrets = [...uniqueLabels(Object.keys(secret))].map(([parameter, label]) => ({
    parameter,
    file: `${label}.secret`,
    source: resolve(secret[parameter]!),
  }));
  const secretSources = Object.fromEntries(userSecrets.map(({ file, source }) => [file, source]));
  const plainSettings = Object.entries({ ...listenSettings, ...options.set }).filter(
    ([key]) => !Object.hasOwn(secret, key),
  );
  const files = mapUserFiles(
    root,
    { workflow, swap, set: Object.fromEntries(plainSettings) },
    Object.values(secretSources),
  );

  const controller = aifService(CONTROLLER, image, [
    'run',
    files.workflow,
    `--name=${name}`,
    '--remote=*',
    ...flags('--swap', files.swap),
    ...flags('--set', files.set),
    ...userSecrets.map(({ parameter, file }) => `--set=${parameter}=${SECRETS_MOUNT}/${file}`),
    ...flags('--place', place),
    ...finishedBy.map((aim) => `--finished-by=${aim}`),
  ]);
  controller.secrets.push(...Object.keys(secretSources));

  return {
    name,
    graph,
    broker: brokerService(options.brokerImage),
    controller,
    workers: workerServices(name, graph, image, published),
    secretSources,
    mounts: files.mounts,
    shippedPaths: files.shippedPaths,
    warnings: [
      ...warnings.map(formatWarning),
      ...graph.aims.flatMap(imageWarnings),
      ...graph.aims.flatMap((aim) => unreachablePortWarnings(aim, published)),
      ...shippedSecretWarnings(userSecrets, files.shippedPaths),
      ...buildFolderWarnings(options.build),
    ],
  };
}
