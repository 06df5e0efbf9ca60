// The JSON document that the speed benchmark prints.
import { cpus } from 'node:os';
import type { CapacityResult } from './capacity.js';
import type { ClientBytesResult } from './client-bytes.js';
import type { MessagingResult } from './messaging.js';
import type { Placement } from './real-time.js';
import type { SidecarResult } from './sidecar.js';
import { TARGETS, verdictOn } from './statistics.js';
import type { TicksResult } from './ticks.js';

export const RATIO_KEYS = [
  'ringVsBareNats',
  'ringVsMoleculer',
  'throughputVsMoleculer',
  'tickVsPlainLoop',
  'tickGrowth',
] as const;
type RatioKey = (typeof RATIO_KEYS)[number];

interface Figures extends Record<RatioKey, number> {
  /** It is absent without git's history. */
  tickVsRelease?: number;
  playersInProcesses: number;
  playersAtBest: number;
  sidecarMatches: number;
  sidecarFailoverMs: number;
  clientBytesGrowth: number;
  /** These are absent on a system without /proc, or if the match did not reach its end. */
  megabytesAtBest?: number;
  megabytesInProcesses?: number;
  megabytesInOneWorker?: number;
}
export type FigureKey = keyof Figures;

export interface Measurements {
  messaging: MessagingResult;
  ticks: TicksResult;
  capacity: CapacityResult;
  sidecar: SidecarResult;
  clientBytes: ClientBytesResult;
}

export interface SpeedReport extends Figures, Measurements {
  version: 1;
  verdicts: Partial<Record<FigureKey, 'met' | 'missed'>>;
  machine: string;
}

export function describeMachine(): string {
  return `${cpus().length} cores (${cpus()[0]?.model.trim()}) with Node.js ${process.versions.node}`;
}

export function buildReport(measurements: Measurements): SpeedReport {
  const { messaging, ticks, capacity, sidecar, clientBytes } = measurements;
  const ratios = { ...messaging.ratios, ...ticks.ratios };
  const { size, trials } = capacity;
  const peakOf = (placement: Placement): number | undefined =>
    trials.find((probe) => probe.placement === placement && probe.players === size.few)?.peak?.megabytes;
  // Of the largest matches, the one that did best counts.
  const [largest] = trials
    .filter(({ players }) => players === size.ladder.at(-1))
    .sort((a, b) => Number(b.holds) - Number(a.holds) || a.lateRatio - b.lateRatio);
  const figures: Figures = {
    ...(Object.fromEntries(RATIO_KEYS.map((key) => [key, ratios[key].value])) as Record<RatioKey, number>),
    tickVsRelease: ticks.ratios.tickVsRelease?.value,
    playersInProcesses: capacity.mostPlayers.processes,
    playersAtBest: Math.max(...Object.values(capacity.mostPlayers)),
    sidecarMatches: sidecar.sidecarMatches,
    sidecarFailoverMs: sidecar.sidecarFailoverMs,
    clientBytesGrowth: clientBytes.clientBytesGrowth,
    megabytesAtBest: largest?.peak?.megabytes,
    megabytesInProcesses: peakOf('processes'),
    megabytesInOneWorker: peakOf('oneWorker'),
  };
  const verdicts: SpeedReport['verdicts'] = {};
  for (const [key, value] of Object.entries(figures) as [FigureKey, number | undefined][])
    if (value !== undefined) verdicts[key] = verdictOn(value, TARGETS[key]);
  return { version: 1, ...figures, verdicts, machine: describeMachine(), ...measurements };
}
