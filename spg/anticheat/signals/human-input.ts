import type { EvidenceFilter } from '../evidence-filter.js';
import { InputPatterns } from './input-patterns.js';
import type { SignalSource } from './signal.js';

/** The signals that ask whether the input is a person's. */
export function humanInputSources(filter: EvidenceFilter): SignalSource[] {
  return [new InputPatterns(filter)];
}
