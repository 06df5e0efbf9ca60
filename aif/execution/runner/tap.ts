// A tap copies an AIM's messages to a listener in the controller, for `aif echo` or for a shadow.
import type { MessageInfo } from '../../communication/links/envelope.js';
import type { TimerProgress } from './aim-clock.js';

/** With `port`, the tap copies that port's messages. Without it, the tap copies every event, as a shadow needs. */
export interface TapRequest {
  id: number;
  aim: string;
  port?: { name: string; isInput: boolean };
}

export interface TappedMessage {
  kind: 'input' | 'output';
  port: string;
  info: MessageInfo;
  payload: Uint8Array;
}

/** The state of an AIM between two events. */
export interface AimState {
  snapshot?: Uint8Array;
  timeMs: number;
  timers: TimerProgress;
  /** The last message of each output that has sent one. */
  lastSent: [port: string, payload: Uint8Array][];
}

/** An event's records are its input, then the outputs that it causes, then `done`. A timer has no input. */
export type TapRecord =
  | TappedMessage
  | { kind: 'done'; tookMs: number; timeMs: number; doneUpToMs: number }
  | ({ kind: 'state' } & AimState);

export interface TapBatch {
  id: number;
  records: TapRecord[];
  /** How many messages were left out after these. */
  skipped: number;
}

export interface TapHost {
  /** Resolves when the listener is ready for more. */
  send(batch: TapBatch): Promise<void>;
  /** Calls back between two events. */
  withState(take: (state: AimState) => void): void;
}

const MAX_BUFFERED = { records: 8192, bytes: 16 * 1024 * 1024 };

function isMessageOn(port: NonNullable<TapRequest['port']>, record: TapRecord): boolean {
  return 'payload' in record && record.port === port.name && (record.kind === 'input') === port.isInput;
}

/**
 * Sends records to one listener, in batches. It never delays the AIM: if the listener is slow, records are skipped.
 */
class Tap {
  private records: TapRecord[] = [];
  private bytes = 0;
  private skipped = 0;
  private sending: Promise<void> | undefined;
  /** A shadow needs the AIM's state before any record, and again after a gap. `new` and `rejoining` wait for it. */
  private phase: 'new' | 'following' | 'full' | 'rejoining';

  constructor(
    private readonly request: TapRequest,
    private readonly host: TapHost,
  ) {
    this.phase = request.port ? 'following' : 'new';
    if (!request.port) this.requestState();
  }

  add(record: TapRecord): void {
    const { port } = this.request;
    const isMessage = 'payload' in record;
    if (port && !isMessageOn(port, record)) return;
    if (this.records.length >= MAX_BUFFERED.records || this.bytes >= MAX_BUFFERED.bytes) this.phase = 'full';
    if (this.phase === 'following') {
      // The payload is copied, because an output's bytes are valid only until its next message is encoded.
      this.records.push(isMessage ? { ...record, payload: new Uint8Array(record.payload) } : record);
      this.bytes += isMessage ? record.payload.length : 0;
    } else if (this.phase !== 'new' && (port || record.kind === 'input')) {
      this.skipped++;
    }
    this.sending ??= this.sendAll();
  }

  /** Resolves when the listener has received every record that was added. */
  async drained(): Promise<void> {
    await this.sending;
  }

  /** Sends what is held, whether the listener is ready or not. */
  async flush(): Promise<void> {
    const batch = { id: this.request.id, records: this.records, skipped: this.skipped };
    this.records = [];
    this.bytes = 0;
    this.skipped = 0;
    if (this.phase === 'full') {
      this.phase = this.request.port ? 'following' : 'rejoining';
      if (!this.request.port) this.requestState();
    }
    await this.host.send(batch).catch(() => undefined);
  }

  private requestState(): void {
    this.host.withState((state) => {
      this.phase = 'following';
      this.add({ kind: 'state', ...state });
    });
  }

  private async sendAll(): Promise<void> {
    await new Promise(setImmediate);
    while (this.records.length > 0 || this.skipped > 0) await this.flush();
    this.sending = undefined;
  }
}

/** All the taps on one AIM. */
export class Taps {
  private readonly taps = new Map<number, Tap>();

  constructor(private readonly host: TapHost) {}

  /** Check this before building a record, so that records cost nothing while there is no tap. */
  get isOn(): boolean {
    return this.taps.size > 0;
  }

  set(requests: TapRequest[]): void {
    for (const id of this.taps.keys())
      if (!requests.some((request) => request.id === id)) this.taps.delete(id);
    for (const request of requests)
      if (!this.taps.has(request.id)) this.taps.set(request.id, new Tap(request, this.host));
  }

  add(record: TapRecord): void {
    for (const tap of this.taps.values()) tap.add(record);
  }

  /** Call before a handover, so that listeners get all of this instance's records before any of its replacement's. */
  flush(): void {
    for (const tap of this.taps.values()) void tap.flush();
  }

  async drained(): Promise<void> {
    await Promise.all([...this.taps.values()].map((tap) => tap.drained()));
  }
}
