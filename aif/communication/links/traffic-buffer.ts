import type { Bus } from '../bus/bus.js';

/** Stands between one AIM's ports and its buses. While it is shut, traffic both ways waits, in order. */
export class TrafficBuffer {
  private waiting: (() => void)[] | undefined;
  private readonly gated = new Map<Bus, Bus>();

  get isHolding(): boolean {
    return this.waiting !== undefined;
  }

  hold(): void {
    this.waiting ??= [];
  }

  release(): void {
    // What a waiting message sets off queues up behind the rest.
    for (const pass of this.waiting ?? []) pass();
    this.waiting = undefined;
  }

  wrap(bus: Bus): Bus {
    if (!this.gated.has(bus)) this.gated.set(bus, this.createWrapper(bus));
    return this.gated.get(bus)!;
  }

  private createWrapper(bus: Bus): Bus {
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
