// Between a controller and the agents that run its workers on other machines. Each side says over and over how things
// stand, so a lost message or a restart of either side needs no special case.
import { decode, encode } from '@msgpack/msgpack';
import type { Bus, Subscription } from '../../communication/bus/bus.js';
import type { Stream } from '../../storage/jetstream/stream-names.js';
import type { LaunchPolicy } from '../launchers/launcher.js';

export const AGENT_PROTOCOL = 1;
export const REPEAT_MS = 250;

/** `generation` tells a run from an earlier one of the same name. */
export interface ProcessId {
  generation: string;
  incarnation: number;
}

export interface RunningProcess extends ProcessId {
  pid: number;
  /** Why it has ended. It is listed until it is no longer wanted. */
  exit?: string;
}

/** From an agent, for each worker that it is there for, or on `fromAgent()` if it takes any. */
export interface AgentReport {
  protocol: number;
  agent: string;
  host: string;
  /** By worker. */
  processes: Record<string, RunningProcess[]>;
  isLeaving: boolean;
}

export interface LoggedLine extends ProcessId {
  worker: string;
  line: string;
}

export interface DesiredProcess extends ProcessId {
  /** The worker's, or that of a shadow of one of its AIMs. */
  name: string;
  policy: LaunchPolicy;
  hasJoined: boolean;
}

/** From the controller, for each worker. Any agent but the chosen one is to run nothing of it. */
export interface AgentOrders {
  /** It rises with each controller, and the highest is obeyed. */
  term: number;
  worker: string;
  agent?: string;
  /** Absent while a new controller has not decided what to keep. */
  wanted?: DesiredProcess[];
  files?: Stream;
}

export function publishAgentMessage(
  bus: Bus,
  subject: string,
  message: AgentReport | LoggedLine | AgentOrders,
): void {
  bus.publish(subject, encode(message, { ignoreUndefined: true }));
}

/** What makes no sense is passed over: an AIM can write on its own agent's subject. */
export function subscribeAgentMessages<Message>(
  bus: Bus,
  subject: string,
  take: (message: Message) => void,
): Subscription {
  return bus.subscribe(subject, (bytes) => {
    try {
      take(decode(bytes) as Message);
    } catch {
      // The next one says it all again.
    }
  });
}

export function isSameProcess(a: ProcessId, b: ProcessId): boolean {
  return a.generation === b.generation && a.incarnation === b.incarnation;
}
