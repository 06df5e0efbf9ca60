import type { Block, EvidenceFilter } from '../evidence-filter.js';

/** How a game's angle columns give the direction in which a player looks. These keys are stored in detector.json. */
export interface ViewCalibration {
  yaw: number;
}

export function calibrateView(_filter: EvidenceFilter, _blocks: Block[]): ViewCalibration | null {
  return null;
}
