// The statistics of a running AIM, as its worker reports them to the controller.
import type { CounterSeries } from '../counters.js';
import { type DurationHistogram, emptyHistogram } from '../histogram.js';
import type { AimRunner } from './aim-runner.js';

export interface InputReadings {
  name: string;
  /** How many messages are in the queue. */
  queued: number;
  /** The queue's capacity. */
  depth: number;
  dropped: number;
  /** One entry for each message handled: from its sending to the end of its handler. */
  latency: DurationHistogram;
}

export interface OutputReadings {
  name: string;
  sent: number;
  bytes: number;
  /** Messages held back by a full reader. */
  waiting: number;
}

/** What one AIM has done since its last restart. A swap carries the counts over. */
export interface AimReadings {
  name: string;
  /** How long its handlers and timers took. */
  handling: DurationHistogram;
  deadlineMisses: number;
  inputs: InputReadings[];
  outputs: OutputReadings[];
  /** The counters that the AIM declares. A worker in another language may leave them out. */
  counters?: CounterSeries[];
}

export function readAim({ name, ports, meter }: AimRunner): AimReadings {
  const { handling, deadlineMisses, latencies, outputs, own } = meter.counters;
  return {
    name,
    handling,
    deadlineMisses,
    inputs: ports.inputs.map(({ spec, queued, dropped }) => {
      const latency = latencies.get(spec.name) ?? emptyHistogram();
      return { name: spec.name, queued, depth: spec.depth, dropped, latency };
    }),
    outputs: ports.outputs.map(({ spec, waiting }) => {
      return { name: spec.name, sent: 0, bytes: 0, ...outputs.get(spec.name), waiting };
    }),
    counters: [...own.values()],
  };
}
