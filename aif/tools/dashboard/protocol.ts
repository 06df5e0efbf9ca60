// What the dashboard's server and its page say to each other. The page is compiled against this, so it imports nothing.

/** Null where there was nothing to measure. */
export type Measure = number | null;
export type Tone = 'good' | 'warn' | 'bad';

export interface Figure {
  label: string;
  value: Measure;
  unit?: string;
  tone?: Tone;
}

/** The newest value of each line. The page keeps the earlier ones. */
export interface Chart {
  unit: string;
  values: [line: string, value: Measure][];
  limit?: { label: string; value: number };
}

/** Parts of a whole, side by side. */
export interface Bar {
  label: string;
  unit: string;
  whole: number;
  parts: [label: string, value: number][];
}

export interface PanelTable {
  /** One that starts with ">" is over numbers. */
  headings: string[];
  rows: { cells: (string | Measure)[]; tone?: Tone }[];
  /** Stands in for the rows when there are none. */
  whenEmpty?: string;
}

/** A card on the page, known by its title. Every string in it is shown as text. */
export interface Panel {
  title: string;
  /** Says what the figures are. */
  note: string;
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
  /** The time in its handlers and timers. */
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
  /** Counts the run's lines from 0. */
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
  /** Those that this reader has not had. */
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

/** A graph with its places worked out, in pixels from the top left. */
export interface Drawing {
  width: number;
  height: number;
  composites: (Rectangle & { label: string })[];
  /** Replicas share a box. One with no AIMs is a port of the workflow. */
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

/** The answer of `/api/graph`: for a wide window, and for a narrow one. */
export type Drawings = Record<'across' | 'down', Drawing>;

/** The body of `/api/pause` and `/api/resume`. With no AIM, the whole workflow is meant. */
export interface PauseRequest {
  aim?: string;
}

export interface SwapRequest {
  aim?: string;
  implementation?: string;
  set?: Record<string, string>;
  isFresh?: boolean;
}

/** The answer to an action, and to any request that is refused. */
export interface ApiResponse {
  message: string;
}
