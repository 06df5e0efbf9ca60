import { containerFor } from '../../execution/containers/worker-image.js';
import type { Launcher, LaunchPolicy } from '../../execution/launchers/launcher.js';
import type { Checkpoint } from '../../execution/protocol.js';
import type { AimNode } from '../../metadata/graph.js';
import { InputError } from '../../platform/errors.js';
import type { WorkerProcess } from './worker-process.js';

/** What the controller knows of one AIM, through its restarts and swaps. */
export interface AimRecord {
  /** As it runs now. */
  node: AimNode;
  /** Its place in the graph. */
  readonly index: number;
  readonly slot: WorkerSlot;
  checkpoint?: Checkpoint;
  /** Set once it is gone for good. */
  end?: 'stopped' | 'failed';
  isDegraded: boolean;
  swaps: number;
  /** By its instance of now, and by those that crashed. */
  dropped: number;
  droppedEarlier: number;
}

/** AIMs in one worker share its memory, so it has a limit only if each of them has. */
export function launchPolicyFor(nodes: AimNode[]): LaunchPolicy {
  // An image's own program is held to its limit by its engine, whose client is all that the worker holds.
  const limits = nodes.map(({ program, memoryBytes }) => (program?.isImage ? undefined : memoryBytes));
  const memoryBytes = limits.reduce<number>((sum, limit) => sum + (limit ?? Infinity), 0);
  const foreign = nodes.find(({ program }) => program?.protocol === 'worker');
  return {
    aimCount: nodes.length,
    isLowPriority: nodes.every((node) => node.isLowPriority),
    memoryBytes: memoryBytes < Infinity ? memoryBytes : undefined,
    program: foreign?.program,
    shipped: foreign?.shipped,
    container: containerFor(nodes),
  };
}

/** The place of one worker in a run, which one process after another fills. */
export class WorkerSlot {
  readonly aims: AimRecord[];
  readonly names: ReadonlySet<string>;
  /** AIMs in one worker restart together, so the lowest of their limits counts. */
  readonly restartLimit: number;
  /** The live one, from the first launch on. */
  process!: WorkerProcess;
  restarts = 0;
  /** The incarnation that its AIMs' links know them by. */
  linkIncarnation = 0;
  launches = 0;
  /** Restarts since a process last ran for a good while. */
  recentRestarts = 0;
  /** Of the files that Access may serve it. */
  readonly hashes = new Set<string>();

  constructor(
    readonly name: string,
    readonly launcher: Launcher,
    graph: AimNode[],
  ) {
    const fresh = { slot: this, isDegraded: false, swaps: 0, dropped: 0, droppedEarlier: 0 };
    this.aims = graph.flatMap((node, index) => (node.worker === name ? [{ ...fresh, node, index }] : []));
    this.names = new Set(this.aims.map(({ node }) => node.name));
    const foreign = this.aims.find(({ node }) => node.program?.protocol === 'worker');
    if (foreign && this.aims.length > 1)
      throw new InputError(
        `${foreign.node.name} is a worker of its own, so it cannot share the worker "${name}". Place it alone.`,
      );
    containerFor(this.aims.map(({ node }) => node));
    this.restartLimit = Math.min(...this.aims.map(({ node }) => node.restartLimit));
  }

  get remaining(): AimRecord[] {
    return this.aims.filter(({ end }) => !end);
  }

  /** Each process has subjects of its own, candidates too. */
  nextIncarnation(): number {
    return this.launches++;
  }
}
