// What threshold sending with the twin would save, beside the classic methods.
import { setImmediate } from 'node:timers/promises';
import type { VelocitySource } from '../../twin/classic/logged-velocity.js';
import type { SendingSettings } from '../../twin/sending/settings.js';
import type { TrafficFigures, TrafficMethod } from '../result.js';
import type { ClassicSettings } from './classic-codec.js';
import { compareSweeps, LOSS_RATIO, type Sweep } from './compare.js';
import { shortened, type TrafficSample } from './sample.js';
import { type Sender, simulate } from './simulate.js';
import { chooseThresholds, classicSender, tuneClassic, tuneTwin, twinSender } from './tune.js';

interface TrafficOptions {
  form: SendingSettings['form'];
  /** Where the game logs its velocity. */
  sources: VelocitySource[];
  seed: number;
  signal?: AbortSignal | undefined;
}

/** Tuning simulates each row some hundreds of times, so it gets only this share of the sample. */
const TUNING_SHARE = 1 / 4;

async function sweep(sample: TrafficSample, senders: Sender[], signal?: AbortSignal): Promise<Sweep> {
  const tallies: Sweep = [];
  for (const sender of senders) {
    await setImmediate();
    signal?.throwIfAborted();
    tallies.push(simulate(sample, sender, LOSS_RATIO));
  }
  return tallies;
}

export function sweepTwin(
  sample: TrafficSample,
  tuned: SendingSettings[],
  signal?: AbortSignal,
): Promise<Sweep> {
  return sweep(
    sample,
    tuned.map((each) => twinSender(sample, each)),
    signal,
  );
}

export async function sweepClassic(
  sample: TrafficSample,
  tuned: Map<TrafficMethod, ClassicSettings[]>,
  signal?: AbortSignal,
): Promise<Map<TrafficMethod, Sweep>> {
  const sweeps = new Map<TrafficMethod, Sweep>();
  for (const [method, settings] of tuned)
    sweeps.set(
      method,
      await sweep(
        sample,
        settings.map((each) => classicSender(sample, each)),
        signal,
      ),
    );
  return sweeps;
}

/** Tunes all senders on a part of the sample, and measures them on all of it. Null if nobody moves. */
export async function measureTraffic(
  sample: TrafficSample,
  { form, sources, seed, signal }: TrafficOptions,
): Promise<TrafficFigures | null> {
  const tuningSample = shortened(sample, TUNING_SHARE);
  const thresholds = chooseThresholds(tuningSample);
  if (thresholds.length === 0) return null;
  const classic = await sweepClassic(
    sample,
    await tuneClassic(tuningSample, thresholds, sources, signal),
    signal,
  );
  const settings = await tuneTwin(tuningSample, thresholds, form, signal);
  const twin = await sweepTwin(sample, settings, signal);
  return compareSweeps(sample, { settings, twin, classic }, seed);
}
