// The JSON document that the speed benchmark prints.
import { cpus } from 'node:os';
import type { CapacityResult } from './capacity.js';
import type { MessagingResult } from './messaging.js';
import type { Placement } from './real-time.js';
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
  playersInProcesses: number;
  playersAtBest: number;
  /** These are absent on a system without /proc, or if the match did not reach its end. */
  megabytesInProcesses?: number;
  megabytesInOneWorker?: number;
}
export type FigureKey = keyof Figures;

export interface SpeedReport extends Figures {
  version: 1;
  verdicts: Partial<Record<FigureKey, 'met' | 'missed'>>;
  machine: string;
  messaging: MessagingResult;
  ticks: TicksResult;
  capacity: CapacityResult;
}

export function describeMachine(): string {
  return `${cpus().length} cores (${cpus()[0]?.model.trim()}) with Node.js ${process.versions.node}`;
}

export function buildReport(
  messaging: MessagingResult,
  ticks: TicksResult,
  capacity: CapacityResult,
): SpeedReport {
  const ratios = { ...messaging.ratios, ...ticks.ratios };
  const peakOf = (placement: Placement): number | undefined =>
    capacity.trials.find((probe) => probe.placement === placement && probe.players === capacity.size.first)
      ?.peak?.megabytes;
  const figures: Figures = {
    ...(Object.fromEntries(RATIO_KEYS.map((key) => [key, ratios[key].value])) as Record<RatioKey, number>),
    playersInProcesses: capacity.mostPlayers.processes,
    playersAtBest: Math.max(...Object.values(capacity.mostPlayers)),
    megabytesInProcesses: peakOf('processes'),
    megabytesInOneWorker: peakOf('oneWorker'),
  };
  const verdicts: SpeedReport['verdicts'] = {};
  for (const [key, value] of Object.entries(figures) as [FigureKey, number | undefined][])
    if (value !== undefined) verdicts[key] = verdictOn(value, TARGETS[key]);
  return { version: 1, ...figures, verdicts, machine: describeMachine(), messaging, ticks, capacity };
}
