import type { Echo, EchoRequest, Operations, Session } from '../../control/operations.js';
import { messageOf } from '../../platform/errors.js';
import { createSerialQueue } from '../../platform/serial-queue.js';
import type { Instrument, Probe } from './instrument.js';
import type { AimView, Panel } from './protocol.js';

/** Past this, ports are left alone until the next reading, so that a fast run does not pay for copies of everything. */
export const MAX_MESSAGES_A_READING = 600;

/** Connects instruments to a run's ports. An instrument that throws costs its own panels, and nothing else. */
export class Probes {
  private readonly inTurn = createSerialQueue();
  private readonly faults = new Map<Instrument, string>();
  private sessions: Session<void>[] | undefined;
  private heard = 0;

  constructor(
    private readonly run: Pick<Operations, 'echo'>,
    private readonly instruments: Instrument[],
  ) {}

  /** Those to put in place before the run starts. */
  get standing(): [EchoRequest, (echo: Echo) => void][] {
    return this.listeners(true);
  }

  /** Listens until `rest`, or until it has heard its fill. */
  listen(): Promise<void> {
    this.heard = 0;
    return this.inTurn(async () => {
      if (this.sessions) return;
      const echoes = this.listeners(false).map(([request, listener]) =>
        this.run.echo(request, (echo) => {
          if (++this.heard <= MAX_MESSAGES_A_READING) listener(echo);
          else if (this.heard === MAX_MESSAGES_A_READING + 1) void this.stop();
        }),
      );
      // An AIM may have ended, or been swapped for one without the port.
      this.sessions = (await Promise.allSettled(echoes)).flatMap((echo) =>
        echo.status === 'fulfilled' ? [echo.value] : [],
      );
    });
  }

  read(aims: AimView[]): Panel[] {
    const isSample = this.heard > MAX_MESSAGES_A_READING;
    return this.instruments.flatMap((instrument, at) => {
      const panels = this.guarded(instrument, () => instrument.read(aims)) ?? [];
      const fault = this.faults.get(instrument);
      this.faults.delete(instrument);
      if (fault !== undefined)
        return [
          ...panels,
          { title: `Fault ${at + 1}`, note: `Some figures could not be worked out: ${fault}` },
        ];
      if (!isSample || instrument.probes.every(({ isStanding }) => isStanding)) return panels;
      return panels.map((panel) => ({
        ...panel,
        note: `${panel.note} The run is fast, so this is a sample.`,
      }));
    });
  }

  async rest(): Promise<void> {
    await this.stop();
    for (const instrument of this.instruments) this.guarded(instrument, () => instrument.rest?.());
  }

  private stop(): Promise<void> {
    return this.inTurn(async () => {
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
      this.faults.set(instrument, messageOf(error));
      return undefined;
    }
  }
}
