// The messages between the dashboard's server and its page. The page is compiled against this file, so it imports
// nothing.

/** A measured value, which is null if there was nothing to measure. */
export type Measure = number | null;
export type Tone = 'good' | 'warn' | 'bad';

export interface Figure {
  label: string;
  value: Measure;
  unit?: string;
  tone?: Tone;
}

/** A time-series chart. It carries only the newest value of each line, and the page keeps the earlier ones. */
export interface Chart {
  unit: string;
  values: [line: string, value: Measure][];
  limit?: { label: string; value: number };
}

/** A stacked bar: the parts of a whole, side by side. */
export interface Bar {
  label: string;
  unit: string;
  whole: number;
  parts: [label: string, value: number][];
}

export interface PanelTable {
  /** A heading that starts with ">" marks a column of numbers, which is aligned to the right. */
  headings: string[];
  rows: { cells: (string | Measure)[]; tone?: Tone }[];
  /** The text that is shown if there are no rows. */
  whenEmpty?: string;
}

/** A conclusion from a panel's figures, in words. */
export interface Statement {
  text: string;
  tone?: Tone;
}

/** A card on the page, identified by its title. Every string in it is shown as text, never as HTML. */
export interface Panel {
  title: string;
  /** Says what the figures are. */
  note: string;
  statements?: Statement[];
  figures?: Figure[];
  chart?: Chart;
  bar?: Bar;
  table?: PanelTable;
}

export interface AimView {
  name: string;
  implementation: string;
  state: 'starting' | 'running' | 'degraded' | 'silent' | 'paused' | 'restarting' | 'stopped' | 'failed';
  restarts: number;
  swaps: number;
  dropped: number;
  queued: number;
  inPerSecond: number;
  outPerSecond: number;
  latencyMs: { median: Measure; p99: Measure };
  /** How much of each second the AIM spends in its handlers and timers. */
  busyMsPerSecond: number;
  cpuPercent: Measure;
  memoryBytes: Measure;
  inputs: {
    name: string;
    perSecond: number;
    queued: number;
    depth: number;
    dropped: number;
    latencyMs: { median: Measure; p99: Measure };
  }[];
  outputs: { name: string; perSecond: number; bytesPerSecond: number; waiting: number }[];
}

export interface LogLine {
  /** The line's position in the run's log, from 0. */
  index: number;
  atMs: number;
  level: number;
  aim: string;
  text: string;
}

export interface RunEnd {
  status: 'completed' | 'stopped' | 'failed';
  error?: string;
}

/** One line of `/api/live`. The last has an `ending`. */
export interface LiveUpdate {
  name: string;
  workflow: string;
  clock: string;
  state: 'starting' | 'running' | 'paused' | 'stopping';
  startedAtMs: number;
  atMs: number;
  aims: AimView[];
  panels: Panel[];
  /** The log lines that this page has not been sent yet. */
  logs: LogLine[];
  ending?: RunEnd;
}

export type DrawingPoint = [x: number, y: number];

export interface Rectangle {
  x: number;
  y: number;
  width: number;
  height: number;
}

export interface PortRef {
  aim: string;
  port: string;
}

/** A graph that has been laid out. Coordinates are in pixels from the top left. */
export interface Drawing {
  width: number;
  height: number;
  composites: (Rectangle & { label: string })[];
  /** Replicas share a box. A box with no AIMs is a port of the workflow itself. */
  boxes: (Rectangle & { label: string; aims: string[] })[];
  /** All links from one box to another share an arrow. `curve` is a chain of cubic Béziers. */
  arrows: {
    curve: DrawingPoint[];
    tip: DrawingPoint;
    labelAt: DrawingPoint;
    isLossy: boolean;
    links: { from: PortRef; to: PortRef }[];
  }[];
}

/** The response of `/api/graph`: one layout for a wide window, and one for a narrow window. */
export type Drawings = Record<'across' | 'down', Drawing>;

/** The body of `/api/pause` and `/api/resume`. Without `aim`, it applies to the whole workflow. */
export interface PauseRequest {
  aim?: string;
}

export interface SwapRequest {
  aim?: string;
  implementation?: string;
  set?: Record<string, string>;
  isFresh?: boolean;
}

/** The response to an action, and to any request that is refused. */
export interface ApiResponse {
  message: string;
}
