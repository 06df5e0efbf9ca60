import { join } from 'node:path';
import { IN_IMAGE } from '../../execution/containers/layout.js';
import type { Amounts } from './limits.js';
import { nearPath } from './own-files.js';
import { BROKER, BROKER_STORE, defaultImage, type Plan, type Service } from './plan.js';
import { literal, printYaml } from './yaml.js';

/** A quarter of the usual 1024. */
const LOW_CPU_SHARES = 256;
const STORE_VOLUME = 'store';

export interface ComposeOptions {
  secrets: string;
  /** The folder of the Dockerfile, if Compose is to build the image. */
  build?: string;
}

function unlessEmpty<Value extends object>(value: Value): Value | undefined {
  return Object.values(value).some((each) => each !== undefined) ? value : undefined;
}

function amounts({ memoryMib, cpus }: Amounts): object | undefined {
  return unlessEmpty({ memory: memoryMib && `${memoryMib}M`, cpus: cpus?.toString() });
}

function common(service: Service, env: Record<string, string> = {}): object {
  const { image, program, args, secrets, ports, limits, requests, isLowPriority } = service;
  const resources = unlessEmpty({ limits: amounts(limits), reservations: amounts(requests) });
  const variables = Object.entries({ ...env, ...service.env }).map(
    ([name, value]) => [name, literal(value)] as const,
  );
  return {
    image: literal(image),
    pull_policy: image === defaultImage() ? 'never' : undefined,
    entrypoint: [program],
    command: args.map(literal),
    environment: unlessEmpty(Object.fromEntries(variables)),
    secrets,
    ports: unlessEmpty(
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

function ofAif(service: Service, volumes: object[] = []): object {
  return {
    ...common(service, { AIF_BUS_URL: `nats://${BROKER.name}:${BROKER.port}` }),
    tmpfs: ['/tmp'],
    volumes: [IN_IMAGE.home, ...volumes],
  };
}

/** Its paths are relative to the current folder, which is where it is to be saved. */
export function composeFile(plan: Plan, { secrets, build }: ComposeOptions): string {
  const { name, graph, broker, controller, workers, mounts } = plan;
  const binds = mounts.map(({ source, target }) => ({
    type: 'bind',
    source: literal(source),
    target: literal(target),
    read_only: true,
  }));
  const services = {
    [broker.name]: { ...common(broker), volumes: [`${STORE_VOLUME}:${BROKER_STORE}`] },
    [controller.name]: {
      ...ofAif(controller, binds),
      ...(build !== undefined && { build: literal(nearPath(build)), pull_policy: undefined }),
      restart: 'on-failure',
      // The end of its input would complete the run.
      stdin_open: graph.inputs.length > 0 || undefined,
    },
    ...Object.fromEntries(workers.map((worker) => [worker.name, ofAif(worker)])),
  };
  const files = [broker, controller, ...workers].flatMap((service) => service.secrets);
  return printYaml(
    {
      name,
      services,
      volumes: { [STORE_VOLUME]: {} },
      secrets: Object.fromEntries(
        files.map((file) => [file, { file: literal(nearPath(join(secrets, file))) }]),
      ),
    },
    [
      `Made by "aif deploy". Its option --secrets writes the files in ${nearPath(secrets)}, which this needs.`,
    ],
  );
}
