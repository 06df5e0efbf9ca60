import type { GSp, Scenes } from '../../game/messages/wire.generated.js';
import type { InlineTwin } from '../../twin/twin.js';
import type { Block, EvidenceFilter } from '../evidence-filter.js';
import { viewSources } from '../aim/view-signals.js';
import { DamageTaken } from './damage-taken.js';
import { humanInputSources } from './human-input.js';
import type { LearnedTables } from './learned-tables.js';
import { MovementLimits } from './movement-limits.js';
import { PhysicalConstants } from './physical-constants.js';
import { PredictionResiduals } from './prediction-residuals.js';
import {
  addObservation,
  newSums,
  type Observe,
  type Signal,
  type SignalSource,
  type SignalSums,
  type SignalTrace,
} from './signal.js';

/** A measurement of some blocks that waits for a twin's predictions. */
export interface PendingMeasurement {
  /** The messages to give to the twin. Each is built only when it is taken, which bounds the memory. */
  queries: Iterable<Scenes>;
  /** Takes the twin's answers, in the order of `queries`, and returns the sums of each block. */
  finish(answers: GSp[]): SignalSums[];
}

/** Records observations in `sums`, for a source whose first signal is at index `first` of the whole set. */
function observer(sums: SignalSums, first: number): Observe {
  return (signal, value, weight) => {
    if (Number.isFinite(value)) addObservation(sums, first + signal, value, weight);
  };
}

/** Measures every signal of the twin layer. Sums are in the order of `signals`. */
export class SignalSet {
  readonly signals: Signal[];
  readonly residuals: PredictionResiduals;
  private readonly sources: SignalSource[];

  constructor(
    filter: EvidenceFilter,
    private readonly twin: InlineTwin,
    { tables, constants, hazards, view }: LearnedTables,
  ) {
    this.residuals = new PredictionResiduals(filter, twin);
    this.sources = [
      new MovementLimits(filter, tables),
      new PhysicalConstants(filter, tables, constants),
      ...(hazards ? [new DamageTaken(filter, hazards, view)] : []),
      ...humanInputSources(filter),
      ...viewSources(filter, view),
    ];
    this.signals = [
      ...this.residuals.signals.map((signal) => ({ ...signal, isPredicted: true })),
      ...this.sources.flatMap(({ signals }) => signals),
    ];
  }

  /** Returns the sums of each block, with the predictions of the model's own twin. */
  measure(blocks: Block[]): SignalSums[] {
    const pending = this.begin(blocks);
    return pending.finish(Array.from(pending.queries, (scenes) => this.twin.predict(scenes)));
  }

  /** Starts a measurement for a caller whose twin answers asynchronously. The blocks may be of different matches. */
  begin(blocks: Block[]): PendingMeasurement {
    const { residuals } = this;
    const points = residuals.samplePoints(blocks);
    return {
      queries: residuals.queries(points),
      finish: (answers) => {
        const sums = blocks.map((block) => this.measureRows(block));
        const observers = sums.map((blockSums) => observer(blockSums, 0));
        residuals.measure(points, answers, observers);
        return sums;
      },
    };
  }

  /** What a signal is taken from in a block, row by row, if its source can say. */
  trace(block: Block, name: string): SignalTrace | undefined {
    for (const source of this.sources) {
      const signal = source.signals.findIndex((each) => each.name === name);
      if (signal >= 0) return source.trace?.(block, signal);
    }
    return undefined;
  }

  /** Measures the signals that need no prediction. They follow the residuals' signals in the sums. */
  private measureRows(block: Block): SignalSums {
    const sums = newSums(this.signals.length);
    let first = this.residuals.signals.length;
    for (const source of this.sources) {
      source.measure(block, observer(sums, first));
      first += source.signals.length;
    }
    return sums;
  }
}
