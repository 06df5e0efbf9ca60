import { quantile } from '../../../netcode/quantile.js';
import { mean } from '../../statistics.js';
import type { ViewCalibration } from '../aim/view-calibration.js';
import type { Block, EvidenceFilter } from '../evidence-filter.js';
import { harmByName } from '../health.js';
import { exposureIn, hazardIndex, type Hazards, type HealthColumn } from '../signals/damage-taken.js';

/** The shares of play that lie nearer than each range's end. The ranges are finest where the danger is. */
const RANGE_ENDS = [0.1, 0.25, 0.5, 0.75, 0.9];
/** With fewer harmed blocks than this, the rates are not known. */
const MIN_HARMED_BLOCKS = 30;

/** The columns whose names say health, with those that fall first. One that only ever rises is a score. */
function healthColumns({ format: { columns, width } }: EvidenceFilter, blocks: Block[]): HealthColumn[] {
  const isEverRestored = ({ column, harm }: HealthColumn): boolean =>
    blocks.some(({ track: { cells }, from, to }) => {
      for (let row = Math.max(1, from); row < to; row++)
        if (harm * (cells[row * width + column]! - cells[(row - 1) * width + column]!) < 0) return true;
      return false;
    });
  return columns
    .map(({ name, kind, at }) => ({ column: at, harm: kind === 'number' ? harmByName(name) : 0 }))
    .filter((health) => health.harm < 0 || (health.harm > 0 && isEverRestored(health)))
    .sort((a, b) => a.harm - b.harm);
}

/** Returns null unless a column's name says that it is health, and honest players are often harmed. */
export function measureHazards(
  filter: EvidenceFilter,
  blocks: Block[],
  view: ViewCalibration | null,
): Hazards | null {
  for (const { column, harm } of healthColumns(filter, blocks)) {
    const exposures = blocks.flatMap((block) => exposureIn(filter, block, { column, harm }, view) ?? []);
    if (exposures.filter(({ wasHarmed }) => wasHarmed).length < MIN_HARMED_BLOCKS) continue;
    const measured = exposures.map(({ distance }) => distance);
    // A player who is further from everyone than any was in training is in a last range, with no hazard.
    const distances = [...RANGE_ENDS, 1].map((share) => quantile(measured, share)!);
    const outcomes = Array.from({ length: 2 * (distances.length + 1) }, (): number[] => []);
    for (const exposure of exposures)
      outcomes[hazardIndex(distances, exposure)]!.push(Number(exposure.wasHarmed));
    const shares = outcomes.map(mean);
    return { column, harm, distances, shares };
  }
  return null;
}
