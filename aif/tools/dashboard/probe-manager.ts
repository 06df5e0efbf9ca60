import type { Echo, EchoRequest, Operations, Session } from '../../control/operations.js';
import { messageOf } from '../../platform/errors.js';
import { createSerialQueue } from '../../platform/serial-queue.js';
import type { Instrument, Probe } from './instrument.js';
import type { AimView, Panel } from './protocol.js';

/** Past this, ports are left alone until the next reading, so that a fast run does not pay for copies of everything. */
export const MAX_MESSAGES_PER_POLL = 600;

/** Connects instruments to a run's ports. An instrument that throws costs its own panels, and nothing else. */
export class ProbeManager {
  private readonly enqueue = createSerialQueue();
  private readonly errors = new Map<Instrument, string>();
  private sessions: Session<void>[] | undefined;
  private receivedCount = 0;

  constructor(
    private readonly run: Pick<Operations, 'echo'>,
    private readonly instruments: Instrument[],
  ) {}

  /** Those to put in place before the run starts. */
  get permanentEchoes(): [EchoRequest, (echo: Echo) => void][] {
    return this.listeners(true);
  }

  /** Listens until `rest`, or until it has heard its fill. */
  startSampling(): Promise<void> {
    this.receivedCount = 0;
    return this.enqueue(async () => {
      if (this.sessions) return;
      const echoes = this.listeners(false).map(([request, listener]) =>
        this.run.echo(request, (echo) => {
          if (++this.receivedCount <= MAX_MESSAGES_PER_POLL) listener(echo);
          else if (this.receivedCount === MAX_MESSAGES_PER_POLL + 1) void this.stopSampling();
        }),
      );
      // An AIM may have ended, or been swapped for one without the port.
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

  private listeners(areStanding: boolean): [EchoRequest, (echo: Echo) => void][] {
    const listener = (instrument: Instrument, probe: Probe) => (echo: Echo) => {
      if (echo.kind === 'message') this.guarded(instrument, () => probe.hear(echo.message as never));
    };
    return this.instruments.flatMap((instrument) =>
      instrument.probes
        .filter(({ isStanding = false }) => isStanding === areStanding)
        .map((probe): [EchoRequest, (echo: Echo) => void] => [
          { port: `${probe.aim}.${probe.port}`, isInput: probe.isInput },
          listener(instrument, probe),
        ]),
    );
  }

  private guarded<Result>(instrument: Instrument, action: () => Result): Result | undefined {
    try {
      return action();
    } catch (error) {
      this.errors.set(instrument, messageOf(error));
      return undefined;
    }
  }
}
