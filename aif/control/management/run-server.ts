import { once } from 'node:events';
import { createServer, type Socket } from 'node:net';
import { isInputError, messageOf } from '../../platform/errors.js';
import { withTimeout } from '../../platform/timeout.js';
import type { Operations, Session } from '../operations.js';
import type { RunResult } from '../workflow-run.js';
import { CHANNEL_VERSION, type ControlCall, readFrames, sendFrame } from './control-protocol.js';

const CALLS = [
  'stats',
  'pause',
  'resume',
  'aimStatus',
  'pauseAim',
  'resumeAim',
  'stopAim',
  'swap',
  'write',
  'endInput',
  'secrets',
] as const;
const SESSIONS = ['echo', 'shadow'] as const;
export type CallName = (typeof CALLS)[number] | 'stop' | 'result';
export type SessionName = (typeof SESSIONS)[number];

/** How long the end of a run waits for its last answers to be read. */
const CLOSE_TIMEOUT_MS = 1000;

/** The secrets of a run, which are held in memory for its user and stored nowhere. */
export interface Secrets {
  /** The last message on each secret output, by `AIM.PORT`. */
  outputs: Record<string, unknown>;
  dashboardUrl?: string;
}

type Method = (...args: unknown[]) => Promise<unknown>;

/** Serves a run's operations on its control socket. Whoever can open the socket's folder may call them. */
export class RunServer {
  private readonly server = createServer((socket) => this.accept(socket));
  private readonly connections = new Map<Socket, Promise<void>>();
  private resolveEnded!: (result: RunResult) => void;
  private readonly ended = new Promise<RunResult>((resolve) => (this.resolveEnded = resolve));

  constructor(private readonly run: Operations & { secrets(): Promise<Secrets> }) {}

  async listen(path: string): Promise<void> {
    await once(this.server.listen(path), 'listening');
  }

  async close(result: RunResult): Promise<void> {
    this.server.close();
    this.resolveEnded(result);
    await withTimeout(CLOSE_TIMEOUT_MS, Promise.all(this.connections.values()));
    for (const socket of this.connections.keys()) socket.destroy();
  }

  private accept(socket: Socket): void {
    socket.on('error', () => undefined);
    const served = this.serve(socket)
      .catch((error: unknown) =>
        sendFrame(socket, { kind: 'error', message: messageOf(error), isInputError: isInputError(error) }),
      )
      .finally(() => {
        socket.destroySoon();
        this.connections.delete(socket);
      });
    this.connections.set(socket, served);
  }

  private async serve(socket: Socket): Promise<void> {
    const frames = readFrames<ControlCall>(socket);
    const { value: call } = await frames.next();
    if (!call) return;
    if (call.version !== CHANNEL_VERSION)
      throw new Error('this run was started by another release of aif. Use that one.');
    const reply = (kind: 'result' | 'event' | 'ended', value?: unknown): Promise<void> =>
      sendFrame(socket, { kind, value });
    if (call.method === 'stop') void this.run.stop();
    // `run.result` cannot be used here, since it waits for this server to close.
    if (call.method === 'stop' || call.method === 'result') return reply('result', await this.ended);
    const isSession = SESSIONS.some((name) => name === call.method);
    if (!isSession && !CALLS.some((name) => name === call.method))
      throw new Error(`there is no call "${call.method}"`);
    const method = (this.run[call.method as CallName] as Method).bind(this.run);
    // Any further frame stops a session or cancels a swap, and so does the end of the connection.
    const nextFrame = (): Promise<unknown> => frames.next().catch(() => undefined);
    if (call.method === 'swap') {
      const stop = new AbortController();
      void nextFrame().then(() => stop.abort());
      return reply('result', await method(call.args[0], stop.signal));
    }
    if (!isSession) return reply('result', await method(...call.args));
    const onEvent = (event: unknown): Promise<void> => reply('event', event);
    const session = (await method(call.args[0], onEvent)) as Session<unknown>;
    await reply('result');
    void nextFrame().then(() => session.stop());
    await reply('ended', await session.ended);
  }
}
