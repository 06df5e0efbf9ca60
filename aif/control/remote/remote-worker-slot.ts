import type {
  LaunchedWorker,
  Launcher,
  LaunchPolicy,
  WorkerEvents,
} from '../../execution/launchers/launcher.js';
import type { WorkerIdentity } from '../../execution/protocol.js';
import {
  type AgentOrders,
  type AgentReport,
  type DesiredProcess,
  isSameProcess,
  type LoggedLine,
  type RunningProcess,
} from '../../execution/remote/agent-protocol.js';
import { withTimeout } from '../../platform/timeout.js';

interface AgentInfo {
  id: string;
  host: string;
}

interface RemoteProcess extends DesiredProcess {
  events: WorkerEvents;
  pid: number;
  /** Set once an agent has been ordered to run it. It never changes, or two machines could run the same incarnation. */
  agent?: AgentInfo;
}

/** An agent replaces the assigned one once it has sent this many reports since the assigned one's last. */
const REPORTS_TO_REPLACE = 8;
/** An agent that takes any worker needs this many more, plus one for each worker that it has, so that workers spread out. */
const EXTRA_REPORTS_FOR_ANY = 2;
const KILL_TIMEOUT_MS = 3000;

/**
 * The launcher of one remote worker. It assigns the worker to an agent, holds the processes that the agent should run,
 * and reconciles them with the agent's reports.
 */
export class RemoteWorkerSlot implements Launcher {
  readonly isIsolated = true;
  readonly isRemote = true;
  /** The agent that the worker is assigned to. */
  agent: AgentInfo | undefined;
  /** Unset until the controller has decided whether it takes a run over. */
  generation: string | undefined;

  /** This worker's processes in the assigned agent's last report. */
  private reported: RunningProcess[] | undefined;
  /** By agent, how many reports it has sent since the assigned agent's last. */
  private readonly standbyReports = new Map<string, number>();
  private readonly desired = new Set<RemoteProcess>();
  /** Processes that are being killed, each with the function that ends the wait for it. */
  private readonly exiting = new Map<RemoteProcess, () => void>();
  private hasControllerLeft = false;

  constructor(
    readonly worker: string,
    private readonly onOrdersChanged: () => void,
  ) {}

  get orders(): Omit<AgentOrders, 'term'> {
    const ordered = [...this.desired].filter((process) => process.agent);
    const wanted = ordered.map(({ generation, incarnation, name, policy, hasJoined }) => ({
      generation,
      incarnation,
      name,
      policy,
      hasJoined,
    }));
    return {
      worker: this.worker,
      agent: this.agent?.id,
      wanted: this.generation === undefined ? undefined : wanted,
    };
  }

  /** Whether it has an agent, on which no process of an earlier run is left. */
  get isVacant(): boolean {
    return this.reported?.length === 0;
  }

  isRunning(generation: string, incarnation: number): boolean {
    return (this.reported ?? []).some(
      (reported) => isSameProcess(reported, { generation, incarnation }) && reported.exit === undefined,
    );
  }

  launch(identity: WorkerIdentity, events: WorkerEvents, policy: LaunchPolicy): LaunchedWorker {
    return this.addProcess(identity, events, policy, {});
  }

  adopt(identity: WorkerIdentity, events: WorkerEvents, policy: LaunchPolicy): LaunchedWorker | undefined {
    if (!this.isRunning(this.generation!, identity.incarnation)) return undefined;
    return this.addProcess(identity, events, policy, { agent: this.agent, hasJoined: true });
  }

  /** `load` is given for an agent that takes any worker, and is how many it has already. */
  receiveReport({ agent: id, host, processes, isLeaving }: AgentReport, load?: number): void {
    const reported = Object.hasOwn(processes, this.worker) ? [...processes[this.worker]!] : [];
    if (id !== this.agent?.id) {
      this.standbyReports.set(id, (this.standbyReports.get(id) ?? 0) + 1);
      if (isLeaving || !this.shouldAssignTo(id, reported, load)) return;
      this.assign({ id, host });
    }
    this.standbyReports.clear();
    this.reported = reported;
    if (isLeaving) return this.assign(undefined);
    const findReported = (process: RemoteProcess): RunningProcess | undefined =>
      reported.find((other) => isSameProcess(other, process));
    for (const [process, onExited] of this.exiting) if (!findReported(process)) onExited();
    for (const process of this.desired) this.reconcile(process, findReported(process));
  }

  receiveLine({ line, ...id }: LoggedLine): void {
    for (const process of [...this.desired, ...this.exiting.keys()])
      if (isSameProcess(process, id)) process.events.onLine(String(line));
  }

  /** Call when the controller ends and the processes are to keep running. */
  leave(): void {
    this.hasControllerLeft = true;
    for (const onExited of this.exiting.values()) onExited();
  }

  private shouldAssignTo(agentId: string, reported: RunningProcess[], load: number | undefined): boolean {
    // Until the controller has decided on a takeover, an agent that still runs the worker keeps it.
    if (this.generation === undefined && reported.length > 0 && !this.reported?.length) return true;
    const toReplace = this.agent ? REPORTS_TO_REPLACE : 0;
    const toSpread = load === undefined ? 0 : EXTRA_REPORTS_FOR_ANY + load;
    return this.standbyReports.get(agentId)! >= toReplace + toSpread;
  }

  /** A new process is bound to its agent only here, when a report has just shown that the agent is alive. */
  private reconcile(process: RemoteProcess, reported: RunningProcess | undefined): void {
    if (!process.agent) {
      process.agent = this.agent;
      this.onOrdersChanged();
    }
    process.pid = Number(reported?.pid ?? process.pid);
    if (reported?.exit !== undefined) this.onExit(process, String(reported.exit));
  }

  /** The processes on the agent that had the worker count as ended, so the supervisor restarts them. */
  private assign(agent: AgentInfo | undefined): void {
    this.agent = agent;
    this.reported = undefined;
    for (const onExited of this.exiting.values()) onExited();
    for (const process of this.desired)
      if (process.agent) this.onExit(process, `its "aif worker" on ${process.agent.host} has gone`);
    this.onOrdersChanged();
  }

  private onExit(process: RemoteProcess, reason: string): void {
    this.desired.delete(process);
    process.events.onExit(reason);
  }

  /** An agent kills a process that its orders do not list. */
  private async kill(process: RemoteProcess): Promise<void> {
    if (this.hasControllerLeft) return;
    const wasDesired = this.desired.delete(process);
    if (!wasDesired || !process.agent) return;
    this.onOrdersChanged();
    await withTimeout(KILL_TIMEOUT_MS, new Promise<void>((resolve) => this.exiting.set(process, resolve)));
    this.exiting.delete(process);
  }

  private addProcess(
    { worker: name, incarnation }: WorkerIdentity,
    events: WorkerEvents,
    policy: LaunchPolicy,
    adopted: Partial<RemoteProcess>,
  ): LaunchedWorker {
    const process: RemoteProcess = {
      generation: this.generation!,
      incarnation,
      name,
      policy,
      events,
      pid: 0,
      hasJoined: false,
      ...adopted,
    };
    this.desired.add(process);
    let killing: Promise<void> | undefined;
    return {
      get pid() {
        return process.pid;
      },
      get host() {
        return process.agent?.host;
      },
      onJoin: () => void (process.hasJoined = true),
      kill: () => (killing ??= this.kill(process)),
    };
  }
}
