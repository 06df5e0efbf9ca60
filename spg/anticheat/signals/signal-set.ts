import type { GSp, Scenes } from '../../game/messages/wire.generated.js';
import type { SceneWriter } from '../../twin/twin.js';
import type { Block, EvidenceFilter } from '../evidence-filter.js';
import { InputPatterns } from './input-patterns.js';
import { MovementLimits } from './movement-limits.js';
import type { MovementTables } from './movement-tables.js';
import { PredictionResiduals } from './prediction-residuals.js';
import type { Signal, SignalSource, SignalSums } from './signal.js';

/** Every sign of the twin's layer. */
export class SignalSet {
  readonly signals: Signal[];
  private readonly surprises: PredictionResiduals;
  private readonly readers: SignalSource[];

  constructor(filter: EvidenceFilter, writer: SceneWriter, tables: MovementTables) {
    this.surprises = new PredictionResiduals(filter, writer);
    this.readers = [this.surprises, new MovementLimits(filter, tables), new InputPatterns(filter)];
    this.signals = this.readers.flatMap(({ signals }) => signals);
  }

  /** What the twin must be asked before these blocks can be read. Each is written when it is taken. */
  questions(blocks: Block[]): Iterable<Scenes> {
    return this.surprises.questions(blocks);
  }

  /** `answers` are the twin's, to the blocks' `questions`. */
  read(blocks: Block[], answers: GSp[]): SignalSums[] {
    const readings = blocks.map(() => new Float64Array(2 * this.signals.length));
    let first = 0;
    for (const reader of this.readers) {
      const observe = (block: number, signal: number, value: number, weight: number): void => {
        if (!Number.isFinite(value)) return;
        readings[block]![2 * (first + signal)]! += value * weight;
        readings[block]![2 * (first + signal) + 1]! += weight;
      };
      reader.read(blocks, observe, answers);
      first += reader.signals.length;
    }
    return readings;
  }
}
