import type { Layout } from '../../game/layout.generated.js';
import { positionColumns } from '../../game/layout.js';
import { column, pickValues, seenTableName } from '../../game/messages/frame.js';
import type { Frame, Table } from '../../game/messages/wire.generated.js';
import { MAX_REWIND_TICKS, MAX_ROLLBACK_TICKS } from '../../game/timeline.js';

/** Where the actors were at one tick. */
interface Positions {
  axes: Float32Array[];
  /** For each actor, how many ticks it has been alive with no teleport, this one included. It is 0 if it is dead. */
  steadyTicks: Uint8Array;
}

/**
 * The history that lag compensation rewinds. It keeps the frames as they were first published, before any rollback,
 * because that is how the players saw them. No actor is rewound across a death or a teleport.
 */
export class LagCompensationHistory {
  private frames: Frame[] = [];
  /** They are worked out only when someone lags. */
  private readonly positions = new WeakMap<Frame, Positions>();

  constructor(
    private readonly layout: Layout,
    private readonly longestStep = Infinity,
  ) {}

  add(frame: Frame): void {
    this.frames.push(frame);
    if (this.frames.length > MAX_REWIND_TICKS + MAX_ROLLBACK_TICKS + 1) this.frames.shift();
  }

  /** A table for each lagging player, with where they saw the actors when they played the tick after `previous`. */
  rewoundTables(previous: Frame, lags: ReadonlyMap<number, number>): Table[] {
    if (lags.size === 0) return [];
    const newestFirst = [this.positionsIn(previous)];
    for (let back = 1; back < Math.max(...lags.values()); back++) {
      const frame = this.frameAt(previous.tick - back);
      if (!frame) break;
      newestFirst.push(this.positionsIn(frame));
    }
    const { steadyTicks } = newestFirst[0]!;
    const living: number[] = [];
    for (let row = 0; row < steadyTicks.length; row++) if (steadyTicks[row]! > 0) living.push(row);
    const ids = pickValues(previous.actors.ids, living, new Uint32Array(living.length));
    const columnsAt = (lagTicks: number): Table['columns'] =>
      positionColumns(this.layout).map((name, axis) => {
        const values = new Float32Array(living.length);
        const limit = Math.min(lagTicks, newestFirst.length);
        living.forEach((row, at) => {
          values[at] = newestFirst[Math.min(limit, steadyTicks[row]!) - 1]!.axes[axis]![row]!;
        });
        return { name, values };
      });
    const byLag = new Map([...new Set(lags.values())].map((lagTicks) => [lagTicks, columnsAt(lagTicks)]));
    return [...lags].map(([player, lag]) => ({ name: seenTableName(player), ids, columns: byLag.get(lag)! }));
  }

  private frameAt(tick: number): Frame | undefined {
    return this.frames.findLast((frame) => frame.tick === tick);
  }

  private positionsIn(frame: Frame): Positions {
    if (!this.positions.has(frame)) this.positions.set(frame, this.measure(frame));
    return this.positions.get(frame)!;
  }

  private measure({ tick, actors }: Frame): Positions {
    const { layout, longestStep } = this;
    const axes = positionColumns(layout).map((name) => column(actors, name));
    const alive = layout.alive === undefined ? undefined : column(actors, layout.alive);
    const before = this.frameAt(tick - 1);
    const earlier = before && this.positionsIn(before);
    const steadyTicks = new Uint8Array(actors.ids.length);
    for (let row = 0; row < steadyTicks.length; row++) {
      if (alive?.[row] === 0) continue;
      let squared = 0;
      for (let axis = 0; earlier && axis < axes.length; axis++)
        squared += (axes[axis]![row]! - earlier.axes[axis]![row]!) ** 2;
      const isSteady = earlier && squared <= longestStep ** 2;
      steadyTicks[row] = isSteady ? Math.min(MAX_REWIND_TICKS, earlier.steadyTicks[row]! + 1) : 1;
    }
    return { axes, steadyTicks };
  }
}
