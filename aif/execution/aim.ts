import type { Logger } from 'pino';
import type { Access } from '../access/access.js';
import type { MessageInfo } from '../communication/links/envelope.js';
import type { Storage } from '../storage/storage.js';
import type { Clock } from './clock.js';

/** The message type of each port and the type of each parameter, as the AIM's descriptor declares them. */
export interface AimShape {
  inputs?: object;
  outputs?: object;
  params?: object;
}

/** The shape of an AIM that declares none. */
export interface AnyShape {
  inputs: Record<string, unknown>;
  outputs: Record<string, unknown>;
  params: Record<string, unknown>;
}

export type Handler<T> = (message: T, info: MessageInfo) => void | Promise<void>;

type PortName<Ports> = keyof Ports & string;

/** All that an AIM can reach. Its handlers and timers run one at a time, and an async one is awaited. */
export interface Aim<Shape extends AimShape = AnyShape> {
  /** This instance's name in the run. */
  readonly name: string;
  readonly replica: { index: number; count: number };
  readonly params: Readonly<Shape['params']>;
  readonly log: Logger;
  readonly clock: Clock;
  readonly storage: Storage;
  readonly access: Access;
  /** Aborted when this instance is discarded, for whatever reason. Free sockets and processes then. */
  readonly signal: AbortSignal;

  /** Handles each message of an input. Numeric arrays are views over the received bytes: copy before changing. */
  on<Port extends PortName<Shape['inputs']>>(port: Port, handler: Handler<Shape['inputs'][Port]>): void;

  /**
   * Checks and encodes the message at once. If a `Block` reader is full, the message waits, and so does
   * this AIM's next handler. Allowed from `start` on.
   */
  send<Port extends PortName<Shape['outputs']>>(
    port: Port,
    message: Shape['outputs'][Port],
    key?: string,
  ): void;

  /** Resolves when the port has room. Await it between the sends of a long loop. */
  writable(port: PortName<Shape['outputs']>): Promise<void>;

  /** Takes only these key prefixes on a keyed input; `['']`, the default, takes all. Resolves when in force. */
  select(port: PortName<Shape['inputs']>, prefixes: readonly string[]): Promise<void>;

  /** In `start` after a restart: the last message that this port delivered before. Otherwise undefined. */
  lastSent<Port extends PortName<Shape['outputs']>>(port: Port): Shape['outputs'][Port] | undefined;

  /** Ends the whole workflow as completed, once the messages in flight have been handled. */
  finish(): void;

  /** Fails this AIM as an error in a handler does, for a fault that shows outside any handler. */
  fail(error: unknown): void;
}

export type SnapshotPurpose = 'checkpoint' | 'handover';

export interface Hooks<State = unknown> {
  /** Every AIM is ready, and messages may be sent. */
  start?(): void | Promise<void>;
  /** The run is ending and timers have stopped. What is sent here is still delivered. */
  stop?(): void | Promise<void>;
  /** No handler or timer will run until `resume`. */
  pause?(): void | Promise<void>;
  resume?(): void | Promise<void>;
  /** Called once in each `Period` of the descriptor, with the period's number from 0. */
  period?(index: number): void | Promise<void>;
  /**
   * The AIM's state between two events: anything that `structuredClone` takes. A checkpoint is taken often, for a
   * restart, and may leave out what is large and soon refills. A handover is for a swap or a shadow.
   */
  snapshot?(purpose: SnapshotPurpose): State | Promise<State>;
  /** Runs before `start`, with the last snapshot of the instance that this one replaces. */
  restore?(state: State): void | Promise<void>;
}

export type Setup<Shape extends AimShape> = (aim: Aim<Shape>) => Hooks | void | Promise<Hooks | void>;

export const SDK_VERSION = 1;

export interface AimDefinition<Shape extends AimShape = AnyShape> {
  readonly sdkVersion: number;
  readonly setup: Setup<Shape>;
}

/** Makes an AIM, to be its module's default export. The AIM is ready when `setup` returns. */
export function defineAim<Shape extends AimShape = AnyShape>(setup: Setup<Shape>): AimDefinition<Shape> {
  return { sdkVersion: SDK_VERSION, setup };
}
