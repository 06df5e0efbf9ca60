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

/** The controller's side of its agents: it hears their reports, and gives each post's orders. */
export class AgentCoordinator {
  readonly posts: Map<string, RemoteWorkerSlot>;
  /** When another controller of this run was last heard. */
  rivalHeardMs = -Infinity;
  rivalTerm = 0;
  files: Stream | undefined;

  private term: number | undefined;
  private readonly subscriptions: Subscription[];
  private readonly timer = setInterval(() => this.posts.forEach((post) => this.order(post)), REPEAT_MS);
  private readonly warned = new Set<string>();
  private isClosed = false;

  constructor(
    private readonly bus: Bus,
    private readonly subjects: Subjects,
    workers: string[],
    private readonly events: { onWarning(message: string): void; onSuperseded(): void },
  ) {
    this.posts = new Map(
      workers.map((worker) => [
        worker,
        new RemoteWorkerSlot(worker, () => this.order(this.posts.get(worker)!)),
      ]),
    );
    const listen = (worker?: string): Subscription =>
      subscribeAgentMessages<AgentReport | LoggedLine>(bus, subjects.fromAgent(worker), (message) =>
        this.take(message, worker),
      );
    this.subscriptions = [
      ...[undefined, ...workers].map(listen),
      subscribeAgentMessages<AgentOrders>(bus, subjects.toAgents(), ({ term }) => {
        if (term === this.term) return;
        [this.rivalHeardMs, this.rivalTerm] = [performance.now(), Math.max(this.rivalTerm, term)];
        if (term > (this.term ?? Infinity)) events.onSuperseded();
      }),
    ];
  }

  /** From now on it gives orders. */
  command(term: number): void {
    this.term = term;
  }

  /** Workers that have not been killed go on. */
  close(): void {
    this.isClosed = true;
    clearInterval(this.timer);
    for (const subscription of this.subscriptions) subscription.unsubscribe();
    for (const post of this.posts.values()) post.leave();
  }

  private order(post: RemoteWorkerSlot): void {
    const { term, files } = this;
    if (term !== undefined && !this.isClosed)
      publishAgentMessage(this.bus, this.subjects.toAgents(post.worker), { ...post.orders, term, files });
  }

  /** What comes on a worker's own subject counts for that worker alone. */
  private take(message: AgentReport | LoggedLine, worker: string | undefined): void {
    if ('line' in message) return this.posts.get(worker ?? message.worker)?.hearLine(message);
    const { protocol, agent } = message;
    const host = String(message.host)
      .replace(/[^\w.-]/g, '')
      .slice(0, 64);
    if (protocol !== AGENT_PROTOCOL) {
      if (this.warned.size < this.warned.add(worker ?? '').size)
        this.events.onWarning(`The "aif worker" on ${host} is of another release, and is not used.`);
      return;
    }
    if (worker !== undefined) return this.posts.get(worker)!.hear({ ...message, host });
    const posts = [...this.posts.values()];
    for (const post of posts)
      post.hear({ ...message, host }, posts.filter((each) => each.agent?.id === agent).length);
  }
}
