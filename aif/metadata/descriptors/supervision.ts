import type { SubAimEntry } from '../descriptor.generated.js';
import type { Slot, Supervision } from '../graph.js';
import type { AimType } from './aim-type.js';

export const DEFAULT_SUPERVISION: Supervision = {
  restartLimit: 0,
  onDegraded: 'StopModule',
  isLowPriority: false,
};

type Fields = Pick<SubAimEntry, 'RestartLimit' | 'OnDegraded' | 'Period' | 'Deadline' | 'LivenessTimeout'>;

/** What a descriptor, or a row of its `SubAIMs`, declares. */
export function readSupervision(
  field: <Name extends keyof Fields>(name: Name) => Fields[Name],
): Partial<Supervision> {
  return {
    restartLimit: field('RestartLimit'),
    onDegraded: field('OnDegraded'),
    periodMs: field('Period'),
    deadlineMs: field('Deadline'),
    livenessMs: field('LivenessTimeout'),
  };
}

export function overrideSupervision(base: Supervision, own: Partial<Supervision>): Supervision {
  return {
    restartLimit: own.restartLimit ?? base.restartLimit,
    onDegraded: own.onDegraded ?? base.onDegraded,
    isLowPriority: own.isLowPriority || base.isLowPriority,
    periodMs: own.periodMs ?? base.periodMs,
    deadlineMs: own.deadlineMs ?? base.deadlineMs,
    livenessMs: own.livenessMs ?? base.livenessMs,
    memoryBytes: own.memoryBytes ?? base.memoryBytes,
    cpus: own.cpus ?? base.cpus,
    requested: own.requested ?? base.requested,
  };
}

/** A replacement inherits the slot's supervision, except for what it declares itself. */
export function supervisionInSlot(slot: Slot, { origin, supervision }: AimType): Supervision {
  return overrideSupervision(slot.supervision, origin === slot.file ? {} : supervision);
}
