import { quantile } from '../../../netcode/quantile.js';
import type { Block, EvidenceFilter } from '../evidence-filter.js';
import { type Button, findButtons } from './buttons.js';
import { findViewGeometry, type ViewGeometry } from './view-geometry.js';
import { type ViewMeasure, viewMeasures } from './view-measures.js';
import { ViewSeries } from './view-series.js';

/** How a game's columns give a player's view, and how honest players move it. These keys are stored in detector.json. */
export interface ViewCalibration extends ViewGeometry {
  buttons: Button[];
  /** By a signal's name, the deviation below which an event counts. A signal that has none is not measured. */
  tolerances: Record<string, number>;
  /** The range of honest players, for charts. */
  ranges: Record<ViewMeasure['trace'], [low: number, high: number]>;
}

const MAX_BLOCKS = 6000;
/** Fewer events say too little of how near honest players come. */
const MIN_EVENTS = 20;
/** The best honest players are this share of all. One unmarked cheat among many does not set a tolerance. */
const BEST_PLAYERS = 0.05;
/** A tolerance is this share of the best players' deviation, which leaves room for players who are better still. */
const MARGIN = 0.55;
const RANGE_QUANTILES = { turnSpeed: [0, 0.99], degreesOff: [0.05, 0.95] } as const;

/** `deviations` has a list for each player. Returns 0 if the signal cannot be used. */
function toleranceFor(deviations: number[][], { tolerance: { min, max, share } }: ViewMeasure): number {
  const all = deviations.flat();
  if (all.length < MIN_EVENTS) return 0;
  const ofPlayers = deviations
    .filter(({ length }) => length >= MIN_EVENTS)
    .map((each) => quantile(each, share)!);
  // Where each player has few events, the best of them show only in the tail of all events together.
  const best = Math.min(quantile(ofPlayers, BEST_PLAYERS) ?? Infinity, quantile(all, share / 2)!);
  const tolerance = Math.min(max, MARGIN * best);
  return tolerance >= min ? tolerance : 0;
}

function rangeOf(values: number[], [low, high]: readonly [number, number]): [number, number] {
  const known = values.filter(Number.isFinite);
  return [quantile(known, low) ?? 0, quantile(known, high) ?? 0];
}

/** Learns from honest play. Returns null if the game has no angle. */
export function calibrateView(filter: EvidenceFilter, blocks: Block[]): ViewCalibration | null {
  const geometry = findViewGeometry(filter, blocks);
  if (!geometry) return null;
  const buttons = findButtons(filter.format, blocks);
  const measures = viewMeasures(filter.format, buttons);
  const byPlayer = new Map<Block['track'], number[][]>();
  const traced = { turnSpeed: [] as number[], degreesOff: [] as number[] };
  const stride = Math.ceil(blocks.length / MAX_BLOCKS);
  for (const block of blocks.filter((_, at) => at % stride === 0)) {
    const series = new ViewSeries(filter, geometry, block);
    const deviations = byPlayer.get(block.track) ?? measures.map((): number[] => []);
    byPlayer.set(block.track, deviations);
    measures.forEach(({ deviationsOf }, at) =>
      deviations[at]!.push(...deviationsOf(series).filter((each) => !Number.isNaN(each))),
    );
    traced.turnSpeed.push(series.turnSpeed(series.end));
    traced.degreesOff.push(series.degreesOff(series.end));
  }
  const tolerances = measures
    .map(
      (measure, at) =>
        [
          measure.signal.name,
          toleranceFor(
            [...byPlayer.values()].map((each) => each[at]!),
            measure,
          ),
        ] as const,
    )
    .filter(([, tolerance]) => tolerance > 0);
  const ranges = {
    turnSpeed: rangeOf(traced.turnSpeed, RANGE_QUANTILES.turnSpeed),
    degreesOff: rangeOf(traced.degreesOff, RANGE_QUANTILES.degreesOff),
  };
  return { ...geometry, buttons, tolerances: Object.fromEntries(tolerances), ranges };
}
