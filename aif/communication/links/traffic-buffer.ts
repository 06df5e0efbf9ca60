import type { Bus } from '../bus/bus.js';

/**
 * Sits between one AIM's ports and its buses. During a swap it holds the traffic in both directions, in order,
 * until it is known whether this instance continues.
 */
export class TrafficBuffer {
  private held: (() => void)[] | undefined;
  private readonly wrappers = new Map<Bus, Bus>();

  get isHolding(): boolean {
    return this.held !== undefined;
  }

  hold(): void {
    this.held ??= [];
  }

  release(): void {
    // Traffic that a released message causes is appended to the list, and so keeps its order.
    for (const deliver of this.held ?? []) deliver();
    this.held = undefined;
  }

  /** The same bus, with its traffic passing through this buffer. */
  wrap(bus: Bus): Bus {
    if (!this.wrappers.has(bus)) this.wrappers.set(bus, this.createWrapper(bus));
    return this.wrappers.get(bus)!;
  }

  private createWrapper(bus: Bus): Bus {
    return {
      publish: (subject, bytes) => {
        if (this.held) this.held.push(() => bus.publish(subject, bytes));
        else bus.publish(subject, bytes);
      },
      subscribe: (subject, handler) =>
        bus.subscribe(subject, (bytes, isShared) => {
          if (this.held) this.held.push(() => handler(bytes, isShared));
          else handler(bytes, isShared);
        }),
      flush: () => bus.flush(),
      close: () => bus.close(),
    };
  }
}
