import type { GSp, Scenes } from '../../game/messages/wire.generated.js';
import type { SceneWriter } from '../../twin/twin.js';
import type { Block, Footing } from '../footing.js';
import type { BoundTables } from './bound-tables.js';
import { Bounds } from './bounds.js';
import { Habits } from './habits.js';
import type { Reading, Signal, SignalReader } from './signal.js';
import { Surprises } from './surprises.js';

/** Every sign of the twin's layer. */
export class Signals {
  readonly signals: Signal[];
  private readonly surprises: Surprises;
  private readonly readers: SignalReader[];

  constructor(footing: Footing, writer: SceneWriter, tables: BoundTables) {
    this.surprises = new Surprises(footing, writer);
    this.readers = [this.surprises, new Bounds(footing, tables), new Habits(footing)];
    this.signals = this.readers.flatMap(({ signals }) => signals);
  }

  /** What the twin must be asked before these blocks can be read. Each is written when it is taken. */
  questions(blocks: Block[]): Iterable<Scenes> {
    return this.surprises.questions(blocks);
  }

  /** `answers` are the twin's, to the blocks' `questions`. */
  read(blocks: Block[], answers: GSp[]): Reading[] {
    const readings = blocks.map(() => new Float64Array(2 * this.signals.length));
    let first = 0;
    for (const reader of this.readers) {
      const note = (block: number, signal: number, value: number, weight: number): void => {
        if (!Number.isFinite(value)) return;
        readings[block]![2 * (first + signal)]! += value * weight;
        readings[block]![2 * (first + signal) + 1]! += weight;
      };
      reader.read(blocks, note, answers);
      first += reader.signals.length;
    }
    return readings;
  }
}
