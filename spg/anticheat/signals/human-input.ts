import type { EvidenceFilter } from '../evidence-filter.js';
import { ButtonHolds } from './button-holds.js';
import { ClientClock } from './client-clock.js';
import { InputPatterns } from './input-patterns.js';
import type { SignalSource } from './signal.js';

/** The signals that ask whether the input is a person's. */
export function humanInputSources(filter: EvidenceFilter): SignalSource[] {
  return [new InputPatterns(filter), new ButtonHolds(filter), new ClientClock(filter)];
}
