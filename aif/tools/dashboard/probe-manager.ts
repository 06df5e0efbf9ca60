import type { Echo, EchoRequest, Operations, Session } from '../../control/operations.js';
import { messageOf } from '../../platform/errors.js';
import { createSerialQueue } from '../../platform/serial-queue.js';
import type { Instrument, Probe } from './instrument.js';
import type { AimView, Panel } from './protocol.js';

/** After this many messages the probes detach until the next poll, so that a fast run does not pay to copy them all. */
export const MAX_MESSAGES_PER_POLL = 600;

/** An echo request for a port, and the listener for its messages. */
type Subscription = [EchoRequest, (echo: Echo) => void];

/** Attaches the instruments' probes to a run's ports. An instrument that throws loses only its own panels. */
export class ProbeManager {
  private readonly enqueue = createSerialQueue();
  private readonly errors = new Map<Instrument, string>();
  private sessions: Session<void>[] | undefined;
  private receivedCount = 0;

  constructor(
    private readonly run: Pick<Operations, 'echo'>,
    private readonly instruments: Instrument[],
  ) {}

  /** The probes that stay attached for the whole run, and so must be in place before it starts. */
  get permanentEchoes(): Subscription[] {
    return this.subscriptions({ isPermanent: true });
  }

  /** Attaches the other probes, until `suspend` is called or they have received `MAX_MESSAGES_PER_POLL` messages. */
  startSampling(): Promise<void> {
    this.receivedCount = 0;
    return this.enqueue(async () => {
      if (this.sessions) return;
      const echoes = this.subscriptions({ isPermanent: false }).map(([request, listener]) =>
        this.run.echo(request, (echo) => {
          if (++this.receivedCount <= MAX_MESSAGES_PER_POLL) listener(echo);
          else if (this.receivedCount === MAX_MESSAGES_PER_POLL + 1) void this.stopSampling();
        }),
      );
      // An echo fails if its AIM has ended, or was swapped for one without the port.
      this.sessions = (await Promise.allSettled(echoes)).flatMap((echo) =>
        echo.status === 'fulfilled' ? [echo.value] : [],
      );
    });
  }

  read(aims: AimView[]): Panel[] {
    const isSample = this.receivedCount > MAX_MESSAGES_PER_POLL;
    return this.instruments.flatMap((instrument, at) => {
      const panels = this.guarded(instrument, () => instrument.read(aims)) ?? [];
      const error = this.errors.get(instrument);
      this.errors.delete(instrument);
      if (error !== undefined)
        return [
          ...panels,
          { title: `Fault ${at + 1}`, note: `Some figures could not be worked out: ${error}` },
        ];
      if (!isSample || instrument.probes.every(({ isStanding }) => isStanding)) return panels;
      return panels.map((panel) => ({
        ...panel,
        note: `${panel.note} The run is fast, so this is a sample.`,
      }));
    });
  }

  /** Detaches the sampling probes, once no page is open. */
  async suspend(): Promise<void> {
    await this.stopSampling();
    for (const instrument of this.instruments) this.guarded(instrument, () => instrument.rest?.());
  }

  private stopSampling(): Promise<void> {
    return this.enqueue(async () => {
      const { sessions = [] } = this;
      this.sessions = undefined;
      await Promise.allSettled(sessions.map((session) => session.stop()));
    });
  }

  private subscriptions({ isPermanent }: { isPermanent: boolean }): Subscription[] {
    return this.instruments.flatMap((instrument) =>
      instrument.probes
        .filter(({ isStanding = false }) => isStanding === isPermanent)
        .map((probe) => this.subscriptionOf(instrument, probe)),
    );
  }

  private subscriptionOf(instrument: Instrument, probe: Probe): Subscription {
    const listener = (echo: Echo): void => {
      if (echo.kind === 'message') this.guarded(instrument, () => probe.hear(echo.message as never));
    };
    return [{ port: `${probe.aim}.${probe.port}`, isInput: probe.isInput }, listener];
  }

  /** Runs an instrument's code, and saves any error for the next `read` to show. */
  private guarded<Result>(instrument: Instrument, action: () => Result): Result | undefined {
    try {
      return action();
    } catch (error) {
      this.errors.set(instrument, messageOf(error));
      return undefined;
    }
  }
}
