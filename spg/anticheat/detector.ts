import { RowFormat } from '../twin/history/row-format.js';
import type { InlineTwin } from '../twin/twin.js';
import { voteOn } from './classifier/classifier.js';
import { WindowFeatures } from './classifier/window-features.js';
import { type Block, EvidenceFilter, type RowRange } from './evidence-filter.js';
import { type Baseline, zScore } from './ewma.js';
import type { DetectorManifest } from './manifest.js';
import { SignalSet } from './signals/signal-set.js';
import {
  newSums,
  type Side,
  type Signal,
  type SignalSums,
  sumsOfSignal,
  totalWeight,
  weightedSum,
} from './signals/signal.js';

/** A score as a share of its own limit, so that 1 raises a flag. The reason is worded only when it is needed. */
export interface ExplainedScore {
  score: number;
  reason: () => string;
}

export interface SignalScore extends ExplainedScore {
  signal: Signal;
  baseline: Baseline;
  /** The side of the honest mean that the player is on. */
  side: Side;
  /** The player's weighted mean, which is NaN with no evidence. */
  value: number;
  /** How much evidence is behind the value, where a whole block weighs about 1. */
  weight: number;
  /** How far the value is above the honest mean, in standard deviations. */
  z: number;
}

/** An advisory signal's score approaches this. It is enough to be given as a reason, and too little to keep a flag up. */
const ADVISORY_CEILING = 0.74;

/**
 * Runs a model's two learned layers: the twin layer, which detects anomalies against honest play, and the classifier
 * of labelled cheats. It holds no state about players, so matches can share it.
 */
export class Detector {
  readonly filter: EvidenceFilter;
  /** Undefined if the model has no classifier. */
  readonly windows: WindowFeatures | undefined;
  /** Undefined if the model has no twin layer. */
  readonly signalSet: SignalSet | undefined;
  /** The signals that have a baseline, each with its index among all signals. */
  private readonly scored: { signal: Signal; baseline: Baseline; at: number }[];

  /** `twin` must be the one that the twin layer was trained with. */
  constructor(
    readonly version: string,
    readonly manifest: DetectorManifest,
    readonly twin: InlineTwin | undefined,
  ) {
    const { layout, outline, cadence, twin: twinLayer, labels } = manifest;
    // After `aif train --from`, the twin may know categories that the detector has not seen.
    const format = twin && !outline.absent ? twin.format : new RowFormat(layout, outline);
    this.filter = new EvidenceFilter(format, cadence);
    this.signalSet = twinLayer && twin ? new SignalSet(this.filter, twin, twinLayer) : undefined;
    this.scored = (this.signalSet?.signals ?? []).flatMap((signal, at) => {
      const baseline = twinLayer!.norms[signal.name];
      return baseline ? { signal, baseline, at } : [];
    });
    this.windows = labels ? new WindowFeatures(this.filter, labels) : undefined;
  }

  /** The names of the signals, in the order of their sums. */
  get signalNames(): string[] {
    return this.signalSet?.signals.map(({ name }) => name) ?? [];
  }

  /** Brings sums that were saved in the order of `savedNames` into the present order. */
  reorderSums(saved: SignalSums, savedNames: string[]): SignalSums {
    const sums = this.emptySums();
    this.signalNames.forEach((name, at) => {
      if (savedNames.includes(name))
        sumsOfSignal(sums, at).set(sumsOfSignal(saved, savedNames.indexOf(name)));
    });
    return sums;
  }

  /** The sums of a player who has not played yet. */
  emptySums(): SignalSums {
    return newSums(this.signalSet?.signals.length ?? 0);
  }

  /** Returns the sums of each block. The blocks may be of different matches. */
  measure(blocks: Block[]): SignalSums[] {
    return this.signalSet?.measure(blocks) ?? blocks.map(() => this.emptySums());
  }

  /** Scores a player's running sums, for each signal that has a baseline. */
  scoreSignals(sums: SignalSums): SignalScore[] {
    return this.scored.map(({ signal, baseline, at }) => {
      const z = zScore(sums, at, baseline);
      const side: Side = z > 0 ? 'high' : 'low';
      const weight = totalWeight(sums, at);
      const value = weightedSum(sums, at) / weight;
      const share = Math.abs(z) / (baseline.limits[side] ?? Infinity);
      const score = signal.isAdvisory ? ADVISORY_CEILING * Math.tanh(share / ADVISORY_CEILING) : share;
      return {
        signal,
        baseline,
        side,
        value,
        weight,
        z,
        score,
        reason: () => signal.reasons[side]!(value, baseline.mean),
      };
    });
  }

  /** The classifier's vote on a window, or undefined if too little of the window is usable. */
  vote(rows: RowRange): { vote: number; weight: number } | undefined {
    const window = this.windows?.extract(rows);
    if (!window) return undefined;
    return { vote: voteOn(this.manifest.labels!, window.features), weight: window.weight };
  }
}
