import type { ViewCalibration } from '../aim/view-calibration.js';
import type { Hazards } from './damage-taken.js';
import type { MovementTables } from './movement-tables.js';
import type { ConstantTable } from './physical-constants.js';

/** What the signals that need no network have learned from honest play. These keys are stored in detector.json. */
export interface LearnedTables {
  tables: MovementTables;
  constants: ConstantTable[];
  /** Null if the game has no health, or honest players seldom lose any. */
  hazards: Hazards | null;
  /** Null if the game has no view angles. */
  view: ViewCalibration | null;
}
