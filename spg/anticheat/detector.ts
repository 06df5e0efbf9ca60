import type { GSp, Scenes } from '../game/messages/wire.generated.js';
import { RowFormat } from '../twin/history/row-format.js';
import type { InlineTwin } from '../twin/twin.js';
import { forestVote } from './classifier/random-forest.js';
import { WindowFeatures } from './classifier/window-features.js';
import { type Block, EvidenceFilter, type RowRange } from './evidence-filter.js';
import { type Baseline, zScore } from './ewma.js';
import type { DetectorManifest } from './manifest.js';
import { SignalSet } from './signals/signal-set.js';
import type { Side, SignalSums } from './signals/signal.js';

/** Where one sign stands for a player. At a score of 1 it flags them. */
export interface SignalScore {
  signal: string;
  score: number;
  reason: () => string;
}

/** A model's two learned layers, ready to run. It keeps nothing of any player. */
export class Detector {
  readonly filter: EvidenceFilter;
  readonly windows: WindowFeatures | undefined;
  readonly signals: SignalSet | undefined;
  private readonly norms: (Baseline | undefined)[];

  /** `twin` is the one that the twin's layer was learned with. */
  constructor(
    readonly version: string,
    readonly manifest: DetectorManifest,
    readonly twin: InlineTwin | undefined,
  ) {
    const { layout, outline, cadence, twin: layer, labels } = manifest;
    this.filter = new EvidenceFilter(twin?.format ?? new RowFormat(layout, outline), cadence);
    this.signals = layer && twin ? new SignalSet(this.filter, twin, layer.tables) : undefined;
    this.norms = this.signals?.signals.map(({ name }) => layer!.norms[name]) ?? [];
    this.windows = labels ? new WindowFeatures(this.filter, labels.switches) : undefined;
  }

  /** The evidence of a player who has not played yet. */
  emptySums(): SignalSums {
    return new Float64Array(2 * this.norms.length);
  }

  /** What a twin must be asked before these blocks can be read. They may be of different matches. */
  questions(blocks: Block[]): Iterable<Scenes> {
    return this.signals?.questions(blocks) ?? [];
  }

  /** By default, the answers are those of the model's own twin. */
  measure(
    blocks: Block[],
    answers: GSp[] = Array.from(this.questions(blocks), (scenes) => this.twin!.predict(scenes)),
  ): SignalSums[] {
    return this.signals?.read(blocks, answers) ?? blocks.map(() => this.emptySums());
  }

  scoreSignals(sums: SignalSums): SignalScore[] {
    return this.norms.flatMap((norm, at) => {
      if (!norm) return [];
      const { name, reasons } = this.signals!.signals[at]!;
      const above = zScore(sums, at, norm);
      const side: Side = above > 0 ? 'high' : 'low';
      const value = sums[2 * at]! / sums[2 * at + 1]!;
      const score = Math.abs(above) / (norm.limits[side] ?? Infinity);
      return { signal: name, score, reason: () => reasons[side]!(value, norm.mean) };
    });
  }

  /** The classifier's vote on a window, unless too little of it is real. */
  vote(rows: RowRange): { vote: number; weight: number } | undefined {
    const window = this.windows?.describe(rows);
    return (
      window && { vote: forestVote(this.manifest.labels!.trees, window.features), weight: window.weight }
    );
  }
}
