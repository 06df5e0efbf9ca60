import { connect, type Socket } from 'node:net';
import { codeOf, createError, RunError } from '../../platform/errors.js';
import { withTimeout } from '../../platform/timeout.js';
import type {
  Echo,
  EchoRequest,
  Operations,
  Replacement,
  RunStats,
  Session,
  ShadowRequest,
} from '../operations.js';
import type { AimReport } from '../reports.js';
import type { ShadowReport } from '../swap/shadow.js';
import type { SwapResult } from '../swap/swap.js';
import type { RunResult } from '../workflow-run.js';
import { CHANNEL_VERSION, type ControlReply, readFrames, sendFrame } from './control-protocol.js';
import type { RunRecord } from './run-records.js';
import type { CallName, Secrets, SessionName } from './run-server.js';

/** A controller answers `stats` within a second, whatever its workers do. */
const STATS_TIMEOUT_MS = 5000;
/** The socket errors that mean that the controller has gone. */
const DISCONNECTED_CODES = ['ENOENT', 'ECONNREFUSED', 'ECONNRESET', 'EPIPE'];

/**
 * The client of a run's control socket, for a run of another process or controller. Each call opens its own
 * connection, so there is nothing to close.
 */
export class RemoteRun implements Operations {
  private resultPromise: Promise<RunResult> | undefined;

  constructor(readonly record: RunRecord) {}

  /** Read this while the run is live. It rejects if the run's controller is killed. */
  get result(): Promise<RunResult> {
    return (this.resultPromise ??= this.call('result'));
  }

  async stats(): Promise<RunStats> {
    const socket = this.sendCall('stats', []);
    const reply = this.readResult<RunStats>(socket);
    const stats = await withTimeout(STATS_TIMEOUT_MS, reply).finally(() => socket.destroy());
    if (stats) return stats;
    throw new RunError(`${this.record.name} does not answer. Its controller is process ${this.record.pid}.`);
  }

  pause(): Promise<void> {
    return this.call('pause');
  }

  resume(): Promise<void> {
    return this.call('resume');
  }

  stop(): Promise<RunResult> {
    return this.call('stop');
  }

  aimStatus(aim: string): Promise<AimReport[]> {
    return this.call('aimStatus', aim);
  }

  pauseAim(aim: string): Promise<AimReport[]> {
    return this.call('pauseAim', aim);
  }

  resumeAim(aim: string): Promise<AimReport[]> {
    return this.call('resumeAim', aim);
  }

  stopAim(aim: string): Promise<AimReport[]> {
    return this.call('stopAim', aim);
  }

  async swap(replacement: Replacement, signal?: AbortSignal): Promise<SwapResult> {
    const socket = this.sendCall('swap', [{ cwd: process.cwd(), ...replacement }]);
    const cancel = (): void => void sendFrame(socket, 'stop');
    if (signal?.aborted) cancel();
    signal?.addEventListener('abort', cancel);
    return this.readResult<SwapResult>(socket).finally(() => signal?.removeEventListener('abort', cancel));
  }

  shadow(
    request: ShadowRequest,
    onReport?: (reports: ShadowReport[]) => void,
  ): Promise<Session<ShadowReport[]>> {
    return this.openSession('shadow', { cwd: process.cwd(), ...request }, onReport);
  }

  echo(request: EchoRequest, listener: (echo: Echo) => void | Promise<void>): Promise<Session<void>> {
    return this.openSession('echo', request, listener);
  }

  write(port: string, message: unknown, key?: string): Promise<void> {
    return this.call('write', port, message, key);
  }

  endInput(): Promise<void> {
    return this.call('endInput');
  }

  secrets(): Promise<Secrets> {
    return this.call('secrets');
  }

  private sendCall(method: CallName | SessionName, args: unknown[]): Socket {
    const socket = connect(this.record.socket);
    void sendFrame(socket, { version: CHANNEL_VERSION, method, args });
    return socket;
  }

  private async call<Result>(method: CallName, ...args: unknown[]): Promise<Result> {
    return this.readResult(this.sendCall(method, args));
  }

  private openSession<Event, Result>(
    method: SessionName,
    request: object,
    onEvent?: (event: Event) => void | Promise<void>,
  ): Promise<Session<Result>> {
    return new Promise((resolve, reject) => {
      const socket = this.sendCall(method, [request]);
      const stop = (): Promise<Result> => {
        void sendFrame(socket, 'stop');
        return ended;
      };
      const ended: Promise<Result> = this.readResult<Result>(socket, 'ended', ({ kind, value }) =>
        kind === 'event' ? onEvent?.(value as Event) : resolve({ ended, stop }),
      );
      ended.catch(reject);
    });
  }

  /** Reads replies until the one of `finalKind`, and resolves to its value. The others go to `onOther`. */
  private async readResult<Result>(
    socket: Socket,
    finalKind: ControlReply['kind'] = 'result',
    onOther?: (reply: Exclude<ControlReply, { kind: 'error' }>) => void | Promise<void>,
  ): Promise<Result> {
    try {
      for await (const reply of readFrames<ControlReply>(socket)) {
        if (reply.kind === 'error') throw createError(reply);
        if (reply.kind === finalKind) return reply.value as Result;
        await onOther?.(reply);
      }
    } catch (error) {
      if (!DISCONNECTED_CODES.includes(codeOf(error) ?? '')) throw error;
    }
    throw new RunError(`${this.record.name} has ended.`);
  }
}
