import type { AccessServer } from '../access/access-server.js';
import type { Link } from '../communication/link.js';
import type { Launcher } from '../execution/launcher.js';
import type { AimPlan, ControllerApi, WorkerPlan } from '../execution/protocol.js';
import type { AimNode } from '../metadata/graph.js';
import type { ClockMode } from '../sdk/clock.js';
import { verifyInstalled } from '../store/installed.js';
import { CONTROLLER_WORKER } from './boundary.js';
import { Ledger } from './ledger.js';
import { type RunContext, WorkerProcess } from './worker-process.js';
import { type AimRecord, policyFor, WorkerSlot } from './worker-slot.js';

export interface RosterOptions extends RunContext {
  clock: ClockMode;
  logLevel: string;
  aims: AimNode[];
  links: Link[];
  access: AccessServer;
  livenessOf(node: AimNode): number;
  launcherFor(worker: string): Launcher;
  tapped: ControllerApi['tapped'];
}

/** The workers and AIMs of a run, and the plans that they are started with. */
export class Roster {
  readonly slots: WorkerSlot[];
  /** The workflow's AIMs, without the controller's own. */
  readonly aims: AimRecord[];
  readonly ledger: Ledger;

  private readonly launched = new Set<WorkerProcess>();

  constructor(readonly options: RosterOptions) {
    const workers = [...new Set(options.aims.map((aim) => aim.worker))];
    this.slots = workers.map((name) => new WorkerSlot(name, options.launcherFor(name), options.aims));
    this.aims = this.slots
      .flatMap((slot) => (slot.name === CONTROLLER_WORKER ? [] : slot.aims))
      .sort((a, b) => a.index - b.index);
    this.ledger = new Ledger(options.links, workers);
  }

  /** Every process that has not ended, candidates too. */
  get processes(): WorkerProcess[] {
    return [...this.launched].filter(({ state }) => state !== 'down');
  }

  get running(): WorkerProcess[] {
    return this.slots.map(({ process }) => process).filter((process) => process?.state === 'running');
  }

  get gone(): string[] {
    return this.slots.flatMap((slot) => slot.aims.flatMap(({ node, end }) => (end ? [node.name] : [])));
  }

  slot(name: string): WorkerSlot {
    return this.slots.find((slot) => slot.name === name)!;
  }

  /** Starts a process for the AIMs that remain in a slot, from their checkpoints. */
  launch(slot: WorkerSlot): WorkerProcess {
    const aims = slot.remaining;
    const process = this.start(
      slot,
      slot.name,
      aims.map(({ node }) => node),
      () => {
        // Installed code is read from disk again at each restart.
        for (const { node } of slot.restarts > 0 ? aims : [])
          verifyInstalled(node.module ?? node.program!.file);
        const plans = aims.map((aim) => ({ ...this.planAim(aim, aim.node), checkpoint: aim.checkpoint }));
        return this.planWorker(slot, plans);
      },
    );
    slot.linkIncarnation = process.launch.incarnation;
    return process;
  }

  /** Starts a process with no AIM yet, to try `node` out in. */
  launchCandidate({ slot }: AimRecord, node: AimNode, name = slot.name): WorkerProcess {
    return this.start(slot, name, [node], () => this.planWorker(slot, []));
  }

  planAim({ index, slot, swaps, node: current }: AimRecord, node: AimNode): AimPlan {
    const { links, access } = this.options;
    const lossy = links.filter(({ to, isLossless }) => to.aim === node.name && !isLossless);
    return {
      node: { ...node, livenessMs: this.options.livenessOf(node) },
      index,
      incarnation: slot.linkIncarnation,
      swaps: node === current ? swaps : swaps + 1,
      resources: access.resourcesOf(node),
      lossyPositions: Object.fromEntries(lossy.map((link) => [link.id, this.ledger.consumedOn(link)])),
    };
  }

  async close(graceMs: number): Promise<void> {
    await Promise.all([...this.launched].map((process) => process.kill(process.isUp ? graceMs : 0)));
  }

  private planWorker(slot: WorkerSlot, aims: AimPlan[]): WorkerPlan {
    const { clock, logLevel, links } = this.options;
    const own = new Set(slot.aims.map(({ node }) => node.name));
    return {
      clock,
      logLevel,
      isDurable: slot.restarts < slot.restartLimit,
      links: links.filter(({ from, to }) => own.has(from.aim) || own.has(to.aim)),
      aims,
    };
  }

  private start(slot: WorkerSlot, worker: string, nodes: AimNode[], plan: () => WorkerPlan): WorkerProcess {
    for (const old of this.launched) if (old.state === 'down') this.launched.delete(old);
    const process = new WorkerProcess(this.options, {
      worker,
      incarnation: slot.nextIncarnation(),
      launcher: slot.launcher,
      policy: policyFor(nodes),
      livenessMs: Math.max(...nodes.map((node) => this.options.livenessOf(node))),
      plan,
      tapped: this.options.tapped,
    });
    this.launched.add(process);
    return process;
  }
}
