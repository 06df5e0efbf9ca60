import { type ColumnSpec, columnSpecs, predictionError } from '../../game/columns.js';
import type { Layout } from '../../game/layout.generated.js';
import { isAlive } from '../../game/layout.js';
import { column, Origin, rowOf } from '../../game/messages/frame.js';
import type { Frame, GSp } from '../../game/messages/wire.generated.js';
import { Prediction } from '../../twin/prediction.js';

type Means = Record<string, number>;
/** Each column's sum of errors, and their count. */
type Sums = Map<string, [number, number]>;

/** How far GSp is from GS one tick ahead, column by column: the mean absolute error, or a category's share of misses. */
export class PredictionError {
  private readonly columns: ColumnSpec[];

  constructor(
    private readonly layout: Layout,
    readonly sums: Record<'inputs' | 'state', Sums> = { inputs: new Map(), state: new Map() },
  ) {
    this.columns = columnSpecs(layout);
  }

  /**
   * `check` is the twin's answer to a check of `previous`. A player counts only if their input is real in both frames,
   * and a position only while its actor is alive, so that neither a correction nor a respawn counts as a miss.
   */
  add(check: GSp, frame: Frame, previous: Frame): void {
    const prediction = new Prediction(check, this.columns);
    check.players.map(Number).forEach((player, scene) => {
      const [inputRow, actorRow] = [rowOf(frame.inputs.ids, player), rowOf(frame.actors.ids, player)];
      if ([frame, previous].some(({ inputs }) => inputs.origins[inputRow] !== Origin.real)) return;
      const cells = prediction.cells(scene);
      for (const spec of this.columns) {
        const { name, kind, owner, input, at } = spec;
        if (
          !owner ||
          input?.isOneShot ||
          (kind === 'position' && !isAlive(this.layout, previous.actors, actorRow))
        )
          continue;
        const truth = input ? column(frame.inputs, name)[inputRow]! : column(frame.actors, name)[actorRow]!;
        const miss = predictionError(spec, Number(cells[at]), truth);
        const sums = this.sums[input ? 'inputs' : 'state'];
        const [sum, count] = sums.get(name) ?? [0, 0];
        if (Number.isFinite(miss)) sums.set(name, [sum + miss, count + 1]);
      }
    });
  }

  means(): { inputs: Means; state: Means } {
    const mean = (sums: Sums): Means =>
      Object.fromEntries([...sums].map(([name, [sum, count]]) => [name, sum / count]));
    return { inputs: mean(this.sums.inputs), state: mean(this.sums.state) };
  }
}
