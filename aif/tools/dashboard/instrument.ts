import type { Graph } from '../../metadata/graph.js';
import type { AimView, Panel } from './protocol.js';

/** Takes copies of one port's messages. It runs in the controller, so it must be quick, and keep little. */
export interface Probe {
  aim: string;
  port: string;
  isInput?: boolean;
  /**
   * For a port that seldom speaks: it is heard from the run's first message on. Any other is heard only while a page
   * is open, and with gaps if it is very fast.
   */
  isStanding?: boolean;
  hear(message: never): void;
}

/** What a product on top of the runtime adds to the dashboard of one run. */
export interface Instrument {
  probes: Probe[];
  /** Called once a second while a page is open, for what was heard since the call before. */
  read(aims: AimView[]): Panel[];
  /** The last page has closed, so what follows comes after a gap. */
  rest?(): void;
}

/** Chooses the instruments that suit a workflow, which may be none. */
export type Instruments = (graph: Graph) => Instrument[];
