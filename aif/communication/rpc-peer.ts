import { Decoder, Encoder } from '@msgpack/msgpack';
import { InputError, isInputError, messageOf } from '../platform/errors.js';
import type { Bus, Subscription } from './bus/bus.js';

/** A set of methods, each with at most one argument. */
type Api<T> = { [K in keyof T]: (argument: never) => unknown };
type Argument<T extends Api<T>, K extends keyof T> = Parameters<T[K]>[0];
type Result<T extends Api<T>, K extends keyof T> = Awaited<ReturnType<T[K]>>;

interface Request {
  method: string;
  argument: unknown;
  /** Absent in a notification. */
  id?: number;
  /** The caller has the answers to all its calls below this id. */
  settledBelow?: number;
}

interface Answer {
  answers: number;
  result?: unknown;
  error?: string;
  isInputError?: boolean;
}

interface PendingCall {
  bytes: Uint8Array;
  isOverdue: boolean;
  resolve(result: unknown): void;
  reject(error: Error): void;
}

/** The calling half of a peer. */
export type Caller<Remote extends Api<Remote>> = Pick<RpcPeer<Remote>, 'call'>;

const RESEND_MS = 1000;
const encoder = new Encoder({ ignoreUndefined: true });
const decoder = new Decoder();

/** Calls between the controller and one worker. A call is resent until it is answered, and runs once. */
export class RpcPeer<Remote extends Api<Remote>> {
  private readonly pending = new Map<number, PendingCall>();
  /** The answer to each call that may still be resent; undefined while it is being worked out. */
  private readonly served = new Map<number, Uint8Array | undefined>();
  private readonly subscription: Subscription;
  private readonly resender = setInterval(() => this.resend(), RESEND_MS);
  private settledBelow = 0;
  /** Why calls fail, once it is closed. */
  private closedBy: Error | undefined;

  constructor(
    private readonly bus: Bus,
    private readonly subjects: { send: string; receive: string },
    private readonly local: object,
    /** One that takes another's place must begin above all that one's ids. */
    private nextId = 0,
  ) {
    this.subscription = bus.subscribe(subjects.receive, (bytes) => this.receive(bytes));
  }

  call<K extends keyof Remote & string>(
    method: K,
    argument: Argument<Remote, K>,
  ): Promise<Result<Remote, K>> {
    return new Promise((resolve, reject) => {
      if (this.closedBy) throw this.closedBy;
      const id = this.nextId++;
      const [settledBelow = id] = this.pending.keys();
      const bytes = this.send({ method, argument, id, settledBelow });
      this.pending.set(id, { bytes, isOverdue: false, resolve, reject });
    });
  }

  /** Sends once, with no answer. For what a later notification makes good. */
  notify<K extends keyof Remote & string>(method: K, argument: Argument<Remote, K>): void {
    this.send({ method, argument });
  }

  close(reason = new Error('the worker has ended')): void {
    this.closedBy ??= reason;
    clearInterval(this.resender);
    this.subscription.unsubscribe();
    for (const call of this.pending.values()) call.reject(reason);
    this.pending.clear();
  }

  private send(frame: Request | Answer): Uint8Array {
    const bytes = encoder.encode(frame);
    if (!this.closedBy) this.bus.publish(this.subjects.send, bytes);
    return bytes;
  }

  private resend(): void {
    for (const call of this.pending.values()) {
      if (call.isOverdue) this.bus.publish(this.subjects.send, call.bytes);
      call.isOverdue = true;
    }
  }

  private receive(bytes: Uint8Array): void {
    try {
      const frame = decoder.decode(bytes) as Request | Answer;
      if ('answers' in frame) this.settle(frame);
      else if (frame.id === undefined) this.invoke(frame);
      else void this.serve(frame, frame.id);
    } catch {
      // Nobody waits for a notification or a stray frame. A peer that sends only those fails its liveness check.
    }
  }

  private settle({ answers, result, error, isInputError }: Answer): void {
    const call = this.pending.get(answers);
    this.pending.delete(answers);
    if (error === undefined) call?.resolve(result);
    else call?.reject(isInputError ? new InputError(error) : new Error(error));
  }

  private invoke({ method, argument }: Request): unknown {
    if (!Object.hasOwn(this.local, method)) throw new Error(`there is no call "${method}"`);
    return (this.local as Record<string, (argument: unknown) => unknown>)[method]!(argument);
  }

  private async serve(request: Request, id: number): Promise<void> {
    this.settledBelow = Math.max(this.settledBelow, request.settledBelow ?? 0);
    for (const old of this.served.keys()) if (old < this.settledBelow) this.served.delete(old);
    if (id < this.settledBelow) return;
    if (this.served.has(id)) {
      const answer = this.served.get(id);
      if (answer) this.bus.publish(this.subjects.send, answer);
      return;
    }
    this.served.set(id, undefined);
    try {
      this.served.set(id, this.send({ answers: id, result: await this.invoke(request) }));
    } catch (error) {
      this.served.set(
        id,
        this.send({ answers: id, error: messageOf(error), isInputError: isInputError(error) }),
      );
    }
  }
}
