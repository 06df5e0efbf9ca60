import { randomUUID } from 'node:crypto';
import { setTimeout } from 'node:timers/promises';
import type { AccessServer } from '../../access/access-server.js';
import { PIECE_BYTES } from '../../access/resource.js';
import type { NatsBus } from '../../communication/bus/nats-bus.js';
import { Subjects } from '../../communication/bus/subjects.js';
import { codePacker } from '../../execution/remote/code-shipping.js';
import { STORAGE_TIMEOUT_MS, streamServices } from '../../execution/remote/services.js';
import type { Services } from '../../execution/services/server.js';
import type { AimNode, Graph } from '../../metadata/graph.js';
import { RunError } from '../../platform/errors.js';
import { sha256 } from '../../platform/hash.js';
import { findJetStreamProblem, JetStream } from '../../storage/jetstream/jetstream.js';
import { StreamFiles } from '../../storage/jetstream/stream-files.js';
import { type Stream, streamOf, type WorkerStreams } from '../../storage/jetstream/stream-names.js';
import { StreamStore } from '../../storage/jetstream/stream-store.js';
import type { Supervisor } from '../supervision/supervisor.js';
import { AgentCoordinator } from './agent-coordinator.js';
import { readStoredRun, RunStateStore, storeRun } from './run-state-store.js';
import { STATE_VERSION, type StoredRun } from './run-state.js';
import { takeOver } from './take-over.js';

export interface DeploymentOptions {
  run: string;
  graph: Graph;
  /** Those that agents run. */
  workers: string[];
  /** Which of its own readers the controller has, since each adds links. */
  taps: boolean[];
  bus: NatsBus;
  access: AccessServer;
  /** Aborted when the run begins to end, which calls off a wait. */
  signal: AbortSignal;
  log(level: 'info' | 'warn', message: string): void;
  /** Another controller has taken the run. */
  onSuperseded(): void;
}

/** So long, it only listens: for a controller that is still alive, and for what the agents run. */
const SURVEY_MS = 1200;
/** A run is not given up for an agent that is only slow to be heard, as after the broker's restart. */
const SLOW_AGENT_MS = 10_000;
const POLL_MS = 50;
const REMIND_MS = { first: 3000, later: 30_000 };

/** A run with workers on other machines: their agents, their streams, and what lets a controller take it over. */
export class Deployment {
  readonly agents: AgentCoordinator;
  /** These are set by `open`. */
  stateStore!: RunStateStore;
  services!: Services;
  term = 0;
  isTakenOver = false;

  private readonly jetStream: JetStream;
  private readonly closing = new AbortController();
  private generation = '';
  private streams!: Omit<WorkerStreams, 'checkpoints'> & { checkpoints: Map<string, Stream> };

  constructor(private readonly options: DeploymentOptions) {
    const { bus, run, workers, signal } = options;
    this.jetStream = new JetStream(bus.connection, STORAGE_TIMEOUT_MS, signal);
    this.agents = new AgentCoordinator(bus, new Subjects(run), workers, {
      onWarning: (message) => options.log('warn', message),
      onSuperseded: () => options.onSuperseded(),
    });
  }

  /** Resolves when the run can be taken over, or else when every worker has an agent and all files are stored. */
  async open(): Promise<void> {
    const { agents, options } = this;
    const { run, bus, graph } = options;
    const sinceMs = performance.now();
    const fault = findJetStreamProblem(bus.connection);
    if (fault) throw new RunError(fault);
    const archives = await this.pack(graph.aims);
    const rival = `Another controller runs ${run}. This one takes over if that goes.`;
    await this.until(() =>
      performance.now() - Math.max(sinceMs, agents.rivalHeardMs) < SURVEY_MS ? rival : undefined,
    );

    const recordStream = await this.jetStream.open(streamOf(run, 'record'), 'replaceable');
    const untiring = new JetStream(bus.connection, Infinity, this.closing.signal);
    const earlier = await readStoredRun(new StreamStore(this.jetStream, recordStream));
    const fingerprint = this.fingerprint();
    const isSame = earlier?.fingerprint === fingerprint;
    const patientUntilMs = performance.now() + SLOW_AGENT_MS;
    const areHeard = (): boolean =>
      [...agents.posts.values()].every(({ agent }) => agent) || performance.now() > patientUntilMs;
    await this.until(() =>
      !isSame || this.canGoOn(earlier) || areHeard()
        ? undefined
        : 'Waiting for the workers of an earlier controller.',
    );
    this.isTakenOver = isSame && this.canGoOn(earlier);
    this.term = Math.max(earlier?.term ?? 0, agents.rivalTerm) + 1;
    const kept = this.isTakenOver ? earlier! : { generation: randomUUID(), fingerprint };
    const stored: StoredRun = { ...kept, version: STATE_VERSION, term: this.term };
    const checkpointsOf = (worker: string): StreamStore | undefined => {
      const stream = this.streams.checkpoints.get(worker);
      return stream && new StreamStore(untiring, stream);
    };
    this.stateStore = new RunStateStore(
      new StreamStore(untiring, recordStream),
      checkpointsOf,
      stored,
      (message) => options.log('warn', message),
    );
    await storeRun(new StreamStore(this.jetStream, recordStream), stored);
    agents.command(this.term);
    this.generation = stored.generation;
    if (!this.isTakenOver) await this.clearAgents();
    await this.openStreams();
    if (!this.isTakenOver) await this.upload(graph.aims, archives);
  }

  /** Starts the workers, or takes them back. Resolves to whether the run is under way. */
  async start(supervisor: Supervisor): Promise<boolean> {
    const incarnations = await this.stateStore.attach(supervisor);
    if (this.options.signal.aborted) return false;
    if (!incarnations) return supervisor.start();
    this.decide();
    this.options.log('info', 'Took the run over from an earlier controller.');
    return takeOver(supervisor, incarnations, this.term);
  }

  /** Undefined for a worker that runs beside the controller. */
  streamsOf(worker: string, aims: string[]): WorkerStreams | undefined {
    const { files, shared, values } = this.streams;
    const checkpoints = this.streams.checkpoints.get(worker);
    return (
      checkpoints && {
        files,
        shared,
        checkpoints,
        values: Object.fromEntries(aims.map((aim) => [aim, values[aim]!])),
      }
    );
  }

  /** Stores the files and the code of AIMs that are to be swapped in. */
  async supply(nodes: AimNode[]): Promise<void> {
    await this.upload(nodes, await this.pack(nodes));
  }

  /** Workers that have not been killed go on. */
  close(): void {
    this.closing.abort();
    this.stateStore?.close();
    this.agents.close();
  }

  /** From now on, agents end every process that has been neither adopted nor launched. */
  private decide(): void {
    for (const post of this.agents.posts.values()) post.generation = this.generation;
  }

  /** With nothing left running, a run begins anew. */
  private canGoOn({ generation, state }: StoredRun): boolean {
    const isAlive = ({ name, incarnation }: { name: string; incarnation: number }): boolean =>
      this.agents.posts.get(name)?.isRunning(generation, incarnation) === true;
    return (
      state !== undefined &&
      state.slots.some(isAlive) &&
      state.slots.every((slot) => slot.isExpendable || isAlive(slot))
    );
  }

  private fingerprint(): string {
    const { graph, workers, taps, access } = this.options;
    const aims = graph.aims.map((node) => {
      const { name, worker, params, shipped, image, restartLimit, inputs, outputs } = node;
      const files = Object.values(access.resourcesOf(node)).map(({ hash }) => hash);
      return [name, worker, params, shipped, image, restartLimit, inputs, outputs, files];
    });
    return sha256(JSON.stringify([graph.clock, graph.links, aims, workers, taps]));
  }

  /** No process of an earlier run may be left, since it would speak on this one's subjects. */
  private async clearAgents(): Promise<void> {
    this.decide();
    await this.until(() => {
      const missing = [...this.agents.posts.values()].flatMap(({ worker, isVacant }) =>
        isVacant ? [] : worker,
      );
      return missing.length > 0
        ? `Waiting for "aif worker ${this.options.run}" to offer ${missing.join(', ')}.`
        : undefined;
    });
  }

  private async openStreams(): Promise<void> {
    const { run, graph, workers, bus } = this.options;
    const open = async (
      stream: Stream,
      life: 'lasting' | 'one run',
      kind?: 'write once',
    ): Promise<Stream> => {
      if (life === 'one run' && !this.isTakenOver) await this.jetStream.remove(stream);
      return this.jetStream.open(stream, kind ?? 'replaceable');
    };
    const each = (owners: string[], make: (owner: string) => Promise<Stream>): Promise<[string, Stream][]> =>
      Promise.all(owners.map(async (owner) => [owner, await make(owner)]));
    const [files, shared, values, checkpoints] = await Promise.all([
      open(streamOf(run, 'files'), 'one run', 'write once'),
      open(streamOf(run, 'shared'), 'lasting'),
      each(
        graph.aims.map(({ name }) => name),
        (aim) => open(streamOf(run, 'values', aim), 'lasting'),
      ),
      each(workers, (worker) => open(streamOf(run, 'checkpoints', worker), 'one run')),
    ]);
    this.streams = { files, shared, values: Object.fromEntries(values), checkpoints: new Map(checkpoints) };
    this.services = streamServices(new JetStream(bus.connection, STORAGE_TIMEOUT_MS), this.streams);
    this.agents.files = files;
  }

  /** Notes on each remote node where its code is, and gives the archives by their hash. */
  private async pack(nodes: AimNode[]): Promise<Map<string, Uint8Array>> {
    const [pack, archives] = [codePacker(), new Map<string, Uint8Array>()];
    for (const node of nodes.filter(({ worker }) => this.agents.posts.has(worker))) {
      const { shipped, bytes } = (await pack(node)) ?? {};
      node.shipped = shipped;
      if (bytes) archives.set(shipped!.archive!.hash, bytes);
    }
    return archives;
  }

  private async upload(nodes: AimNode[], archives: Map<string, Uint8Array>): Promise<void> {
    const { access } = this.options;
    const files = new StreamFiles(this.jetStream, this.streams.files);
    const pinned = nodes
      .flatMap((node) => Object.values(access.resourcesOf(node)))
      .flatMap((resource) => resource.files);
    for (const [hash, size] of new Map(pinned.map((file) => [file.hash, file.size])))
      await files.upload(hash, size, (offset) => access.read(hash, offset));
    for (const [hash, bytes] of archives)
      await files.upload(hash, bytes.length, (offset) =>
        Promise.resolve(bytes.subarray(offset, offset + PIECE_BYTES)),
      );
  }

  /** Waits while `obstacle` names one, and says so now and then. */
  private async until(obstacle: () => string | undefined): Promise<void> {
    let remindAtMs = performance.now() + REMIND_MS.first;
    for (let text = obstacle(); text !== undefined; text = obstacle()) {
      if (performance.now() >= remindAtMs) {
        remindAtMs += REMIND_MS.later;
        this.options.log('info', text);
      }
      await setTimeout(POLL_MS, undefined, { signal: this.options.signal });
    }
  }
}
