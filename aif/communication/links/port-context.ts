import type { Bus } from '../bus/bus.js';
import type { Subjects } from '../bus/subjects.js';
import type { Link } from './link.js';

/** What the ports of one AIM share. */
export interface PortContext {
  subjects: Subjects;
  /** The AIM's name, and its index in the run's graph. */
  aim: string;
  index: number;
  incarnation: number;
  /** Whether the AIM takes checkpoints, to be restarted from. */
  isDurable: boolean;
  /** Whether both ends of the link are in this worker. */
  isLocal(link: Link): boolean;
  /** The bus that carries the link. A local link skips the broker. */
  busOf(link: Link): Bus;
  /** Whether the messages that arrive now had been kept waiting by a swap. */
  isHeld?(): boolean;
  /** Something arrived that may let the AIM go on. */
  wake(): void;
  warn(message: string): void;
}
