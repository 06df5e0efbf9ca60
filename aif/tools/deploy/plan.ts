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
/** A new volume gets the owner and the mode of the image's folder, and this one is open to a user who is not root. */
export const BROKER_STORE = '/var/tmp';

const BROKER_IMAGE = 'docker.io/library/nats:2.11-alpine';
const PASSWORDS_IN_URL = [
  /\/\/[^/\s]*@/,
  // One with a slash that was not escaped. Digits up to the slash are a port.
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
  /** Files for resource parameters, which travel as secrets. */
  secret?: Assignments;
  finishedBy?: string[];
  /** The folder of the Dockerfile, if Compose is to build the image. */
  build?: string;
}

export interface Service extends Resources {
  name: string;
  /** Of the workflow, unless this is the broker or the controller. */
  worker?: string;
  image: string;
  program: string;
  args: string[];
  env: Record<string, string>;
  /** The files that it gets from the folder of secrets. */
  secrets: string[];
  ports: PublishedPort[];
}

/** A deployment, in no orchestrator's terms. */
export interface DeploymentPlan {
  name: string;
  graph: Graph;
  broker: Service;
  controller: Service;
  workers: Service[];
  /** The controller's. */
  mounts: Mount[];
  /** The paths whose content workers can read. */
  shippedPaths: string[];
  /** The user's own secrets: where each comes from, by its name in the folder. */
  secretSources: Record<string, string>;
  warnings: string[];
}

/** What the Dockerfile's image is taken to be called. It is on no registry. */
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

/** Before the workflow is loaded, which would blame `--set`. */
function checkSecretFiles(secret: Assignments): void {
  for (const [key, file] of Object.entries(secret)) {
    let problem: string | undefined;
    try {
      if (statSync(file).isDirectory()) problem = describeFileError({ code: 'EISDIR' });
    } catch (error) {
      problem = describeFileError(error);
    }
    // What was given may be the secret itself, so it is not repeated.
    if (problem)
      throw new InputError(`--secret ${key}: ${problem}. Give the path of a file that holds the secret.`);
  }
}

function flags(flag: string, assignments: Assignments = {}): string[] {
  return Object.entries(assignments).map(([name, value]) => `${flag}=${name}=${value}`);
}

/** Throws an `InputError` for what cannot be deployed. */
export function planDeployment(workflow: string, options: DeployOptions): DeploymentPlan {
  const { swap = {}, place, secret = {}, finishedBy = [], image = defaultImage() } = options;
  checkSecretFiles(secret);
  const given = { swap, place, set: { ...options.set, ...secret } };
  const published = parsePublishOptions(options.publish ?? {}, loadWorkflow(workflow, given).graph.aims);
  const listenSettings = Object.assign({}, ...published.map(({ set }) => set)) as Assignments;
  const { graph, warnings } = loadWorkflow(workflow, { ...given, set: { ...listenSettings, ...given.set } });
  const { root } = outlineWorkflow(workflow, given).resolved;
  checkDeployable(graph.aims);
  checkSettings(root, graph, options);
  for (const pattern of finishedBy) selectAims(pattern, graph.aims);

  const name = checkName(options.name ?? labelFor(graph.name));
  const secretFiles = [...uniqueLabels(Object.keys(secret))].map(
    ([key, label]) => [key, `${label}.secret`] as const,
  );
  const secretSources = Object.fromEntries(secretFiles.map(([key, file]) => [file, resolve(secret[key]!)]));
  const plainSettings = Object.entries({ ...listenSettings, ...options.set }).filter(
    ([key]) => !Object.hasOwn(secret, key),
  );
  const files = mapUserFiles(
    root,
    { workflow, swap, set: Object.fromEntries(plainSettings) },
    Object.values(secretSources),
  );
  const aifService = (service: string, args: string[]): Service => ({
    ...NO_RESOURCES,
    name: service,
    image,
    program: 'aif',
    args,
    env: { AIF_BUS_CREDS: `${SECRETS_MOUNT}/${credentialsFile(service)}` },
    secrets: [credentialsFile(service)],
    ports: [],
  });

  const controller = aifService(CONTROLLER, [
    ...['run', files.workflow, `--name=${name}`, '--remote=*'],
    ...flags('--swap', files.swap),
    ...flags('--set', files.set),
    ...secretFiles.map(([key, file]) => `--set=${key}=${SECRETS_MOUNT}/${file}`),
    ...flags('--place', place),
    ...finishedBy.map((aim) => `--finished-by=${aim}`),
  ]);
  controller.secrets.push(...Object.keys(secretSources));
  const labels = uniqueLabels(
    [...new Set(graph.aims.map(({ worker }) => worker))],
    [BROKER.name, CONTROLLER],
  );
  const workers = [...labels].map(([worker, label]): Service => {
    const aims = graph.aims.filter((aim) => aim.worker === worker);
    const service = aifService(label, ['worker', name, ...(worker.startsWith('-') ? ['--'] : []), worker]);
    const own = containerFor(aims)?.image;
    const inImage = own !== undefined && { image: own, env: { ...service.env, AIF_IMAGE: own } };
    return {
      ...service,
      ...resourcesOf(aims),
      ...inImage,
      worker,
      ports: published.filter((each) => each.worker === worker),
    };
  });
  const broker: Service = {
    ...NO_RESOURCES,
    name: BROKER.name,
    image: options.brokerImage ?? BROKER_IMAGE,
    program: 'nats-server',
    args: ['--config', `${SECRETS_MOUNT}/${BROKER.config}`],
    env: {},
    secrets: [BROKER.config],
    ports: [],
  };
  const notes = [
    ...warnings.map(formatWarning),
    ...graph.aims.flatMap(imageWarnings),
    ...graph.aims.flatMap((aim) => unreachablePortWarnings(aim, published)),
    ...shippedSecretWarnings(
      secretFiles.map(([key, file]) => [key, secretSources[file]!]),
      files.shippedPaths,
    ),
    ...buildFolderWarnings(options.build),
  ];
  return {
    name,
    graph,
    broker,
    controller,
    workers,
    secretSources,
    mounts: files.mounts,
    shippedPaths: files.shippedPaths,
    warnings: notes,
  };
}
