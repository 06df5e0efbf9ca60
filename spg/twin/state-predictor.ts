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
      const next = views.map((view, row) => features.toValue(view, target, outputs, row * outputCount));
      return { name: target.name, values: new Float32Array(next) };
    });
  };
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
    const past: { columns: Float32Array[]; rows: Int32Array }[] = [];
    for (let back = 0; back < STATE_HISTORY_TICKS; back++) {
      const actors = this.history.at(frame.tick - back)?.actors;
      if (!actors) break;
      past.push({ columns: actors.columns.map(({ values }) => values), rows: matchRows(ids, actors.ids) });
    }
    return [...matchRows(ids, inputs.ids)].map((inputRow, row) => {
      let oldest = 0;
      while ((past[oldest + 1]?.rows[row] ?? -1) >= 0) oldest++;
      return {
        state(column, back) {
          const { columns, rows } = past[Math.min(back, oldest)]!;
          return columns[column]![rows[row]!]!;
        },
        input: inputRow < 0 ? undefined : (input) => inputs.columns[input]!.values[inputRow]!,
      };
    });
  }
}
