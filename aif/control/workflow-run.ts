import { randomBytes } from 'node:crypto';
import { AccessServer } from '../access/access-server.js';
import { inlineLauncher } from '../execution/launchers/inline-launcher.js';
import type { Failure } from '../execution/protocol.js';
import { createServices } from '../execution/services/server.js';
import { formatFinding } from '../metadata/findings.js';
import type { Graph } from '../metadata/graph.js';
import { loadWorkflow } from '../metadata/load-workflow.js';
import { selectAims } from '../metadata/select-aims.js';
import {
  describeFileError,
  InputError,
  isInputError,
  messageOf,
  RunError,
  suggest,
} from '../platform/errors.js';
import { aifHome } from '../platform/paths.js';
import { describeOrigin } from '../storage/trace/trace-origin.js';
import { checkTracePath, TraceWriter } from '../storage/trace/trace-writer.js';
import { Boundary, CONTROLLER_WORKER } from './boundary.js';
import { checkBusChoice, openTransport, type Transport } from './broker/transport.js';
import { DirectiveStore } from './directive-store.js';
import { echoTo, findPorts } from './echo.js';
import { shutDownGracefully } from './graceful-shutdown.js';
import { LOG_LEVELS } from './logs.js';
import { OperationHandler } from './operation-handler.js';
import type {
  Echo,
  EchoRequest,
  Operations,
  Replacement,
  RunStats,
  Session,
  ShadowRequest,
} from './operations.js';
import type { Deployment } from './remote/deployment.js';
import { laterTrace, remoteWorkers, widenOwnLinks } from './remote/remote-setup.js';
import { type AimReport, gatherStats, reportOn } from './reports.js';
import type { PreparedWorkflow, RunOptions, RunResult, RunStatus } from './run-options.js';
import { Supervisor, type Timeouts } from './supervision/supervisor.js';
import { WorkerRegistry } from './supervision/worker-registry.js';
import type { ShadowReport } from './swap/shadow.js';
import type { SwapResult } from './swap/swap.js';

export type { PreparedWorkflow, RunOptions, RunResult, RunStatus };

const DEFAULT_TIMEOUTS: Timeouts = { startMs: 120_000, livenessMs: 10_000, stopMs: 5000 };

/** One run of a workflow. It handles no signal and never exits the process. */
export class WorkflowRun implements Operations {
  readonly id = randomBytes(6).toString('hex');
  /** As it was launched. Swaps do not change it. */
  readonly graph: Graph;
  /** Resolves when the run has ended and all its processes are gone. It never rejects. */
  readonly result: Promise<RunResult>;

  private readonly timeouts: Timeouts;
  private readonly hosted: PreparedWorkflow['hosted'];
  /** Writes that wait for room. The end of the run releases them. */
  private readonly blockedWrites = new Set<() => void>();
  private readonly remoteWorkers: string[];
  private readonly ending = new AbortController();
  private deployment: Deployment | undefined;
  private resolveResult!: (result: RunResult) => void;
  private opening: Promise<void> | undefined;
  private transport: Transport | undefined;
  private trace: TraceWriter | undefined;
  private boundary: Boundary | undefined;
  private supervisor: Supervisor | undefined;
  private operating: OperationHandler | undefined;
  private status: RunStatus | undefined;
  private error: Failure | undefined;
  private isInputOpen: boolean;
  /** Workers can no longer be told to stop: the broker has gone, or they are left to another controller. */
  private isOutOfTouch = false;
  private onQuiet = (): void => this.proceed();

  /** Reads and checks the workflow, and throws an `InputError` if it cannot run. Nothing is started yet. */
  constructor(
    private readonly workflow: string | PreparedWorkflow,
    private readonly options: RunOptions = {},
  ) {
    checkBusChoice(options.bus ?? 'auto');
    const { graph, warnings } =
      typeof workflow === 'string' ? loadWorkflow(workflow, options) : { ...workflow, warnings: [] };
    this.hosted = typeof workflow === 'string' ? undefined : workflow.hosted;
    for (const warning of warnings) this.warn(formatFinding(warning));
    this.graph = graph;
    this.remoteWorkers = remoteWorkers(graph, options);
    this.isInputOpen = graph.inputs.length > 0;
    this.timeouts = { ...DEFAULT_TIMEOUTS, ...options.timeouts };
    this.result = new Promise((resolve) => (this.resolveResult = resolve));
  }

  private get busChoice(): string {
    const { bus = 'auto' } = this.options;
    return bus === 'auto' ? (this.graph.bus ?? bus) : bus;
  }

  /** Each AIM's process and counts, as they are now. */
  get aims(): AimReport[] {
    const { supervisor } = this;
    return supervisor?.registry.aims.map((aim) => reportOn(aim, supervisor)) ?? [];
  }

  /** Resolves to true once every AIM is running, or to false if the run ended first; `result` then says why. */
  async start(): Promise<boolean> {
    if (this.opening) throw new Error('a run can be started only once');
    if (this.status) return false;
    this.opening = this.open().catch((error: unknown) => {
      if (this.ending.signal.aborted) return;
      this.end('failed', { message: messageOf(error), isInputError: isInputError(error) });
    });
    await this.opening;
    if (this.status) return false;
    const starting = this.deployment
      ?.start(this.supervisor!)
      .catch((error: unknown) => this.end('failed', { message: messageOf(error) }));
    if (!(await (starting ?? this.supervisor!.start()))) return false;
    this.operating = new OperationHandler(this.supervisor!, (message) => this.log('info', message));
    return true;
  }

  /** Sends a message to one of the workflow's inputs. Resolves when there is room for the next. */
  async write(port: string, message: unknown, key?: string): Promise<void> {
    if (this.supervisor?.phase !== 'running' || this.status)
      throw new RunError('the workflow is not running');
    if (!this.isInputOpen) throw new RunError("the workflow's input has been ended");
    const inputs = this.graph.inputs.map(({ name }) => name);
    if (!inputs.includes(port))
      throw new InputError(`the workflow has no input "${port}". ${suggest(String(port), inputs)}`);
    const written = this.boundary!.write(port, message, key);
    await new Promise<void>((resolve, reject) => {
      this.blockedWrites.add(resolve);
      void written.then(resolve, reject).finally(() => this.blockedWrites.delete(resolve));
    });
  }

  /** No more input will come, so the run completes once no message or timer is left. */
  endInput(): void {
    this.isInputOpen = false;
    this.supervisor?.watch();
  }

  /** Stops the run in order, whatever state it is in. */
  stop(): Promise<RunResult> {
    this.end('stopped');
    return this.result;
  }

  /** Ends this controller, and leaves remote workers running for the next. With none, it is `stop`. */
  leave(): Promise<RunResult> {
    if (this.deployment && !this.status) {
      this.isOutOfTouch = true;
      this.deployment.close();
      this.log('info', 'The remote workers are left running, for the next controller.');
    }
    return this.stop();
  }

  /** Ends the run as failed, in order, for a fault that only the host can see. */
  abort(error: Failure): Promise<RunResult> {
    this.end('failed', error);
    return this.result;
  }

  async stats(): Promise<RunStats> {
    const { id, graph, supervisor } = this;
    const aims = supervisor ? await gatherStats(supervisor) : [];
    const underWay = supervisor?.directives.isPaused ? 'paused' : 'running';
    const state = this.status ? 'stopping' : this.operating ? underWay : 'starting';
    const { name: workflow, clock, inputs, outputs } = graph;
    return { id, workflow, state, clock, inputs, outputs, atMs: Date.now(), aims };
  }

  async pause(): Promise<void> {
    await this.operator.setPaused(true);
  }

  async resume(): Promise<void> {
    await this.operator.setPaused(false);
  }

  aimStatus(aim: string): Promise<AimReport[]> {
    return new Promise((resolve) => resolve(selectAims(aim, this.aims)));
  }

  async pauseAim(aim: string): Promise<AimReport[]> {
    return this.operator.setAimPaused(aim, true);
  }

  async resumeAim(aim: string): Promise<AimReport[]> {
    return this.operator.setAimPaused(aim, false);
  }

  async stopAim(aim: string): Promise<AimReport[]> {
    const stopped = await this.operator.stopAim(aim);
    if (this.aims.every(({ status }) => status === 'dead')) this.end('stopped');
    return stopped;
  }

  async swap(replacement: Replacement = {}, signal?: AbortSignal): Promise<SwapResult> {
    return this.operator.swap(replacement, signal);
  }

  async shadow(
    request: ShadowRequest,
    onReport?: (reports: ShadowReport[]) => void,
  ): Promise<Session<ShadowReport[]>> {
    return this.operator.shadow(request, onReport);
  }

  async echo(request: EchoRequest, listener: (echo: Echo) => void | Promise<void>): Promise<Session<void>> {
    return this.operator.echo(request, listener);
  }

  /** For a subclass: called before anything is started, and before `result` resolves. */
  protected onOpen?(): Promise<void>;
  protected onEnd?(result: RunResult): Promise<void>;
  /** For a subclass: listeners that get a port's messages from the very first, as `echo` cannot. They must not throw. */
  protected initialEchoes?(): [EchoRequest, (echo: Echo) => void][];

  private get operator(): OperationHandler {
    if (this.status) throw new RunError('the run has ended, or is ending.');
    if (!this.operating) throw new RunError('the run is still starting. Try again when it runs.');
    return this.operating;
  }

  private async open(): Promise<void> {
    const { graph, options } = this;
    if (options.record !== undefined) await checkTracePath(options.record, graph);
    await this.onOpen?.();
    const access = await AccessServer.pinAll(graph.aims);
    const isDeployed = this.remoteWorkers.length > 0;
    const run = isDeployed ? options.name! : this.id;
    const { signal } = this.ending;
    const transport = await openTransport(this.busChoice, {
      ...{ ...options, run, graph },
      waiting: isDeployed ? { signal, onWait: (message) => this.log('info', message) } : undefined,
      // With no broker, AIMs share the host's process, which its author must get to know.
      onWarning: (message) => (options.onLog ? this.warn(message) : process.emitWarning(message)),
      onRefusal: (message) =>
        this.operating || this.status ? this.warn(message) : this.end('failed', { message }),
      onBrokerExit: (reason) => {
        if (!this.transport) return;
        this.isOutOfTouch = true;
        this.end('failed', { message: `nats-server ${reason}` });
      },
    });
    this.transport = transport;
    const deployment = isDeployed ? await this.deploy(run, transport, access) : undefined;
    if (options.record !== undefined) {
      const { workflow } = this;
      const origin =
        typeof workflow === 'string' ? describeOrigin(workflow, options, graph, access) : undefined;
      const file = deployment?.isTakenOver ? laterTrace(options.record, deployment.term) : options.record;
      this.trace = await TraceWriter.create(file, graph, origin);
    }
    const boundary = (this.boundary = new Boundary(
      graph,
      options.onOutput,
      this.trace,
      this.hosted,
      options.onSecret,
    ));
    const ownLauncher = inlineLauncher(transport.bus, (node) => boundary.definitionOf(node));
    const registry: WorkerRegistry = new WorkerRegistry({
      run,
      deployment,
      clock: graph.clock,
      logLevel: options.logLevel ?? 'info',
      aims: boundary.aims,
      links: deployment ? widenOwnLinks(boundary.links) : boundary.links,
      bus: transport.bus,
      access,
      services: deployment?.services ?? createServices(options.home ?? aifHome(), graph.name, access),
      livenessOf: (node) => options.timeouts?.livenessMs ?? node.livenessMs ?? this.timeouts.livenessMs,
      launcherFor: (worker) =>
        worker === CONTROLLER_WORKER
          ? ownLauncher
          : (deployment?.agents.posts.get(worker) ?? transport.launcher),
      tapped: (batch, aims) => director.onTapped(batch, aims),
      onLog: (record) => options.onLog?.(record),
    });
    const director = new DirectiveStore(registry, this.timeouts.stopMs);
    for (const [request, listener] of this.initialEchoes?.() ?? []) {
      for (const port of findPorts(request, boundary.aims)) {
        const tap = { aim: port.aim, port: { name: port.spec.name, isInput: port.isInput } };
        await director.addTap(tap, echoTo(port, listener));
      }
    }
    this.supervisor = new Supervisor(registry, director, this.timeouts, {
      onStarted: () => void this.trace?.commit(),
      onQuiet: () => this.onQuiet(),
      onFinish: () => this.end('completed'),
      onFatal: (failure) => this.end('failed', failure),
      onWarning: (message) => this.warn(message),
      onInfo: (message) => this.log('info', message),
    });
  }

  private async deploy(run: string, transport: Transport, access: AccessServer): Promise<Deployment> {
    const { Deployment } = await import('./remote/deployment.js');
    const hasSecrets = this.graph.aims.some(({ outputs }) => outputs.some(({ isSecret }) => isSecret));
    this.deployment = new Deployment({
      ...{ run, graph: this.graph, workers: this.remoteWorkers, access, signal: this.ending.signal },
      bus: (transport as Transport & { kind: 'nats' }).bus,
      taps: [this.options.record !== undefined, this.options.onSecret !== undefined && hasSecrets],
      log: (level, message) => this.log(level, message),
      onSuperseded: () => {
        void this.leave();
        this.end('failed', { message: `another controller has taken ${run} over` });
      },
    });
    await this.deployment.open();
    return this.deployment;
  }

  /** Nothing is in flight: step the clock, or end a run that has nothing left to wait for. */
  private proceed(): void {
    const supervisor = this.supervisor!;
    if (this.status || supervisor.phase !== 'running' || supervisor.directives.isPaused) return;
    const isStepped = this.graph.clock === 'stepped';
    if (supervisor.quiescence.nextTimerMs < Infinity) {
      if (isStepped) supervisor.advance();
    } else if (this.graph.inputs.length > 0 ? !this.isInputOpen : isStepped) {
      this.end('completed');
    }
  }

  private end(status: RunStatus, error?: Failure): void {
    const isFirst = this.status === undefined;
    // A failure while the run winds down still fails it, and a stop cuts a long wind-down short.
    if (isFirst || (this.status !== 'failed' && status !== 'completed'))
      [this.status, this.error] = [status, error];
    this.ending.abort();
    if (isFirst) void this.shutDown().then(this.resolveResult);
  }

  private async shutDown(): Promise<RunResult> {
    await this.opening;
    const { supervisor, transport } = this;
    await this.operating?.refuseMore();
    if (supervisor?.phase === 'running' && !this.isOutOfTouch) {
      await shutDownGracefully(supervisor, {
        isCompleted: () => this.status === 'completed',
        nextQuiet: () => new Promise((resolve) => (this.onQuiet = () => resolve(true))),
        fail: (message) => this.end('failed', { message }),
        warn: (message) => this.warn(message),
      });
    }
    await supervisor?.close();
    this.deployment?.close();
    await this.operating?.close();
    for (const resolve of this.blockedWrites) resolve();
    await this.closeTrace();
    this.transport = undefined;
    await transport?.close();
    const result: RunResult = {
      status: this.status!,
      bus: transport?.kind ?? (this.busChoice === 'inline' ? 'inline' : 'nats'),
      aims: this.aims,
      outputs: Object.fromEntries(this.boundary?.outputs ?? []),
      ...(this.error && { error: this.error }),
    };
    await this.onEnd?.(result);
    return result;
  }

  /** A run that never got going has nothing to put in the place of an earlier trace. */
  private async closeTrace(): Promise<void> {
    const hasRun = this.supervisor?.haveAllStarted || (this.operating && this.status !== 'failed');
    await (hasRun ? this.trace?.close(this.aims) : this.trace?.discard())?.catch((error: unknown) => {
      this.end('failed', {
        message: `${this.options.record}: cannot write the trace: ${describeFileError(error)}`,
      });
    });
  }

  private warn(message: string): void {
    this.log('warn', message);
  }

  protected log(level: keyof typeof LOG_LEVELS, msg: string): void {
    this.options.onLog?.({ level: LOG_LEVELS[level], time: Date.now(), msg });
  }
}

/** Runs a workflow to its end, with no input. */
export async function runWorkflow(workflow: string, options: RunOptions = {}): Promise<RunResult> {
  const run = new WorkflowRun(workflow, options);
  if ((await run.start()) && run.graph.inputs.length > 0) run.endInput();
  return run.result;
}
