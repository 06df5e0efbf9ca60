import type { EvidenceFilter } from '../evidence-filter.js';
import type { SignalSource } from '../signals/signal.js';
import type { ViewCalibration } from './view-calibration.js';

export function viewSources(_filter: EvidenceFilter, _view: ViewCalibration | null): SignalSource[] {
  return [];
}
