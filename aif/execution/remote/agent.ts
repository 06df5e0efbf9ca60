import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import type { BusAddress } from '../../communication/bus/bus-address.js';
import type { NatsBus } from '../../communication/bus/nats-bus.js';
import { Subjects } from '../../communication/bus/subjects.js';
import { messageOf } from '../../platform/errors.js';
import { withTimeout } from '../../platform/timeout.js';
import type { Stream } from '../../storage/jetstream/stream-names.js';
import { ChildProcesses } from '../launchers/child-processes.js';
import type { LaunchedWorker, LaunchPolicy } from '../launchers/launcher.js';
import { processLauncher } from '../launchers/process-launcher.js';
import {
  AGENT_PROTOCOL,
  type AgentOrders,
  type DesiredProcess,
  isSameProcess,
  type ProcessId,
  publishAgentMessage,
  REPEAT_MS,
  type RunningProcess,
  subscribeAgentMessages,
} from './agent-protocol.js';

export interface AgentOptions {
  run: string;
  /** The workers that this agent may run. If the list is empty, it may run any. */
  workers: string[];
  address: BusAddress;
  env: NodeJS.ProcessEnv;
  /** Called with each line that a worker prints. */
  onLine(worker: string, line: string): void;
  onStatus(message: string): void;
}

interface ManagedProcess extends ProcessId {
  worker: string;
  launched?: LaunchedWorker;
  exit?: string;
  isStopping: boolean;
}

const EXIT_GRACE_MS = 1000;
const MAX_LINE_CHARACTERS = 64 * 1024;
/**
 * Orders of a lower term are accepted once the higher term has been silent for this many reports. Terms start again
 * when the broker's store is wiped.
 */
const TERM_EXPIRY_REPORTS = 40;

/** Runs workers on this machine, as the controller orders. While no controller is present, it leaves them running. */
export class Agent {
  private readonly id = randomUUID();
  private readonly subjects: Subjects;
  private readonly children = new ChildProcesses();
  private readonly entries = new Set<ManagedProcess>();
  private readonly timer = setInterval(() => this.report(), REPEAT_MS);
  private leader = { term: 0, silentReports: 0 };
  private isLeaving = false;

  constructor(
    private readonly bus: NatsBus,
    private readonly options: AgentOptions,
  ) {
    this.subjects = new Subjects(options.run);
    for (const worker of this.served)
      subscribeAgentMessages<AgentOrders>(bus, this.subjects.toAgents(worker), (orders) =>
        this.reconcile(orders),
      );
    this.report();
  }

  /** Ends its workers, and tells the controller, which can then restart them elsewhere at once. */
  async close(): Promise<void> {
    this.isLeaving = true;
    clearInterval(this.timer);
    await Promise.all([...this.entries].map((entry) => this.stop(entry)));
    this.report();
    await withTimeout(EXIT_GRACE_MS, this.bus.flush());
    await Promise.all([this.children.close(), this.bus.close()]);
  }

  /** The workers whose subjects this agent uses. Undefined stands for any worker. */
  private get served(): (string | undefined)[] {
    return this.options.workers.length > 0 ? this.options.workers : [undefined];
  }

  private reconcile({ term, worker, agent, wanted, files }: AgentOrders): void {
    const isOutdated = term < this.leader.term && this.leader.silentReports < TERM_EXPIRY_REPORTS;
    if (this.isLeaving || isOutdated) return;
    this.leader = { term, silentReports: 0 };
    if (!wanted) return;
    const desired = agent === this.id ? wanted : [];
    const entries = [...this.entries].filter((entry) => entry.worker === worker);
    for (const entry of entries)
      if (!desired.some((each) => isSameProcess(each, entry))) void this.stop(entry);
    for (const process of desired) {
      const entry = entries.find((each) => isSameProcess(each, process));
      if (process.hasJoined) entry?.launched?.onJoin?.();
      else if (!entry) void this.launch(worker, process, files!);
    }
  }

  private async launch(
    worker: string,
    { generation, incarnation, name, policy }: DesiredProcess,
    files: Stream,
  ): Promise<void> {
    const { bus, subjects, options } = this;
    const entry: ManagedProcess = { worker, generation, incarnation, isStopping: false };
    this.entries.add(entry);
    const onExit = (reason: string): void => {
      entry.exit = reason;
      options.onStatus(`${name}: ${reason}.`);
      this.report();
    };
    const onLine = (line: string): void => {
      options.onLine(name, line);
      const logged = { worker, generation, incarnation, line: line.slice(0, MAX_LINE_CHARACTERS) };
      publishAgentMessage(bus, subjects.fromAgent(options.workers.length > 0 ? worker : undefined), logged);
    };
    try {
      const local = await this.withLocalCode(policy, files);
      if (entry.isStopping) return;
      const access = { address: options.address, inbox: subjects.inbox(worker) };
      const launcher = processLauncher(this.children, { brokerAccessOf: () => access, env: options.env });
      entry.launched = launcher.launch(
        { run: options.run, worker: name, incarnation },
        { onLine, onExit },
        local,
      );
      options.onStatus(`Started ${name}.`);
      this.report();
    } catch (error) {
      onExit(`its code could not be fetched: ${messageOf(error)}`);
    }
  }

  /**
   * The standard worker fetches its AIMs' code itself. A program that is its own worker must be fetched before it
   * starts.
   */
  private async withLocalCode(policy: LaunchPolicy, stream: Stream): Promise<LaunchPolicy> {
    const { program, shipped } = policy;
    if (!program || !shipped) return policy;
    const { fetchProgram } = await import('./services.js');
    return {
      ...policy,
      program: { ...program, file: await fetchProgram(this.bus.connection, stream, shipped) },
    };
  }

  private async stop(entry: ManagedProcess): Promise<void> {
    const isFirst = !entry.isStopping;
    entry.isStopping = true;
    if (!isFirst && !this.isLeaving) return;
    await entry.launched?.kill(EXIT_GRACE_MS);
    this.entries.delete(entry);
    this.report();
  }

  private report(): void {
    const { id: agent, isLeaving } = this;
    this.leader.silentReports++;
    for (const served of this.served) {
      const processes = new Map<string, RunningProcess[]>();
      for (const { worker, generation, incarnation, launched, exit } of this.entries) {
        if (served !== undefined && served !== worker) continue;
        if (!processes.has(worker)) processes.set(worker, []);
        processes.get(worker)!.push({ generation, incarnation, pid: launched?.pid ?? 0, exit });
      }
      const report = {
        protocol: AGENT_PROTOCOL,
        agent,
        host: hostname(),
        processes: Object.fromEntries(processes),
        isLeaving,
      };
      publishAgentMessage(this.bus, this.subjects.fromAgent(served), report);
    }
  }
}
