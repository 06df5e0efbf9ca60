import type { Engine, Layout } from '../game/layout.generated.js';
import { positionColumns } from '../game/layout.js';
import type { ColumnEncoding } from '../learning/state-encoding.js';
import { type ActorView, movement, STATE_HISTORY_TICKS, StateFeatures } from '../learning/state-features.js';
import { matchRows } from '../messages/frame.js';
import { FrameHistory } from '../messages/history.js';
import type { Changes, Column, Frame, GMStar, Rows } from '../messages/wire.generated.js';
import type { Network } from './open-network.js';

/** One engine's columns, one tick on, for the actors in these views. */
export type StateMethod = (views: ActorView[]) => Column[];

/** Dead reckoning for PE-AI, and no change for the others. */
export function classicMethod(layout: Layout, engine: Engine): StateMethod {
  const names = Object.keys(layout.state);
  const aliveColumn = names.indexOf(layout.alive ?? '');
  return (views) =>
    (engine === 'physics' ? positionColumns(layout) : []).map((name) => {
      const column = names.indexOf(name);
      const next = views.map((view) => view.state(column, 0) + movement(view, column, aliveColumn, 0));
      return { name, values: new Float32Array(next) };
    });
}

export function learnedMethod(
  layout: Layout,
  engine: Engine,
  encodings: ColumnEncoding[],
  network: Network,
): StateMethod {
  const features = new StateFeatures(layout, encodings, engine);
  const { targets, featureCount, outputCount } = features;
  return (views) => {
    const batch = new Float32Array(views.length * featureCount);
    views.forEach((view, row) => features.write(view, batch, row * featureCount));
    const outputs = network(batch, views.length);
    return targets.map((target) => {
      const values = new Float32Array(views.length);
      for (let row = 0; row < views.length; row++)
        values[row] = features.toValue(views[row]!, target, outputs, row * outputCount);
      return { name: target.name, values };
    });
  };
}

/** The latest frames' actors, the newest first, and where each of the present rows is in them. */
type Past = { columns: Float32Array[]; rows: Int32Array }[];

class PastView implements ActorView {
  readonly input: ActorView['input'];
  private oldest = 0;

  constructor(
    private readonly past: Past,
    private readonly row: number,
    inputs: Float32Array[],
    inputRow: number,
  ) {
    while (this.oldest + 1 < past.length && past[this.oldest + 1]!.rows[row]! >= 0) this.oldest++;
    this.input = inputRow < 0 ? undefined : (input) => inputs[input]![inputRow]!;
  }

  state(column: number, ticksBack: number): number {
    const { columns, rows } = this.past[ticksBack < this.oldest ? ticksBack : this.oldest]!;
    return columns[column]![rows[this.row]!]!;
  }
}

/** The logic of PE-AI, BE-AI and RE-AI: a short history, mended by each rollback, and one batch for all actors. */
export class StatePredictor {
  readonly history: FrameHistory;

  constructor(
    private readonly method: StateMethod,
    frames?: FrameHistory['frames'],
  ) {
    this.history = new FrameHistory(STATE_HISTORY_TICKS, frames);
  }

  predict({ tick, revision, inputs, state }: GMStar): Changes {
    this.history.add(state);
    return {
      tick,
      revision,
      columns: this.method(this.viewsOf(state.frame, inputs)),
      objects: [],
      operations: [],
    };
  }

  private viewsOf(frame: Frame, inputs: Rows): ActorView[] {
    const { ids } = frame.actors;
    const past: Past = [];
    for (let back = 0; back < STATE_HISTORY_TICKS; back++) {
      const actors = this.history.at(frame.tick - back)?.actors;
      if (!actors) break;
      past.push({ columns: actors.columns.map(({ values }) => values), rows: matchRows(ids, actors.ids) });
    }
    const inputRows = matchRows(ids, inputs.ids);
    const given = inputs.columns.map(({ values }) => values);
    const views = new Array<ActorView>(ids.length);
    for (let row = 0; row < ids.length; row++) views[row] = new PastView(past, row, given, inputRows[row]!);
    return views;
  }
}
