import type { Bus } from '../../communication/bus/bus.js';
import { Subjects } from '../../communication/bus/subjects.js';
import { RpcPeer } from '../../communication/rpc-peer.js';
import type { LaunchedWorker, Launcher, LaunchPolicy } from '../../execution/launchers/launcher.js';
import { formatMegabytes, type ProcessUsage, usageOf } from '../../execution/launchers/process-usage.js';
import {
  type ControllerApi,
  type Failure,
  PROTOCOL_VERSION,
  type WorkerApi,
  type WorkerPlan,
} from '../../execution/protocol.js';
import type { Services } from '../../execution/services/server.js';
import { InputError, isInputError, messageOf } from '../../platform/errors.js';
import { type LogRecord, parseLogLine } from '../logs.js';

/** What every worker of a run shares. */
export interface RunContext {
  run: string;
  bus: Bus;
  onLog(record: LogRecord): void;
}

/** What a worker tells the controller while it is the live one for its AIMs. */
export type WorkerReports = Pick<ControllerApi, 'progress' | 'failed' | 'finish' | 'checkpoint' | 'health'>;

export interface Launch {
  worker: string;
  incarnation: number;
  launcher: Launcher;
  policy: LaunchPolicy;
  livenessMs: number;
  services: Services;
  /** For one that an earlier controller launched: the term of this one. */
  adoptedIn?: number;
  plan(): WorkerPlan | Promise<WorkerPlan>;
  tapped: ControllerApi['tapped'];
}

/** How much of what a process printed is shown when it dies. */
const TAIL_LINES = 15;

/** The controller's side of one incarnation of a worker. */
export class WorkerProcess {
  /** A candidate need not be heard from: loading an AIM may block its thread, and has a deadline of its own. */
  state: 'starting' | 'ready' | 'candidate' | 'running' | 'down' = 'starting';
  /** When it began to run, by `performance.now()`. */
  runningSinceMs = Infinity;
  /** Liveness checks since it was last heard. */
  silentChecks = 0;
  /** Memory checks in a row that found it over its limit. */
  heavyChecks = 0;
  /** Its size before it loaded any AIM. Undefined where that cannot be measured. */
  emptyBytes: number | undefined;
  /** Unset while it is only a candidate, or once it has been replaced. A failure then just ends it. */
  reports: WorkerReports | undefined;
  readonly peer: RpcPeer<WorkerApi>;
  /** Rejects if it ends first. */
  readonly ready: Promise<void>;

  private launched: LaunchedWorker | undefined;
  private abandon!: (reason: Error) => void;

  constructor(
    private readonly context: RunContext,
    readonly launch: Launch,
  ) {
    const { worker, incarnation } = launch;
    const subjects = new Subjects(context.run);
    const [send, receive] = [
      subjects.toWorker(worker, incarnation),
      subjects.toController(worker, incarnation),
    ];
    let onReady!: () => void;
    this.ready = new Promise((resolve, reject) => ([onReady, this.abandon] = [resolve, reject]));
    this.peer = new RpcPeer(
      context.bus,
      { send, receive },
      this.createApi(onReady),
      (launch.adoptedIn ?? 0) * 2 ** 32,
    );
    this.ready.catch(() => undefined);
    if (launch.adoptedIn !== undefined) {
      this.state = 'running';
      this.spawn();
      return;
    }
    context.bus
      .flush()
      .then(() => this.state === 'starting' && this.spawn())
      .catch((error: unknown) => this.fail({ message: messageOf(error), isInputError: isInputError(error) }));
  }

  get pid(): number {
    return this.launched?.pid ?? 0;
  }

  get host(): string | undefined {
    return this.launched?.host;
  }

  /** Undefined where it cannot be measured, as on another machine. */
  get usage(): ProcessUsage | undefined {
    return this.launch.launcher.isRemote ? undefined : usageOf(this.pid);
  }

  get isUp(): boolean {
    return this.state === 'ready' || this.state === 'running';
  }

  /** Calls that wait for it fail with `reason`. */
  async kill(graceMs?: number, reason = new Error('the worker has ended')): Promise<void> {
    if (this.state !== 'down') this.peer.close(reason);
    this.state = 'down';
    this.abandon(reason);
    await this.launched?.kill(graceMs);
  }

  fail(failure: Failure): void {
    if (this.state === 'down') return;
    if (this.reports) return this.reports.failed(failure);
    void this.kill(0, new (failure.isInputError ? InputError : Error)(failure.message));
  }

  private spawn(): void {
    const { worker, incarnation, launcher, policy, adoptedIn } = this.launch;
    const tail: string[] = [];
    let isOutOfHeap = false;
    this.launched = launcher[adoptedIn === undefined ? 'launch' : 'adopt']?.(
      { run: this.context.run, worker, incarnation },
      {
        onLine: (line) => {
          const { record, isPrinted } = parseLogLine(line, worker);
          if (isPrinted && tail.push(line) > TAIL_LINES) tail.shift();
          isOutOfHeap ||= line.includes('JavaScript heap out of memory');
          this.context.onLog(record);
        },
        onExit: (reason) => {
          // V8 can give up between two of our checks.
          if (policy.memoryBytes && isOutOfHeap)
            return this.fail({
              message: `it ran out of memory, and its limit is ${formatMegabytes(policy.memoryBytes)}`,
            });
          const output = tail.length > 0 ? `. Its last output:\n  ${tail.join('\n  ')}` : '';
          this.fail({ message: reason + output });
        },
      },
      policy,
    );
    if (!this.launched) setImmediate(() => this.fail({ message: 'it ended while there was no controller' }));
  }

  private createApi(onReady: () => void): ControllerApi {
    return {
      ...this.launch.services,
      join: ({ protocol }) => {
        if (protocol !== PROTOCOL_VERSION)
          throw new Error(
            `the worker speaks protocol ${protocol}, and the controller speaks ${PROTOCOL_VERSION}`,
          );
        if (this.state !== 'starting') throw new Error('the worker has joined already');
        this.launched?.onJoin?.();
        if (this.launch.launcher.isIsolated) this.emptyBytes ??= this.usage?.memoryBytes;
        return this.launch.plan();
      },
      ready: () => {
        if (this.state === 'starting') this.state = 'ready';
        onReady();
      },
      progress: (progress) => {
        this.silentChecks = 0;
        this.reports?.progress(progress);
      },
      failed: (failure) => this.fail(failure),
      finish: () => this.reports?.finish(null),
      checkpoint: (saved) => this.reports?.checkpoint(saved),
      health: (change) => this.reports?.health(change),
      tapped: (batch) => this.launch.tapped(batch),
    };
  }
}
