import { quantile } from '../../../netcode/quantile.js';
import { mean } from '../../statistics.js';
import type { ViewCalibration } from '../aim/view-calibration.js';
import type { Block, EvidenceFilter } from '../evidence-filter.js';
import { harmByName } from '../health.js';
import { exposureIn, hazardIndex, type Hazards } from '../signals/damage-taken.js';

/** The shares of play that lie nearer than each range's end. The ranges are finest where the danger is. */
const RANGE_ENDS = [0.1, 0.25, 0.5, 0.75, 0.9];
/** With fewer harmed blocks than this, the rates are not known. */
const MIN_HARMED_BLOCKS = 30;

/** Returns null unless a column's name says that it is health, and honest players are often harmed. */
export function measureHazards(
  filter: EvidenceFilter,
  blocks: Block[],
  view: ViewCalibration | null,
): Hazards | null {
  for (const { name, kind, at: column } of filter.format.columns) {
    const harm = kind === 'number' ? harmByName(name) : 0;
    if (harm === 0) continue;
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
