import type { Graph } from '../../metadata/graph.js';
import type { AimView, Panel } from './protocol.js';

/**
 * A tap on one port, which receives copies of its messages. It runs in the controller, so it must be fast and must
 * keep little in memory.
 */
export interface Probe {
  aim: string;
  port: string;
  isInput?: boolean;
  /**
   * Keeps the probe attached from the run's first message on, which suits a port with rare messages. Otherwise it is
   * attached only while a page is open, and gets only a sample of the messages of a very fast port.
   */
  isStanding?: boolean;
  /** Called with each message that the probe receives. */
  hear(message: never): void;
}

/** A dashboard plug-in: it taps some ports of one run, and turns their messages into panels. */
export interface Instrument {
  probes: Probe[];
  /** Returns the panels for the messages since the previous call. It is called once a second while a page is open. */
  read(aims: AimView[]): Panel[];
  /** Called when the last page closes, since the messages that come next will follow a gap. */
  rest?(): void;
}

/** Chooses the instruments that suit a workflow, which may be none. */
export type Instruments = (graph: Graph) => Instrument[];
