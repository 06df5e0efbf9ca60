// Renders a deployment plan as Kubernetes manifests: a Job for the controller, and a Deployment for every other
// service.
import { IN_IMAGE } from '../../execution/containers/layout.js';
import type { ResourceAmounts } from './limits.js';
import { BROKER, BROKER_STORE, type DeploymentPlan, SECRETS_MOUNT, type Service } from './plan.js';
import { relativePosixPath } from './user-files.js';
import { escapeDollars, printYaml } from './yaml.js';

const STORE_SIZE = '4Gi';
/** Used where a descriptor requests nothing. A pod's CPU request is also its weight when the node is busy. */
const DEFAULT_REQUEST = { memoryMib: 192, cpus: 0.1, lowCpus: 0.025 };
const CONTROLLER_ATTEMPTS = 100;

interface Volume {
  name: string;
  source: object;
  mounts: { mountPath: string; subPath?: string; readOnly?: boolean }[];
}

/** What one kind of pod adds to the template that all of them share. */
interface PodOptions {
  container: object;
  volumes: Volume[];
  restartPolicy?: string;
}

function labelsOf({ name }: DeploymentPlan, component: string): object {
  return { 'app.kubernetes.io/instance': name, 'app.kubernetes.io/component': component };
}

function resource(
  plan: DeploymentPlan,
  component: string,
  apiVersion: string,
  kind: string,
  spec: object,
): object {
  const metadata = { name: `${plan.name}-${component}`, labels: labelsOf(plan, component) };
  return { apiVersion, kind, metadata, spec };
}

function formatAmounts({ memoryMib, cpus }: ResourceAmounts): object {
  return { memory: memoryMib && `${memoryMib}Mi`, cpu: cpus && `${Math.round(cpus * 1000)}m` };
}

function resourcesOf({ limits, requests, isLowPriority }: Service): object {
  const defaultCpus = Math.min(
    isLowPriority ? DEFAULT_REQUEST.lowCpus : DEFAULT_REQUEST.cpus,
    limits.cpus ?? Infinity,
  );
  return {
    requests: formatAmounts({
      memoryMib: requests.memoryMib ?? DEFAULT_REQUEST.memoryMib,
      cpus: requests.cpus ?? defaultCpus,
    }),
    limits: (limits.memoryMib ?? limits.cpus) && formatAmounts(limits),
  };
}

function podTemplate(plan: DeploymentPlan, service: Service, options: PodOptions): object {
  const items = service.secrets.map((file) => ({ key: file, path: file }));
  const secrets: Volume = {
    name: 'secrets',
    source: { secret: { secretName: plan.name, items } },
    mounts: [{ mountPath: SECRETS_MOUNT, readOnly: true }],
  };
  const volumes = [secrets, ...options.volumes];
  const container = {
    name: service.name,
    image: service.image,
    command: [service.program],
    args: service.args.map(escapeDollars),
    ...options.container,
    resources: resourcesOf(service),
    volumeMounts: volumes.flatMap(({ name, mounts }) => mounts.map((mount) => ({ name, ...mount }))),
    securityContext: {
      readOnlyRootFilesystem: true,
      allowPrivilegeEscalation: false,
      capabilities: { drop: ['ALL'] },
    },
  };
  const { user } = IN_IMAGE;
  return {
    metadata: { labels: labelsOf(plan, service.name) },
    spec: {
      restartPolicy: options.restartPolicy,
      automountServiceAccountToken: false,
      enableServiceLinks: false,
      // With a shared namespace, the pod's pause process reaps orphaned children.
      shareProcessNamespace: true,
      securityContext: {
        runAsNonRoot: true,
        runAsUser: user,
        runAsGroup: user,
        fsGroup: user,
        seccompProfile: { type: 'RuntimeDefault' },
      },
      containers: [container],
      volumes: volumes.map(({ name, source }) => ({ name, ...source })),
    },
  };
}

function aifPodOptions(plan: DeploymentPlan, service: Service): PodOptions {
  const env = { AIF_BUS_URL: `nats://${plan.name}-${BROKER.name}:${BROKER.port}`, ...service.env };
  const scratch = (name: string, mountPath: string): Volume => ({
    name,
    source: { emptyDir: {} },
    mounts: [{ mountPath }],
  });
  return {
    container: {
      env: Object.entries(env).map(([name, value]) => ({ name, value: escapeDollars(value) })),
      livenessProbe: {
        exec: { command: ['aif', 'health'] },
        initialDelaySeconds: 30,
        periodSeconds: 30,
        timeoutSeconds: 15,
      },
    },
    volumes: [scratch('tmp', '/tmp'), scratch('state', IN_IMAGE.home)],
  };
}

function deployment(plan: DeploymentPlan, { name }: Service, template: object): object {
  const selector = { matchLabels: labelsOf(plan, name) };
  return resource(plan, name, 'apps/v1', 'Deployment', {
    replicas: 1,
    strategy: { type: 'Recreate' },
    selector,
    template,
  });
}

function brokerResources(plan: DeploymentPlan): object[] {
  const { broker } = plan;
  const store: Volume = {
    name: 'store',
    source: { persistentVolumeClaim: { claimName: `${plan.name}-${broker.name}` } },
    mounts: [{ mountPath: BROKER_STORE }],
  };
  const container = { readinessProbe: { tcpSocket: { port: BROKER.port } } };
  return [
    resource(plan, broker.name, 'v1', 'PersistentVolumeClaim', {
      accessModes: ['ReadWriteOnce'],
      resources: { requests: { storage: STORE_SIZE } },
    }),
    resource(plan, broker.name, 'v1', 'Service', {
      selector: labelsOf(plan, broker.name),
      ports: [{ port: BROKER.port }],
    }),
    deployment(plan, broker, podTemplate(plan, broker, { container, volumes: [store] })),
  ];
}

function controllerJob(plan: DeploymentPlan): object {
  const { controller, graph, mounts } = plan;
  const { container, volumes } = aifPodOptions(plan, controller);
  const files: Volume = {
    name: 'files',
    source: { persistentVolumeClaim: { claimName: `${plan.name}-files`, readOnly: true } },
    mounts: mounts.map(({ target }) => ({ mountPath: target, subPath: target.slice(1), readOnly: true })),
  };
  const template = podTemplate(plan, controller, {
    // Standard input feeds the workflow's inputs, and its end would complete the run.
    container: { ...container, stdin: graph.inputs.length > 0 || undefined },
    volumes: mounts.length > 0 ? [...volumes, files] : volumes,
    restartPolicy: 'OnFailure',
  });
  return resource(plan, controller.name, 'batch/v1', 'Job', { backoffLimit: CONTROLLER_ATTEMPTS, template });
}

function workerResources(plan: DeploymentPlan, worker: Service): object[] {
  const workerDeployment = deployment(plan, worker, podTemplate(plan, worker, aifPodOptions(plan, worker)));
  if (worker.ports.length === 0) return [workerDeployment];
  const ports = worker.ports.flatMap(({ port }) =>
    ['TCP', 'UDP'].map((protocol) => ({ name: `${protocol.toLowerCase()}-${port}`, port, protocol })),
  );
  const type = worker.ports.some(({ address }) => address !== undefined) ? 'ClusterIP' : 'LoadBalancer';
  return [
    workerDeployment,
    resource(plan, worker.name, 'v1', 'Service', { type, selector: labelsOf(plan, worker.name), ports }),
  ];
}

export function kubernetesManifests(plan: DeploymentPlan, { secrets }: { secrets: string }): string {
  const { name, mounts, workers } = plan;
  const header = [
    `Made by "aif deploy". Its option --secrets writes the files for the Secret that this needs:`,
    `  kubectl create secret generic ${name} --from-file=${relativePosixPath(secrets)}`,
    ...(mounts.length > 0 ? [`It also needs a PersistentVolumeClaim ${name}-files, which holds:`] : []),
    ...mounts.map(({ source, target }) => `  ${source} as ${target.slice(1)}`),
  ];
  const resources = [
    ...brokerResources(plan),
    controllerJob(plan),
    ...workers.flatMap((worker) => workerResources(plan, worker)),
  ];
  return resources.map((each, at) => printYaml(each, at === 0 ? header : [])).join('---\n');
}
