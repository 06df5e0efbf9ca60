import type { Layout } from '../game/layout.generated.js';
import { engineOf, isAlive } from '../game/layout.js';
import { Origin } from '../messages/frame.js';
import type { Frame } from '../messages/wire.generated.js';
import { isSoundPrediction } from '../server/correction.js';

type Means = Record<string, number>;
/** Each column's sum of errors, and their count. */
type Sums = Map<string, [number, number]>;

/** How far GSp is from GS one tick ahead, column by column: the mean absolute error, or a category's share of misses. */
export class PredictionError {
  constructor(
    private readonly layout: Layout,
    readonly sums: Record<'inputs' | 'state', Sums> = { inputs: new Map(), state: new Map() },
  ) {}

  /**
   * `previous` is the frame that GSp came from. A row counts only if it is real in both, and a position only while
   * its actor is alive, so that neither a correction nor a respawn counts as a miss.
   */
  add(prediction: Frame, frame: Frame, previous: Frame): void {
    const { layout } = this;
    if (!isSoundPrediction(prediction, frame)) return;
    const realRows = (part: 'inputs' | 'actors'): number[] =>
      [...frame[part].ids.keys()].filter(
        (row) => frame[part].origins[row] === Origin.real && previous[part].origins[row] === Origin.real,
      );
    const compare = (part: 'inputs' | 'actors', at: number, rows: number[], isCategory: boolean): void => {
      const [{ name, values }, predicted] = [frame[part].columns[at]!, prediction[part].columns[at]!.values];
      const sums = this.sums[part === 'inputs' ? 'inputs' : 'state'];
      let [sum, count] = sums.get(name) ?? [0, 0];
      for (const row of rows)
        sum += isCategory ? Number(values[row] !== predicted[row]) : Math.abs(values[row]! - predicted[row]!);
      count += rows.length;
      sums.set(name, [sum, count]);
    };
    const players = realRows('inputs');
    Object.values(layout.inputs).forEach(
      ({ oneShot }, at) => oneShot || compare('inputs', at, players, false),
    );
    const actors = realRows('actors');
    const living = actors.filter((row) => isAlive(layout, previous.actors, row));
    Object.values(layout.state).forEach((declared, at) => {
      if (engineOf(declared))
        compare('actors', at, declared.kind === 'position' ? living : actors, declared.kind === 'category');
    });
  }

  means(): { inputs: Means; state: Means } {
    const mean = (sums: Sums): Means =>
      Object.fromEntries([...sums].map(([name, [sum, count]]) => [name, sum / Math.max(1, count)]));
    return { inputs: mean(this.sums.inputs), state: mean(this.sums.state) };
  }
}
