import { type ColumnSpec, columnSpecs, predictionError } from '../../game/columns.js';
import type { Layout } from '../../game/layout.generated.js';
import { isAlive } from '../../game/layout.js';
import { column, Origin, rowOf } from '../../game/messages/frame.js';
import type { Frame, GSp } from '../../game/messages/wire.generated.js';
import { Prediction } from '../../twin/prediction.js';

/** The twin's mean error one tick ahead, by column. */
export interface OneTickErrors {
  /** The mean absolute error of each analogue input, and the share of wrong answers for each button. */
  inputs: Record<string, number>;
  /** The mean absolute error of each state column, or the share of wrong answers for a category. */
  state: Record<string, number>;
}

type SumsByColumn = Map<string, [sum: number, count: number]>;

/** Measures how far the twin's prediction (GSp) is from the real state (GS) one tick later, column by column. */
export class PredictionError {
  private readonly columns: ColumnSpec[];

  constructor(
    private readonly layout: Layout,
    readonly sums: Record<'inputs' | 'state', SumsByColumn> = { inputs: new Map(), state: new Map() },
  ) {
    this.columns = columnSpecs(layout);
  }

  /**
   * `check` is the twin's prediction of `frame` from `previous`. A player counts only if their input is real in both
   * frames, and a position only while its actor is alive, so that neither a correction nor a respawn counts as an error.
   */
  add(check: GSp, frame: Frame, previous: Frame): void {
    const prediction = new Prediction(check, this.columns);
    check.players.map(Number).forEach((player, scene) => {
      const inputRow = rowOf(frame.inputs.ids, player);
      const actorRow = rowOf(frame.actors.ids, player);
      if ([frame, previous].some(({ inputs }) => inputs.origins[inputRow] !== Origin.real)) return;
      const cells = prediction.cells(scene);
      for (const spec of this.columns) {
        const { name, kind, owner, input, at } = spec;
        const isPredicted = owner && !input?.isOneShot;
        if (!isPredicted) continue;
        if (kind === 'position' && !isAlive(this.layout, previous.actors, actorRow)) continue;
        const truth = input ? column(frame.inputs, name)[inputRow]! : column(frame.actors, name)[actorRow]!;
        const error = predictionError(spec, Number(cells[at]), truth);
        const sums = this.sums[input ? 'inputs' : 'state'];
        const [sum, count] = sums.get(name) ?? [0, 0];
        if (Number.isFinite(error)) sums.set(name, [sum + error, count + 1]);
      }
    });
  }

  means(): OneTickErrors {
    const meansOf = (sums: SumsByColumn): Record<string, number> =>
      Object.fromEntries([...sums].map(([name, [sum, count]]) => [name, sum / count]));
    return { inputs: meansOf(this.sums.inputs), state: meansOf(this.sums.state) };
  }
}
