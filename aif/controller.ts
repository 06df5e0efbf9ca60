// The library's entry point for starting and operating workflows: MPAI-AIF's Controller.
import { OutputQueues } from './control/management/output-queues.js';
import { RemoteRun } from './control/management/remote-run.js';
import { chooseRecord, type ListedRecord, listRecords } from './control/management/run-records.js';
import type { RunResult } from './control/workflow-run.js';
import { createError, InputError, RunError, suggest } from './platform/errors.js';
import { aifHome } from './platform/paths.js';
import { FileStore } from './storage/file-store.js';
import type { KeyValueStore } from './storage/storage.js';
import { DashboardRun, type DashboardRunOptions } from './tools/dashboard/dashboard-run.js';

export interface WorkflowOptions extends DashboardRunOptions {
  /** The outputs whose messages are queued, to be read through `ports`. */
  reads?: string[];
}

/** MPAI's calls on ports. Writing is `Workflow.write`. */
export type Ports = Pick<OutputQueues, 'read' | 'probe' | 'countPending' | 'reset' | 'select'>;

/** A workflow that a `Controller` has started. */
export class Workflow extends DashboardRun {
  /** The store that its AIMs know as `storage.shared`. */
  readonly storage: KeyValueStore;

  private readonly queues: OutputQueues;

  constructor(workflow: string, options: WorkflowOptions) {
    const { reads = [], onOutput } = options;
    const queues = new OutputQueues(reads);
    super(workflow, {
      ...options,
      async onOutput(port, message, info) {
        await onOutput?.(port, message, info);
        await queues.put(port.name, { message, info });
      },
    });
    const outputs = this.graph.outputs.map(({ name }) => name);
    const unknown = reads.find((port) => !outputs.includes(port));
    if (unknown !== undefined)
      throw new InputError(`reads: there is no output "${unknown}". ${suggest(unknown, outputs)}`);
    this.queues = queues;
    this.storage = new FileStore(this.home, this.graph.name, null);
    void this.result.then(() => queues.close());
  }

  get ports(): Ports {
    return this.queues;
  }

  override stop(): Promise<RunResult> {
    this.queues.removeLimit();
    return super.stop();
  }
}

/** Starts any number of workflows, and reaches those of other processes. It handles no signal and never exits its host. */
export class Controller {
  readonly home: string;

  private readonly started = new Set<Workflow>();
  private isDestroyed = false;

  constructor({ home = aifHome() }: { home?: string } = {}) {
    this.home = home;
  }

  /** The workflows that this controller started, and that have not ended. */
  get workflows(): Workflow[] {
    return [...this.started];
  }

  /** Resolves when every AIM runs. If the workflow cannot start, it rejects, and nothing is left running. */
  async start(workflow: string, options: WorkflowOptions = {}): Promise<Workflow> {
    if (this.isDestroyed) throw new RunError('the controller has been destroyed.');
    const run = new Workflow(workflow, { home: this.home, ...options });
    this.started.add(run);
    void run.result.then(() => this.started.delete(run));
    if (await run.start()) return run;
    const { error } = await run.result;
    throw createError(error ?? { message: 'it was stopped before it had started.' });
  }

  /** Every run under its home, whoever started it, oldest first. */
  list(): Promise<ListedRecord[]> {
    return listRecords(this.home);
  }

  /** Connects to a live run under its home, by name or id. If only one is live, it need not be named. */
  async attach(run?: string): Promise<RemoteRun> {
    const record = chooseRecord(this.home, await this.list(), run);
    if (record.isLive) return new RemoteRun(record);
    if (run === undefined)
      throw new InputError(
        `no workflow is running under ${this.home}. "aif ps --all" lists those that have ended.`,
      );
    const reason = record.ending ? 'has ended' : 'has ended, since its controller was killed';
    throw new RunError(`${record.name} ${reason}. "aif logs ${record.id}" shows its log.`);
  }

  /** Stops its own workflows, and resolves when their processes are gone. */
  async destroy(): Promise<RunResult[]> {
    this.isDestroyed = true;
    return Promise.all(this.workflows.map((run) => run.stop()));
  }
}
