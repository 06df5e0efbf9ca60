import type { MessageInfo } from '../../communication/links/envelope.js';
import type { TimerProgress } from './aim-clock.js';

/** A request to be told what an AIM does: on one port, or with no port all that a shadow needs. */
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

/** Where an AIM stands between two events. */
export interface AimState {
  snapshot?: Uint8Array;
  timeMs: number;
  timers: TimerProgress;
  /** The last message of each output that has sent one. */
  lastSent: [port: string, payload: Uint8Array][];
}

/** An input comes first, then the outputs that it causes, then `done`. A timer has no input. */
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

export interface TapOutlets {
  /** Resolves when the listener is ready for more. */
  send(batch: TapBatch): Promise<void>;
  /** Calls back between two events. */
  withState(take: (state: AimState) => void): void;
}

const MAX_HELD = { records: 8192, bytes: 16 * 1024 * 1024 };

/** Copies what an AIM does to a listener, and never holds the AIM up: what the listener is too slow for is counted. */
class Tap {
  private records: TapRecord[] = [];
  private bytes = 0;
  private skipped = 0;
  private sending: Promise<void> | undefined;
  /** A shadow must begin, and begin again after a gap, from the AIM's state. */
  private phase: 'new' | 'following' | 'full' | 'rejoining';

  constructor(
    private readonly request: TapRequest,
    private readonly outlets: TapOutlets,
  ) {
    this.phase = request.port ? 'following' : 'new';
    if (!request.port) this.join();
  }

  add(record: TapRecord): void {
    const { port } = this.request;
    const isMessage = 'payload' in record;
    if (port && !(isMessage && record.port === port.name && (record.kind === 'input') === port.isInput))
      return;
    if (this.records.length >= MAX_HELD.records || this.bytes >= MAX_HELD.bytes) this.phase = 'full';
    if (this.phase === 'following') {
      // An output's bytes last only until its next message is encoded.
      this.records.push(isMessage ? { ...record, payload: new Uint8Array(record.payload) } : record);
      this.bytes += isMessage ? record.payload.length : 0;
    } else if (this.phase !== 'new' && (port || record.kind === 'input')) {
      this.skipped++;
    }
    this.sending ??= this.sendAll();
  }

  /** Resolves when the listener has had all that was added. */
  async drained(): Promise<void> {
    await this.sending;
  }

  /** Sends what is held, whether the listener is ready or not. */
  async flush(): Promise<void> {
    const batch = { id: this.request.id, records: this.records, skipped: this.skipped };
    [this.records, this.bytes, this.skipped] = [[], 0, 0];
    if (this.phase === 'full') {
      this.phase = this.request.port ? 'following' : 'rejoining';
      if (!this.request.port) this.join();
    }
    await this.outlets.send(batch).catch(() => undefined);
  }

  private join(): void {
    this.outlets.withState((state) => {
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

  constructor(private readonly outlets: TapOutlets) {}

  /** Ask first, so that a record costs nothing while nobody listens. */
  get isOn(): boolean {
    return this.taps.size > 0;
  }

  set(requests: TapRequest[]): void {
    for (const id of this.taps.keys())
      if (!requests.some((request) => request.id === id)) this.taps.delete(id);
    for (const request of requests)
      if (!this.taps.has(request.id)) this.taps.set(request.id, new Tap(request, this.outlets));
  }

  add(record: TapRecord): void {
    for (const tap of this.taps.values()) tap.add(record);
  }

  /** Before a handover, so that listeners have all of this instance's before any of the next one's. */
  flush(): void {
    for (const tap of this.taps.values()) void tap.flush();
  }

  async drained(): Promise<void> {
    await Promise.all([...this.taps.values()].map((tap) => tap.drained()));
  }
}
