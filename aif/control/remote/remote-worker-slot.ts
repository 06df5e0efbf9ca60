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

interface Placed extends DesiredProcess {
  events: WorkerEvents;
  pid: number;
  /** Set once it has been ordered. It never moves, or two machines could run the same incarnation. */
  agent?: { id: string; host: string };
}

/** An agent takes a worker over when it has reported so often since the chosen one last did. */
const REPORTS_TO_REPLACE = 8;
/** One that takes any worker waits a little longer, and the longer the more it has, so that they spread. */
const REPORTS_FOR_ANY = 2;
const KILL_PATIENCE_MS = 3000;

/** The place of one remote worker: which agent holds it, and the processes that this is to run. */
export class RemoteWorkerSlot implements Launcher {
  readonly isIsolated = true;
  readonly isRemote = true;
  agent: { id: string; host: string } | undefined;
  /** Unset until the controller has decided whether it takes a run over. */
  generation: string | undefined;

  /** What each agent that was heard lately runs of this worker. */
  private readonly listings = new Map<string, RunningProcess[]>();
  private readonly rivals = new Map<string, number>();
  private readonly placed = new Set<Placed>();
  private readonly waitingForEnd = new Map<Placed, () => void>();
  private isLeft = false;

  constructor(
    readonly worker: string,
    private readonly onChange: () => void,
  ) {}

  get orders(): Omit<AgentOrders, 'term'> {
    const { worker, agent, generation } = this;
    const ordered = [...this.placed].filter((process) => process.agent);
    const wanted = ordered.map(({ generation, incarnation, name, policy, hasJoined }) => ({
      generation,
      incarnation,
      name,
      policy,
      hasJoined,
    }));
    return { worker, agent: agent?.id, wanted: generation === undefined ? undefined : wanted };
  }

  /** Whether it has an agent, on which nothing is left of any earlier run. */
  get isVacant(): boolean {
    return this.agent !== undefined && this.listings.get(this.agent.id)?.length === 0;
  }

  isRunning(generation: string, incarnation: number): boolean {
    const listed = this.listings.get(this.agent?.id ?? '') ?? [];
    return listed.some((each) => isSameProcess(each, { generation, incarnation }) && each.exit === undefined);
  }

  launch(identity: WorkerIdentity, events: WorkerEvents, policy: LaunchPolicy): LaunchedWorker {
    return this.place(identity, events, policy, {});
  }

  adopt(identity: WorkerIdentity, events: WorkerEvents, policy: LaunchPolicy): LaunchedWorker | undefined {
    if (!this.isRunning(this.generation!, identity.incarnation)) return undefined;
    return this.place(identity, events, policy, { agent: this.agent, hasJoined: true });
  }

  /** `load` is how many workers the agent holds, if it is one that takes any. */
  hear({ agent: id, host, processes, isLeaving }: AgentReport, load?: number): void {
    const listed = Object.hasOwn(processes, this.worker) ? [...processes[this.worker]!] : [];
    if (id !== this.agent?.id) {
      const reports = (this.rivals.get(id) ?? 0) + 1;
      this.rivals.set(id, reports);
      // Before anything is decided, the one that still runs the worker keeps it.
      const isHolder =
        this.generation === undefined &&
        listed.length > 0 &&
        !this.listings.get(this.agent?.id ?? '')?.length;
      const needed =
        (this.agent ? REPORTS_TO_REPLACE : 0) + (load === undefined ? 0 : REPORTS_FOR_ANY + load);
      if (isLeaving || (reports < needed && !isHolder)) return;
      this.choose({ id, host });
    }
    this.rivals.clear();
    this.listings.set(id, listed);
    if (isLeaving) return this.choose(undefined);
    for (const [process, resolve] of this.waitingForEnd)
      if (!listed.some((each) => isSameProcess(each, process))) resolve();
    for (const process of this.placed)
      this.follow(
        process,
        listed.find((each) => isSameProcess(each, process)),
      );
  }

  hearLine({ line, ...id }: LoggedLine): void {
    for (const process of [...this.placed, ...this.waitingForEnd.keys()])
      if (isSameProcess(process, id)) process.events.onLine(String(line));
  }

  /** The controller goes, and the processes stay. */
  leave(): void {
    this.isLeft = true;
    for (const resolve of this.waitingForEnd.values()) resolve();
  }

  /** A process is ordered only from an agent that has just been heard. */
  private follow(process: Placed, running: RunningProcess | undefined): void {
    if (!process.agent) {
      process.agent = this.agent;
      this.onChange();
    }
    process.pid = Number(running?.pid ?? process.pid);
    if (running?.exit !== undefined) this.end(process, String(running.exit));
  }

  private choose(agent: RemoteWorkerSlot['agent']): void {
    this.agent = agent;
    this.listings.clear();
    for (const resolve of this.waitingForEnd.values()) resolve();
    for (const process of this.placed)
      if (process.agent) this.end(process, `its "aif worker" on ${process.agent.host} has gone`);
    this.onChange();
  }

  private end(process: Placed, reason: string): void {
    this.placed.delete(process);
    process.events.onExit(reason);
  }

  private place(
    { worker: name, incarnation }: WorkerIdentity,
    events: WorkerEvents,
    policy: LaunchPolicy,
    known: Partial<Placed>,
  ): LaunchedWorker {
    const process: Placed = {
      generation: this.generation!,
      incarnation,
      name,
      policy,
      events,
      pid: 0,
      hasJoined: false,
      ...known,
    };
    this.placed.add(process);
    let ending: Promise<unknown> | undefined;
    const kill = async (): Promise<void> => {
      if (this.isLeft || !this.placed.delete(process) || !process.agent) return;
      this.onChange();
      await withTimeout(
        KILL_PATIENCE_MS,
        new Promise<void>((resolve) => this.waitingForEnd.set(process, resolve)),
      );
      this.waitingForEnd.delete(process);
    };
    return {
      get pid() {
        return process.pid;
      },
      get host() {
        return process.agent?.host;
      },
      onJoin: () => void (process.hasJoined = true),
      kill: async () => void (await (ending ??= kill())),
    };
  }
}
