import type { Bus, Subscription } from '../../communication/bus/bus.js';
import type { Subjects } from '../../communication/bus/subjects.js';
import {
  AGENT_PROTOCOL,
  type AgentOrders,
  type AgentReport,
  type LoggedLine,
  publishAgentMessage,
  REPEAT_MS,
  subscribeAgentMessages,
} from '../../execution/remote/agent-protocol.js';
import type { Stream } from '../../storage/jetstream/stream-names.js';
import { RemoteWorkerSlot } from './remote-worker-slot.js';

/** A host's name comes from the network, and goes into logs. */
function sanitizeHost(host: unknown): string {
  return String(host)
    .replace(/[^\w.-]/g, '')
    .slice(0, 64);
}

/**
 * The controller's side of the agent protocol. An agent is an `aif worker` process on another machine. This passes
 * agents' reports to the remote workers' slots, sends each slot's orders, and notices other controllers of the run.
 */
export class AgentCoordinator {
  readonly slots = new Map<string, RemoteWorkerSlot>();
  /** When another controller of this run last sent orders, by `performance.now()`. */
  rivalSeenAtMs = -Infinity;
  /** The highest term of any other controller that was seen. */
  rivalTerm = 0;
  /** The stream from which agents fetch code. */
  files: Stream | undefined;

  private term: number | undefined;
  private readonly subscriptions: Subscription[];
  private readonly timer = setInterval(() => this.slots.forEach((slot) => this.sendOrders(slot)), REPEAT_MS);
  private readonly warned = new Set<string | undefined>();
  private isClosed = false;

  constructor(
    private readonly bus: Bus,
    private readonly subjects: Subjects,
    workers: string[],
    private readonly events: { onWarning(message: string): void; onSuperseded(): void },
  ) {
    for (const worker of workers) {
      const slot: RemoteWorkerSlot = new RemoteWorkerSlot(worker, () => this.sendOrders(slot));
      this.slots.set(worker, slot);
    }
    // An agent that takes any worker reports on the subject that names none.
    const subscribe = (worker?: string): Subscription =>
      subscribeAgentMessages<AgentReport | LoggedLine>(bus, subjects.fromAgent(worker), (message) =>
        this.receive(message, worker),
      );
    this.subscriptions = [
      ...[undefined, ...workers].map(subscribe),
      subscribeAgentMessages<AgentOrders>(bus, subjects.toAgents(), ({ term }) => this.onOrdersSeen(term)),
    ];
  }

  /** Until this is called, the coordinator only listens. */
  startTerm(term: number): void {
    this.term = term;
  }

  /** Workers that have not been killed keep running. */
  close(): void {
    this.isClosed = true;
    clearInterval(this.timer);
    for (const subscription of this.subscriptions) subscription.unsubscribe();
    for (const slot of this.slots.values()) slot.leave();
  }

  private sendOrders(slot: RemoteWorkerSlot): void {
    const { term, files } = this;
    if (term !== undefined && !this.isClosed)
      publishAgentMessage(this.bus, this.subjects.toAgents(slot.worker), { ...slot.orders, term, files });
  }

  private onOrdersSeen(term: number): void {
    if (term === this.term) return;
    this.rivalSeenAtMs = performance.now();
    this.rivalTerm = Math.max(this.rivalTerm, term);
    if (this.term !== undefined && term > this.term) this.events.onSuperseded();
  }

  /** A message on a worker's own subject is trusted for that worker alone, whatever it names. */
  private receive(message: AgentReport | LoggedLine, worker: string | undefined): void {
    if ('line' in message) return this.slots.get(worker ?? message.worker)?.receiveLine(message);
    const report = { ...message, host: sanitizeHost(message.host) };
    if (report.protocol !== AGENT_PROTOCOL) {
      if (this.warned.has(worker)) return;
      this.warned.add(worker);
      return this.events.onWarning(
        `The "aif worker" on ${report.host} is of another release, and is not used.`,
      );
    }
    if (worker !== undefined) return this.slots.get(worker)!.receiveReport(report);
    const slots = [...this.slots.values()];
    for (const slot of slots) {
      // It is counted again for each slot, since the agent may just have been given the one before.
      const load = slots.filter(({ agent }) => agent?.id === report.agent).length;
      slot.receiveReport(report, load);
    }
  }
}
