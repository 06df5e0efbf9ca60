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
type Rights = Pick<BrokerAccount, 'publish' | 'subscribe'>;

export function shadowName(aim: string): string {
  return `${aim} (shadow)`;
}

function workersOf({ aims }: Wiring): string[] {
  return [...new Set(aims.map(({ worker }) => worker))];
}

function aimsOf(worker: string, { aims }: Wiring): string[] {
  return aims.flatMap((aim) => (aim.worker === worker ? aim.name : []));
}

function accountOf(subjects: Subjects, worker: string, ...rights: Rights[]): BrokerAccount {
  const all = (kind: keyof Rights): string[] => [...new Set(rights.flatMap((each) => each[kind]))];
  return { user: subjects.user(worker), worker, publish: all('publish'), subscribe: all('subscribe') };
}

function callRights(subjects: Subjects, worker: string): Rights {
  return { publish: [subjects.toController(worker, '*')], subscribe: [subjects.toWorker(worker, '*')] };
}

/** To speak as its own AIMs, and to hear the ports that are linked to them. */
function portRights(subjects: Subjects, worker: string, wiring: Wiring): Rights {
  const own = aimsOf(worker, wiring);
  const heard = wiring.links.flatMap(({ id, from, to }) => {
    const port = subjects.port(from.aim, from.port);
    return [
      ...(own.includes(to.aim) ? [port, `${port}.>`, subjects.downstream(from.aim, id)] : []),
      ...(own.includes(from.aim) ? [subjects.upstream(to.aim, id)] : []),
    ];
  });
  return {
    publish: own.map((aim) => subjects.allOf(aim)),
    subscribe: [...heard, ...CONTROLLER_READERS.map((reader) => subjects.upstream(reader, '*'))],
  };
}

/** To be started by an agent, and to use its own streams. It may make no consumer, which could speak for it anywhere. */
function remoteRights(run: string, worker: string, wiring: Wiring): Rights {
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

function controllerAccount(subjects: Subjects, ...more: string[]): BrokerAccount {
  return { user: subjects.user(), publish: [subjects.all, ...more], subscribe: [subjects.all] };
}

/** For the broker that a run starts. A shadow gets its messages from the controller, and so has no right to a port. */
export function localAccounts(run: string, wiring: Wiring): BrokerAccount[] {
  const subjects = new Subjects(run);
  return [
    controllerAccount(subjects),
    ...workersOf(wiring).map((worker) =>
      accountOf(subjects, worker, callRights(subjects, worker), portRights(subjects, worker, wiring)),
    ),
    ...wiring.aims.map(({ name }) =>
      accountOf(subjects, shadowName(name), callRights(subjects, shadowName(name))),
    ),
  ];
}

/** For the broker of a deployment, whose run is called `run`. A shadow runs beside its AIM, and has the same account. */
export function deployedAccounts(run: string, wiring: Wiring): BrokerAccount[] {
  const subjects = new Subjects(run);
  return [
    controllerAccount(subjects, '$JS.API.STREAM.>'),
    ...workersOf(wiring).map((worker) =>
      accountOf(
        subjects,
        worker,
        ...[worker, ...aimsOf(worker, wiring).map(shadowName)].map((name) => callRights(subjects, name)),
        portRights(subjects, worker, wiring),
        remoteRights(run, worker, wiring),
      ),
    ),
  ];
}
