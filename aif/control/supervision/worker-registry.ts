import type { AccessServer } from '../../access/access-server.js';
import type { Link } from '../../communication/links/link.js';
import type { Launcher } from '../../execution/launchers/launcher.js';
import type { AimPlan, WorkerPlan } from '../../execution/protocol.js';
import type { TapBatch } from '../../execution/runner/tap.js';
import { restrictServices, type Services } from '../../execution/services/server.js';
import type { AimNode, ClockMode } from '../../metadata/graph.js';
import { verifyInstalled } from '../../store/installed.js';
import { CONTROLLER_WORKER } from '../boundary.js';
import { QuiescenceDetector } from '../quiescence-detector.js';
import type { Deployment } from '../remote/deployment.js';
import { type Launch, type RunContext, WorkerProcess } from './worker-process.js';
import { type AimRecord, launchPolicyFor, WorkerSlot } from './worker-slot.js';

export interface RegistryOptions extends RunContext {
  clock: ClockMode;
  logLevel: string;
  aims: AimNode[];
  links: Link[];
  access: AccessServer;
  livenessOf(node: AimNode): number;
  launcherFor(worker: string): Launcher;
  services: Services;
  /** If some workers are remote. */
  deployment?: Deployment;
  tapped(batch: TapBatch, aims: ReadonlySet<string>): Promise<void>;
}

/** The workers and AIMs of a run, and the plans that they are started with. */
export class WorkerRegistry {
  readonly slots: WorkerSlot[];
  /** The workflow's AIMs, without the controller's own. */
  readonly aims: AimRecord[];
  readonly quiescence: QuiescenceDetector;

  private readonly launched = new Set<WorkerProcess>();

  constructor(readonly options: RegistryOptions) {
    const workers = [...new Set(options.aims.map((aim) => aim.worker))];
    this.slots = workers.map((name) => new WorkerSlot(name, options.launcherFor(name), options.aims));
    this.aims = this.slots
      .flatMap((slot) => (slot.name === CONTROLLER_WORKER ? [] : slot.aims))
      .sort((a, b) => a.index - b.index);
    this.quiescence = new QuiescenceDetector(options.links, workers);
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
      async () => {
        // The next controller must know of this process before it saves a checkpoint.
        await this.options.deployment?.stateStore.save();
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

  /** Takes back the process that an earlier controller left in a slot. It fails by itself if that has gone. */
  adopt(slot: WorkerSlot, incarnation: number, term: number): WorkerProcess {
    const nodes = slot.aims.map((aim) => this.planAim(aim, aim.node).node);
    return this.start(slot, slot.name, nodes, () => this.planWorker(slot, []), {
      incarnation,
      adoptedIn: term,
    });
  }

  /** Starts a process with no AIM yet, to try `node` out in. */
  launchCandidate({ slot }: AimRecord, node: AimNode, name = slot.name): WorkerProcess {
    return this.start(slot, name, [node], () => this.planWorker(slot, []));
  }

  planAim({ index, slot, swaps, node: current }: AimRecord, node: AimNode): AimPlan {
    const { links, access } = this.options;
    const lossy = links.filter(({ to, isLossless }) => to.aim === node.name && !isLossless);
    const resources = access.resourcesOf(node);
    for (const { hash } of Object.values(resources).flatMap(({ files }) => files)) slot.hashes.add(hash);
    return {
      node: { ...node, livenessMs: this.options.livenessOf(node) },
      index,
      incarnation: slot.linkIncarnation,
      swaps: node === current ? swaps : swaps + 1,
      resources,
      lossyPositions: Object.fromEntries(lossy.map((link) => [link.id, this.quiescence.consumedOn(link)])),
    };
  }

  async close(graceMs: number): Promise<void> {
    await Promise.all([...this.launched].map((process) => process.kill(process.isUp ? graceMs : 0)));
  }

  private planWorker(slot: WorkerSlot, aims: AimPlan[]): WorkerPlan {
    const { clock, logLevel, links, deployment } = this.options;
    const own = slot.names;
    return {
      clock,
      logLevel,
      isDurable: slot.restarts < slot.restartLimit,
      // JetStream holds each AIM's checkpoint under a key of its own.
      storesTogether: !deployment,
      links: links.filter(({ from, to }) => own.has(from.aim) || own.has(to.aim)),
      aims,
      streams: deployment?.streamsOf(slot.name, [...own]),
    };
  }

  private start(
    slot: WorkerSlot,
    worker: string,
    nodes: AimNode[],
    plan: Launch['plan'],
    adopted?: Pick<Launch, 'incarnation' | 'adoptedIn'>,
  ): WorkerProcess {
    for (const old of this.launched) if (old.state === 'down') this.launched.delete(old);
    const process = new WorkerProcess(this.options, {
      worker,
      ...(adopted ?? { incarnation: slot.nextIncarnation() }),
      services: restrictServices(this.options.services, {
        aims: [...slot.names],
        hashes: slot.hashes,
        mayWrite: worker === slot.name,
      }),
      launcher: slot.launcher,
      policy: { ...launchPolicyFor(nodes), workerCount: this.slots.length },
      livenessMs: Math.max(...nodes.map((node) => this.options.livenessOf(node))),
      plan,
      tapped: (batch) => this.options.tapped(batch, slot.names),
    });
    this.launched.add(process);
    return process;
  }
}
