// Renders a deployment plan as a Docker Compose file.
import { join } from 'node:path';
import { IN_IMAGE } from '../../execution/containers/layout.js';
import type { ResourceAmounts } from './limits.js';
import { BROKER, BROKER_STORE, defaultImage, type DeploymentPlan, type Service } from './plan.js';
import { relativePosixPath } from './user-files.js';
import { escapeDollars, printYaml } from './yaml.js';

/** The CPU weight of a low-priority service: a quarter of Docker's default of 1024. */
const LOW_CPU_SHARES = 256;
const STORE_VOLUME = 'store';

export interface ComposeOptions {
  /** The folder that holds the secret files. */
  secrets: string;
  /** The folder of the Dockerfile, if Compose is to build the image. */
  build?: string;
}

function omitIfEmpty<Value extends object>(value: Value): Value | undefined {
  return Object.values(value).some((each) => each !== undefined) ? value : undefined;
}

function formatAmounts({ memoryMib, cpus }: ResourceAmounts): object | undefined {
  return omitIfEmpty({ memory: memoryMib && `${memoryMib}M`, cpus: cpus?.toString() });
}

function baseService(service: Service, env: Record<string, string> = {}): object {
  const { image, program, args, secrets, ports, limits, requests, isLowPriority } = service;
  const resources = omitIfEmpty({ limits: formatAmounts(limits), reservations: formatAmounts(requests) });
  const variables = Object.entries({ ...env, ...service.env }).map(
    ([name, value]) => [name, escapeDollars(value)] as const,
  );
  return {
    image: escapeDollars(image),
    pull_policy: image === defaultImage() ? 'never' : undefined,
    entrypoint: [program],
    command: args.map(escapeDollars),
    environment: omitIfEmpty(Object.fromEntries(variables)),
    secrets,
    ports: omitIfEmpty(
      ports.flatMap(({ address, port }) =>
        ['tcp', 'udp'].map((protocol) => ({
          host_ip: address,
          published: String(port),
          target: port,
          protocol,
        })),
      ),
    ),
    restart: 'unless-stopped',
    init: true,
    user: `${IN_IMAGE.user}:${IN_IMAGE.user}`,
    read_only: true,
    cap_drop: ['ALL'],
    security_opt: ['no-new-privileges:true'],
    cpu_shares: isLowPriority ? LOW_CPU_SHARES : undefined,
    deploy: resources && { resources },
  };
}

function aifService(service: Service, volumes: object[] = []): object {
  return {
    ...baseService(service, { AIF_BUS_URL: `nats://${BROKER.name}:${BROKER.port}` }),
    tmpfs: ['/tmp'],
    volumes: [IN_IMAGE.home, ...volumes],
  };
}

/** Paths in the result are relative to the current folder, so the file must be saved there. */
export function composeFile(plan: DeploymentPlan, { secrets, build }: ComposeOptions): string {
  const { name, graph, broker, controller, workers, mounts } = plan;
  const binds = mounts.map(({ source, target }) => ({
    type: 'bind',
    source: escapeDollars(source),
    target: escapeDollars(target),
    read_only: true,
  }));
  const services = {
    [broker.name]: { ...baseService(broker), volumes: [`${STORE_VOLUME}:${BROKER_STORE}`] },
    [controller.name]: {
      ...aifService(controller, binds),
      ...(build !== undefined && { build: escapeDollars(relativePosixPath(build)), pull_policy: undefined }),
      restart: 'on-failure',
      // Standard input feeds the workflow's inputs, and its end would complete the run.
      stdin_open: graph.inputs.length > 0 || undefined,
    },
    ...Object.fromEntries(workers.map((worker) => [worker.name, aifService(worker)])),
  };
  const files = [broker, controller, ...workers].flatMap((service) => service.secrets);
  return printYaml(
    {
      name,
      services,
      volumes: { [STORE_VOLUME]: {} },
      secrets: Object.fromEntries(
        files.map((file) => [file, { file: escapeDollars(relativePosixPath(join(secrets, file))) }]),
      ),
    },
    [
      `Made by "aif deploy". Its option --secrets writes the files in ${relativePosixPath(secrets)}, which this needs.`,
    ],
  );
}
