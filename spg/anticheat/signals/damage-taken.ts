// Compares how often a player is harmed with how often honest players are in the same danger. RE-AI sees
// only the nearest player, and often cannot say when a hit must come, but over a minute some always do.
import { nearestOthers } from '../../twin/history/neighbours.js';
import type { RowFormat } from '../../twin/history/row-format.js';
import { cellOf, rowAt, type SamplePoint, wasEmpty } from '../../twin/history/track.js';
import { isHeld } from '../aim/buttons.js';
import type { ViewCalibration } from '../aim/view-calibration.js';
import { bearingBetween, degreesAt, wrapDegrees } from '../aim/view-geometry.js';
import { type Block, type EvidenceFilter, forEachStep, lastTickOf, speedAt } from '../evidence-filter.js';
import { formatWholePercent, type Observe, type Signal, type SignalSource } from './signal.js';

export interface HealthColumn {
  column: number;
  /** The sign of a change that harms the player. */
  harm: number;
}

/** How often honest players are harmed. These keys are stored in detector.json. */
export interface Hazards extends HealthColumn {
  /** The distances to the nearest opponent that divide play into ranges, in rising order. */
  distances: number[];
  /** The share of blocks in which an honest player was harmed, for each index that `hazardIndex` gives. */
  shares: number[];
}

/** What a block says of a player's health. */
export interface Exposure {
  /** The distance to the nearest opponent. */
  distance: number;
  wasShotAt: boolean;
  wasHarmed: boolean;
}

/** A block counts only if this share of its steps are usable. */
const MIN_USABLE_SHARE = 0.5;
/** There is a fight if one of this many nearest players has been harmed within this time. */
const FIGHT = { players: 6, seconds: 4 };
/** A shot is aimed at a player who is within this many degrees of the shooter's yaw. */
const SHOT_DEGREES = 3;

/** Whether a column has changed in the direction of `sign`, within the `ticks` up to a sample point. */
function hasChanged(
  format: RowFormat,
  { track, row }: SamplePoint,
  ticks: number,
  column: number,
  sign: number,
): boolean {
  const valueAt = (at: number): number => track.cells[at * format.width + column]!;
  for (let at = row; at > 0 && track.ticks[row]! - track.ticks[at]! < ticks; at--)
    if (sign * (valueAt(at) - valueAt(at - 1)) > 0) return true;
  return false;
}

/** Whether another player held a button while they looked at this one, within the block's ticks. */
function shootsAt(
  format: RowFormat,
  view: ViewCalibration,
  other: SamplePoint,
  { track, match, from }: Block,
): boolean {
  const { zero, sense } = view.conventions[0]!;
  for (let { row } = other; other.track.ticks[row]! >= track.ticks[from]!; row--) {
    const shooter = { ...other, row };
    if (!view.buttons.some((button) => isHeld(button, cellOf(format, shooter, button.column)))) continue;
    const target = { track, match, row: rowAt(track, other.track.ticks[row]!, from) };
    const yaw = zero + sense * degreesAt(format, shooter, format.columns[view.yaw]!);
    if (Math.abs(wrapDegrees(bearingBetween(format, view.ground, shooter, target) - yaw)) <= SHOT_DEGREES)
      return true;
  }
  return false;
}

/** Whether the player moves, and their health is logged. One who rests may be in a safe place. */
function isInPlay(filter: EvidenceFilter, block: Block, column: number): boolean {
  let steps = 0;
  let hasMoved = false;
  forEachStep(block, (row) => {
    if (!wasEmpty(filter.format, block.track, row, column)) steps++;
    hasMoved ||= speedAt(filter.format, block.track, row) > 0;
  });
  return hasMoved && steps >= MIN_USABLE_SHARE * filter.blockRows;
}

/**
 * Undefined unless the player is in a fight with someone who fights back. In a warm-up, or beside someone who has left
 * their keyboard, an honest player is never harmed.
 */
export function exposureIn(
  filter: EvidenceFilter,
  block: Block,
  { column, harm }: HealthColumn,
  view: ViewCalibration | null,
): Exposure | undefined {
  const { format } = filter;
  const { track, match, from, to } = block;
  const last = { track, match, row: to - 1 };
  // Harm counts for the player even in a row that is no evidence, such as that of a fatal hit.
  const wasHarmed = hasChanged(format, last, lastTickOf(block) - track.ticks[from]! + 1, column, harm);
  if (!wasHarmed && !isInPlay(filter, block, column)) return undefined;

  const fightTicks = FIGHT.seconds * format.layout.tickRate;
  const inputs = format.columns.slice(0, format.inputCount);
  const isActive = (other: SamplePoint): boolean =>
    !filter.cadence.needsInput || inputs.some(({ at }) => hasChanged(format, other, fightTicks, at, 1));
  const others = nearestOthers(format, last, FIGHT.players);
  const opponent = others.find((other) => filter.isUsable(other.track, other.row) && isActive(other));
  if (!opponent || !others.some((other) => hasChanged(format, other, fightTicks, column, harm)))
    return undefined;
  const offsets = format.axes.map((axis) => cellOf(format, opponent, axis) - cellOf(format, last, axis));
  // There is one convention only if honest players were seen to aim at each other.
  const wasShotAt =
    view?.conventions.length === 1 && others.some((other) => shootsAt(format, view, other, block));
  return { distance: Math.hypot(...offsets), wasShotAt, wasHarmed };
}

export function hazardIndex(distances: number[], { distance, wasShotAt }: Exposure): number {
  return 2 * distances.filter((bound) => distance > bound).length + Number(wasShotAt);
}

export class DamageTaken implements SignalSource {
  readonly signals: Signal[];

  constructor(
    private readonly filter: EvidenceFilter,
    private readonly hazards: Hazards,
    private readonly view: ViewCalibration | null,
  ) {
    const { name } = filter.format.columns[hazards.column]!;
    const tooSeldom = (value: number, honestMean: number): string =>
      `took damage in "${name}" ${formatWholePercent(value / honestMean)} as often as honest players in the same danger`;
    this.signals = [
      {
        name: 'damage',
        family: 'damage',
        asks: 'game',
        label: 'Hits taken, over those expected',
        reach: 1,
        minSpread: 0.18,
        isRate: true,
        reasons: { low: tooSeldom },
      },
    ];
  }

  measure(block: Block, observe: Observe): void {
    const { hazards } = this;
    const exposure = exposureIn(this.filter, block, hazards, this.view);
    if (!exposure) return;
    const expected = hazards.shares[hazardIndex(hazards.distances, exposure)]!;
    observe(0, Number(exposure.wasHarmed) / expected, expected);
  }
}
