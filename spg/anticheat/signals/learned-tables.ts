import type { ViewCalibration } from '../aim/view-calibration.js';
import type { MovementTables } from './movement-tables.js';

/** What the signals that need no network have learned from honest play. These keys are stored in detector.json. */
export interface LearnedTables {
  tables: MovementTables;
  /** Null if the game has no view angles. */
  view: ViewCalibration | null;
}
