import type { Bus } from './bus.js';

/** Stands between one AIM's ports and its buses. While it is shut, traffic both ways waits, in order. */
export class TrafficBuffer {
  private waiting: (() => void)[] | undefined;
  private readonly gated = new Map<Bus, Bus>();

  get isShut(): boolean {
    return this.waiting !== undefined;
  }

  shut(): void {
    this.waiting ??= [];
  }

  open(): void {
    // What a waiting message sets off queues up behind the rest.
    for (const pass of this.waiting ?? []) pass();
    this.waiting = undefined;
  }

  before(bus: Bus): Bus {
    if (!this.gated.has(bus)) this.gated.set(bus, this.wrap(bus));
    return this.gated.get(bus)!;
  }

  private wrap(bus: Bus): Bus {
    return {
      publish: (subject, bytes) => {
        if (this.waiting) this.waiting.push(() => bus.publish(subject, bytes));
        else bus.publish(subject, bytes);
      },
      subscribe: (subject, handler) =>
        bus.subscribe(subject, (bytes) => {
          if (this.waiting) this.waiting.push(() => handler(bytes));
          else handler(bytes);
        }),
      flush: () => bus.flush(),
      close: () => bus.close(),
    };
  }
}
