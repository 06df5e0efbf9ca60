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
  subscribeAgentMessages,
} from './agent-protocol.js';

export interface AgentOptions {
  run: string;
  /** Those that it is there for. With none, it takes any. */
  workers: string[];
  address: BusAddress;
  env: NodeJS.ProcessEnv;
  /** What a worker prints. */
  onLine(worker: string, line: string): void;
  onStatus(message: string): void;
}

interface Entry extends ProcessId {
  worker: string;
  launched?: LaunchedWorker;
  exit?: string;
  isDismissed: boolean;
}

const EXIT_GRACE_MS = 1000;
const MAX_LINE_CHARACTERS = 64 * 1024;
/** A lower term is obeyed after the higher has been silent for so many reports, as when the broker's store was wiped. */
const TERM_LAPSES = 40;

/** Runs workers on this machine as its controller orders. With no word from a controller, it leaves them as they are. */
export class Agent {
  private readonly id = randomUUID();
  private readonly subjects: Subjects;
  private readonly children = new ChildProcesses();
  private readonly entries = new Set<Entry>();
  private readonly timer = setInterval(() => this.report(), REPEAT_MS);
  private highest = { term: 0, silentReports: 0 };
  private isLeaving = false;

  constructor(
    private readonly bus: NatsBus,
    private readonly options: AgentOptions,
  ) {
    this.subjects = new Subjects(options.run);
    for (const worker of this.served)
      subscribeAgentMessages<AgentOrders>(bus, this.subjects.toAgents(worker), (orders) => this.obey(orders));
    this.report();
  }

  /** Ends its workers, and tells the controller, which can then restart them elsewhere at once. */
  async close(): Promise<void> {
    this.isLeaving = true;
    clearInterval(this.timer);
    await Promise.all([...this.entries].map((entry) => this.dismiss(entry)));
    this.report();
    await withTimeout(EXIT_GRACE_MS, this.bus.flush());
    await Promise.all([this.children.close(), this.bus.close()]);
  }

  private get served(): (string | undefined)[] {
    return this.options.workers.length > 0 ? this.options.workers : [undefined];
  }

  private obey({ term, worker, agent, wanted, files }: AgentOrders): void {
    if (this.isLeaving || (term < this.highest.term && this.highest.silentReports < TERM_LAPSES)) return;
    this.highest = { term, silentReports: 0 };
    if (!wanted) return;
    const [ours, entries] = [
      agent === this.id ? wanted : [],
      [...this.entries].filter((entry) => entry.worker === worker),
    ];
    for (const entry of entries)
      if (!ours.some((each) => isSameProcess(each, entry))) void this.dismiss(entry);
    for (const process of ours) {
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
    const entry: Entry = { worker, generation, incarnation, isDismissed: false };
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
      if (entry.isDismissed) return;
      const admission = { address: options.address, inbox: subjects.inbox(worker) };
      const launcher = processLauncher(this.children, { brokerAccessOf: () => admission, env: options.env });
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

  /** Our own worker fetches its AIMs' code itself. A program that is a worker must be here before it starts. */
  private async withLocalCode(policy: LaunchPolicy, stream: Stream): Promise<LaunchPolicy> {
    const { program, shipped } = policy;
    if (!program || !shipped) return policy;
    const { fetchProgram } = await import('./services.js');
    return {
      ...policy,
      program: { ...program, file: await fetchProgram(this.bus.connection, stream, shipped) },
    };
  }

  private async dismiss(entry: Entry): Promise<void> {
    const isFirst = !entry.isDismissed;
    entry.isDismissed = true;
    if (!isFirst && !this.isLeaving) return;
    await entry.launched?.kill(EXIT_GRACE_MS);
    this.entries.delete(entry);
    this.report();
  }

  private report(): void {
    const { id: agent, isLeaving } = this;
    this.highest.silentReports++;
    for (const served of this.served) {
      const processes = new Map<string, Entry[]>();
      for (const entry of this.entries) {
        if ((served ?? entry.worker) === entry.worker)
          processes.set(entry.worker, [...(processes.get(entry.worker) ?? []), entry]);
      }
      const listed = [...processes].map(
        ([worker, entries]) =>
          [
            worker,
            entries.map(({ generation, incarnation, launched, exit }) => ({
              generation,
              incarnation,
              pid: launched?.pid ?? 0,
              exit,
            })),
          ] as const,
      );
      const report = {
        protocol: AGENT_PROTOCOL,
        agent,
        host: hostname(),
        processes: Object.fromEntries(listed),
        isLeaving,
      };
      publishAgentMessage(this.bus, this.subjects.fromAgent(served), report);
    }
  }
}
