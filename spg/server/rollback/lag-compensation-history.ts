import { rewind, type Sighting } from '../../../netcode/lag-compensation.js';
import type { Layout } from '../../game/layout.generated.js';
import { isAlive, positionColumns } from '../../game/layout.js';
import { column, seenTableName } from '../../game/messages/frame.js';
import type { Frame, Table } from '../../game/messages/wire.generated.js';
import { MAX_REWIND_TICKS, MAX_ROLLBACK_TICKS } from '../../game/timeline.js';

/** Where each actor is in a frame, by id. One who is out of play is nowhere. */
function positionsIn(layout: Layout, { actors }: Frame): Map<number, number[]> {
  const axes = positionColumns(layout).map((name) => column(actors, name));
  const living = [...actors.ids.entries()].filter(([row]) => isAlive(layout, actors, row));
  return new Map(living.map(([row, id]) => [id, axes.map((values) => values[row]!)]));
}

/** Lag compensation's memory: the frames as they first went out, which is how players saw them. */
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

  /** For each player who lags, where they saw the actors when they played the tick after `previous`. */
  tables(previous: Frame, lags: ReadonlyMap<number, number>): Table[] {
    if (lags.size === 0) return [];
    const tick = previous.tick + 1;
    const from = tick - Math.max(...lags.values());
    const frames = [
      ...this.frames.filter((each) => each.tick >= from && each.tick < previous.tick),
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
