import type { Bus } from '../communication/bus.js';
import { Peer } from '../communication/peer.js';
import { Subjects } from '../communication/subjects.js';
import type { LaunchedWorker, Launcher } from '../execution/launcher.js';
import {
  type Checkpoint,
  type ControllerApi,
  type Failure,
  type Progress,
  PROTOCOL_VERSION,
  type WorkerApi,
  type WorkerPlan,
} from '../execution/protocol.js';
import type { AimNode } from '../metadata/graph.js';
import { type LogRecord, parseLogLine } from './logs.js';
import type { Services } from './services.js';

/** What a slot needs from its supervisor. */
export interface SlotOwner {
  run: string;
  bus: Bus;
  services: Services;
  planFor(slot: WorkerSlot): WorkerPlan;
  onProgress(slot: WorkerSlot, progress: Progress): void;
  onFailure(slot: WorkerSlot, failure: Failure): void;
  onFinish(): void;
  onLog(record: LogRecord): void;
}

/** How much of what a process printed is shown when it dies. */
const TAIL_LINES = 15;

/** The controller's side of one worker, through all of its incarnations. */
export class WorkerSlot {
  state: 'starting' | 'ready' | 'running' | 'down' = 'down';
  /** Counts launches from 0, so it is also the number of restarts. */
  incarnation = -1;
  pid = 0;
  /** Liveness checks since the worker was last heard. */
  silentChecks = 0;
  peer!: Peer<WorkerApi>;
  readonly checkpoints = new Map<string, Checkpoint>();

  private launched: LaunchedWorker | undefined;
  private abandonLaunch: (() => void) | undefined;
  private dropped: number[] = [];
  private droppedEarlier: number[] = [];

  constructor(
    readonly name: string,
    readonly aims: AimNode[],
    private readonly launcher: Launcher,
    private readonly owner: SlotOwner,
  ) {}

  /** AIMs in one worker restart together, so the lowest of their limits counts. */
  get restartLimit(): number {
    return Math.min(...this.aims.map((aim) => aim.restartLimit));
  }

  get isUp(): boolean {
    return this.state === 'ready' || this.state === 'running';
  }

  droppedBy(aim: AimNode): number {
    const at = this.aims.indexOf(aim);
    return (this.droppedEarlier[at] ?? 0) + (this.dropped[at] ?? 0);
  }

  /** Starts the next incarnation. Resolves when it is ready, and rejects if it is killed first. */
  async launch(): Promise<void> {
    const { run, bus } = this.owner;
    const incarnation = ++this.incarnation;
    this.state = 'starting';
    this.droppedEarlier = this.aims.map((aim) => this.droppedBy(aim));
    this.dropped = [];
    const subjects = new Subjects(run);
    const send = subjects.toWorker(this.name, incarnation);
    const receive = subjects.toController(this.name, incarnation);
    const isCurrent = (): boolean => this.incarnation === incarnation && this.state !== 'down';
    await new Promise<void>((resolve, reject) => {
      this.abandonLaunch = () => reject(new Error('the worker has ended'));
      this.peer = new Peer(bus, { send, receive }, this.createApi(resolve));
      bus
        .flush()
        .then(() => isCurrent() && this.spawn(isCurrent))
        .catch(reject);
    });
  }

  async kill(graceMs?: number): Promise<void> {
    if (this.state !== 'down') this.peer.close();
    this.state = 'down';
    this.abandonLaunch?.();
    await this.launched?.kill(graceMs);
  }

  private spawn(isCurrent: () => boolean): void {
    const tail: string[] = [];
    this.launched = this.launcher.launch(
      { run: this.owner.run, worker: this.name, incarnation: this.incarnation },
      {
        onLine: (line) => {
          const { record, isPrinted } = parseLogLine(line, this.name);
          if (isPrinted && tail.push(line) > TAIL_LINES) tail.shift();
          this.owner.onLog(record);
        },
        onExit: (reason) => {
          const output = tail.length > 0 ? `. Its last output:\n  ${tail.join('\n  ')}` : '';
          if (isCurrent()) this.owner.onFailure(this, { message: reason + output });
        },
      },
      { isLowPriority: this.aims.every((aim) => aim.isLowPriority) },
    );
    this.pid = this.launched.pid;
  }

  private createApi(onReady: () => void): ControllerApi {
    const { owner } = this;
    return {
      ...owner.services,
      join: ({ protocol }) => {
        if (protocol === PROTOCOL_VERSION) return owner.planFor(this);
        throw new Error(
          `the worker speaks protocol ${protocol}, and the controller speaks ${PROTOCOL_VERSION}`,
        );
      },
      ready: () => {
        this.state = 'ready';
        onReady();
      },
      progress: (progress) => {
        this.silentChecks = 0;
        this.dropped = progress.dropped;
        owner.onProgress(this, progress);
      },
      failed: (failure) => owner.onFailure(this, failure),
      finish: () => owner.onFinish(),
      checkpoint: ({ aim, checkpoint }) => void this.checkpoints.set(aim, checkpoint),
    };
  }
}
