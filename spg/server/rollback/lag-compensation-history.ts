import { rewind, type Sighting } from '../../../netcode/lag-compensation.js';
import type { Layout } from '../../game/layout.generated.js';
import { isAlive, positionColumns } from '../../game/layout.js';
import { column, seenTableName } from '../../game/messages/frame.js';
import type { Frame, Table } from '../../game/messages/wire.generated.js';
import { MAX_REWIND_TICKS, MAX_ROLLBACK_TICKS } from '../../game/timeline.js';

/** The position of each living actor in a frame, by id. */
function positionsIn(layout: Layout, { actors }: Frame): Map<number, number[]> {
  const axes = positionColumns(layout).map((name) => column(actors, name));
  const living = [...actors.ids.entries()].filter(([row]) => isAlive(layout, actors, row));
  return new Map(living.map(([row, id]) => [id, axes.map((values) => values[row]!)]));
}

/**
 * The history that lag compensation rewinds. It keeps the frames as they were first published, before any rollback,
 * because that is how the players saw them.
 */
export class LagCompensationHistory {
  private frames: Frame[] = [];
  private readonly positions = new WeakMap<Frame, Map<number, number[]>>();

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
    const tick = previous.tick + 1;
    const firstTick = tick - Math.max(...lags.values());
    const frames = [
      ...this.frames.filter((each) => each.tick >= firstTick && each.tick < previous.tick),
      previous,
    ];
    const ids = Uint32Array.from(this.positionsOf(previous).keys());
    const histories = Array.from(ids, (id) =>
      frames.map((each): Sighting => ({ time: each.tick, position: this.positionsOf(each).get(id) })),
    );
    return [...lags].map(([player, lagTicks]) => {
      const seen = histories.map((history) => rewind(history, tick - lagTicks, this.longestStep)!);
      const columns = positionColumns(this.layout).map((name, axis) => ({
        name,
        values: Float32Array.from(seen, (position) => position[axis]!),
      }));
      return { name: seenTableName(player), ids, columns };
    });
  }

  private positionsOf(frame: Frame): Map<number, number[]> {
    if (!this.positions.has(frame)) this.positions.set(frame, positionsIn(this.layout, frame));
    return this.positions.get(frame)!;
  }
}
