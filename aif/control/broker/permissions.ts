// The broker's accounts. Each worker may use only the subjects that it needs, so a third party's AIM cannot
// impersonate another or read what is not linked to it.
import { Subjects } from '../../communication/bus/subjects.js';
import type { Graph } from '../../metadata/graph.js';
import { streamsOf } from '../../storage/jetstream/stream-names.js';
import { CONTROLLER_READERS } from '../boundary.js';

/** A user of the broker, and the only subjects that it may use. */
export interface BrokerAccount {
  user: string;
  /** The worker that logs in as it. The controller's account has none. */
  worker?: string;
  publish: string[];
  subscribe: string[];
}

type Wiring = Pick<Graph, 'aims' | 'links'>;
type Permissions = Pick<BrokerAccount, 'publish' | 'subscribe'>;

export function shadowName(aim: string): string {
  return `${aim} (shadow)`;
}

function workersOf({ aims }: Wiring): string[] {
  return [...new Set(aims.map(({ worker }) => worker))];
}

function aimsOf(worker: string, { aims }: Wiring): string[] {
  return aims.filter((aim) => aim.worker === worker).map(({ name }) => name);
}

function accountOf(subjects: Subjects, worker: string, ...permissions: Permissions[]): BrokerAccount {
  const merge = (kind: keyof Permissions): string[] => [
    ...new Set(permissions.flatMap((permission) => permission[kind])),
  ];
  return { user: subjects.user(worker), worker, publish: merge('publish'), subscribe: merge('subscribe') };
}

/** Lets a worker call the controller, and be called by it. */
function rpcPermissions(subjects: Subjects, worker: string): Permissions {
  return { publish: [subjects.toController(worker, '*')], subscribe: [subjects.toWorker(worker, '*')] };
}

/** Lets a worker publish as its own AIMs, and subscribe to the ports and the links that connect to them. */
function portPermissions(subjects: Subjects, worker: string, wiring: Wiring): Permissions {
  const ownAims = aimsOf(worker, wiring);
  const linkSubjects = wiring.links.flatMap(({ id, from, to }) => {
    const port = subjects.port(from.aim, from.port);
    return [
      ...(ownAims.includes(to.aim) ? [port, `${port}.>`, subjects.downstream(from.aim, id)] : []),
      ...(ownAims.includes(from.aim) ? [subjects.upstream(to.aim, id)] : []),
    ];
  });
  return {
    publish: ownAims.map((aim) => subjects.allOf(aim)),
    subscribe: [...linkSubjects, ...CONTROLLER_READERS.map((reader) => subjects.upstream(reader, '*'))],
  };
}

/**
 * Lets a worker be started by an agent, and use its own streams. It may not create a JetStream consumer,
 * which could be made to publish on any subject.
 */
function remotePermissions(run: string, worker: string, wiring: Wiring): Permissions {
  const subjects = new Subjects(run);
  const { files, shared, checkpoints, values } = streamsOf(run, worker, aimsOf(worker, wiring));
  const writable = [shared, checkpoints, ...Object.values(values)];
  return {
    publish: [
      subjects.fromAgent(worker),
      ...writable.flatMap(({ name, subject }) => [`${subject}.>`, `$JS.API.STREAM.INFO.${name}`]),
      ...[files, ...writable].map(({ name }) => `$JS.API.STREAM.MSG.GET.${name}`),
    ],
    subscribe: [subjects.toAgents(worker), `${subjects.inbox(worker)}.>`],
  };
}

function controllerAccount(subjects: Subjects, ...extraPublish: string[]): BrokerAccount {
  return { user: subjects.user(), publish: [subjects.all, ...extraPublish], subscribe: [subjects.all] };
}

/**
 * The accounts for the broker that a run starts. A shadow gets its messages from the controller, so it may
 * use no port.
 */
export function localAccounts(run: string, wiring: Wiring): BrokerAccount[] {
  const subjects = new Subjects(run);
  return [
    controllerAccount(subjects),
    ...workersOf(wiring).map((worker) =>
      accountOf(
        subjects,
        worker,
        rpcPermissions(subjects, worker),
        portPermissions(subjects, worker, wiring),
      ),
    ),
    ...wiring.aims.map(({ name }) =>
      accountOf(subjects, shadowName(name), rpcPermissions(subjects, shadowName(name))),
    ),
  ];
}

/** The accounts for the broker of a deployment. A shadow runs beside its AIM, and uses the same account. */
export function deployedAccounts(run: string, wiring: Wiring): BrokerAccount[] {
  const subjects = new Subjects(run);
  return [
    controllerAccount(subjects, '$JS.API.STREAM.>'),
    ...workersOf(wiring).map((worker) =>
      accountOf(
        subjects,
        worker,
        ...[worker, ...aimsOf(worker, wiring).map(shadowName)].map((name) => rpcPermissions(subjects, name)),
        portPermissions(subjects, worker, wiring),
        remotePermissions(run, worker, wiring),
      ),
    ),
  ];
}
