import type { ErrorReply, Reply, Request } from '../protocol.generated.js';
import { MAX_REQUEST_BYTES, tryParse } from '../protocol.js';
import { type ClientTransport, type ClientTransportOptions, openTransport } from './transport.js';

/**
 * The code `unreachable` means that no sidecar can be reached just now. The other codes are those of its
 * error replies.
 */
export class SidecarError extends Error {
  override readonly name = 'SidecarError';

  constructor(
    readonly code: ErrorReply['code'] | 'unreachable',
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

export interface SidecarConnectionOptions extends ClientTransportOptions {
  nowMs(): number;
  /** It must not throw. */
  onError(error: SidecarError): void;
}

interface Unanswered {
  sentAtMs: number;
  length: number;
  onReply(reply: Reply): void;
  onDropped(): void;
}

/** One connection attempt. Whatever is sent before it opens waits in `unsent`. */
interface Attempt {
  transport?: ClientTransport;
  unsent: string[];
}

/** The bounds of the exponential backoff between attempts. */
export const RETRY_MS = { first: 100, max: 2000 };
/** A sidecar that leaves a request unanswered for this long counts as gone. */
export const SILENCE_MS = 5000;
const MAX_UNANSWERED = { requests: 8192, length: 16 * 1024 * 1024 };

/**
 * Sends requests while a sidecar is reachable, and otherwise drops them. It has no timer: calls to `send`
 * drive its timeouts and reconnection.
 */
export class SidecarConnection {
  private attempt: Attempt | undefined;
  /** By id, oldest first. */
  private readonly unanswered = new Map<unknown, Unanswered>();
  private unansweredLength = 0;
  private readonly waiters: (() => void)[] = [];
  private lastId = 0;
  private retry = { atMs: -Infinity, waitMs: RETRY_MS.first };
  private isClosed = false;

  constructor(private readonly options: SidecarConnectionOptions) {
    this.connect();
  }

  /** `onDropped` is called in place of `onReply` if the request is never sent, or its connection is lost. */
  send(request: Request, onReply: Unanswered['onReply'], onDropped = (): void => undefined): void {
    const nowMs = this.options.nowMs();
    const [oldest] = this.unanswered.values();
    if (oldest && nowMs - oldest.sentAtMs > SILENCE_MS) this.fail(`no answer for ${SILENCE_MS} ms`);
    if (!this.attempt && !this.isClosed && nowMs >= this.retry.atMs) this.connect();
    const { attempt } = this;
    const isFull =
      this.unanswered.size >= MAX_UNANSWERED.requests || this.unansweredLength >= MAX_UNANSWERED.length;
    if (!attempt || isFull) return onDropped();
    const text = JSON.stringify({ ...request, id: ++this.lastId });
    // The sidecar would refuse it without reading its id, so it would never count as answered.
    if (Buffer.byteLength(text) > MAX_REQUEST_BYTES)
      throw new SidecarError(
        'limit',
        `a tick takes over ${MAX_REQUEST_BYTES} bytes. Send fewer rows at once.`,
      );
    if (attempt.transport) attempt.transport.send(text);
    else attempt.unsent.push(text);
    this.unanswered.set(this.lastId, { sentAtMs: nowMs, length: text.length, onReply, onDropped });
    this.unansweredLength += text.length;
  }

  answered(): Promise<void> {
    return new Promise((resolve) => (this.unanswered.size === 0 ? resolve() : this.waiters.push(resolve)));
  }

  close(): void {
    this.isClosed = true;
    this.attempt?.transport?.close();
    this.dropAttempt();
  }

  private connect(): void {
    const attempt: Attempt = { unsent: [] };
    this.attempt = attempt;
    // Events from an attempt that has been abandoned are ignored.
    const onLost = (cause: unknown): void => {
      if (this.attempt === attempt) this.fail(cause);
    };
    const onReply = (text: string): void => {
      if (this.attempt === attempt) this.receive(text);
    };
    openTransport(this.options, { onLost, onReply })
      .then((transport) => {
        if (this.attempt !== attempt && !this.isClosed) return transport.destroy();
        attempt.transport = transport;
        for (const text of attempt.unsent.splice(0)) transport.send(text);
        if (this.isClosed) transport.close();
      })
      .catch(onLost);
  }

  private receive(text: string): void {
    const reply = tryParse(text) as Reply | null | undefined;
    const request = this.unanswered.get(reply?.id);
    if (reply?.type === 'error') {
      const place = reply.match === undefined ? '' : `match ${JSON.stringify(reply.match)}: `;
      this.options.onError(new SidecarError(reply.code, `${place}${reply.message}`));
    }
    if (!reply || !request) return;
    this.retry.waitMs = RETRY_MS.first;
    this.unanswered.delete(reply.id);
    this.unansweredLength -= request.length;
    try {
      request.onReply(reply);
    } catch (cause) {
      return this.fail(new Error('what answers is not a sidecar', { cause }));
    }
    if (this.unanswered.size === 0) for (const resolve of this.waiters.splice(0)) resolve();
  }

  private fail(cause: unknown): void {
    this.attempt?.transport?.destroy();
    this.dropAttempt();
    const { waitMs } = this.retry;
    this.retry = { atMs: this.options.nowMs() + waitMs, waitMs: Math.min(RETRY_MS.max, 2 * waitMs) };
    const { message, code } = cause as NodeJS.ErrnoException;
    const text = `no sidecar at ${new URL(this.options.url).host}: ${message || code || String(cause)}.`;
    this.options.onError(new SidecarError('unreachable', text, { cause }));
  }

  private dropAttempt(): void {
    this.attempt = undefined;
    for (const request of this.unanswered.values()) request.onDropped();
    this.unanswered.clear();
    this.unansweredLength = 0;
    for (const resolve of this.waiters.splice(0)) resolve();
  }
}
