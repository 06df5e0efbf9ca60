import { deadReckon } from '../../../netcode/dead-reckoning.js';
import type { Layout } from '../../game/layout.generated.js';
import { isAlive, positionColumns } from '../../game/layout.js';
import { column, Origin, rowOf } from '../../game/messages/frame.js';
import type { FrameHistory } from '../../game/messages/history.js';
import type { Frame } from '../../game/messages/wire.generated.js';

/** What the final frames up to `tick` say of a player's velocity. Snapshots store these keys. */
export interface SettledVelocity {
  tick: number;
  velocity?: number[];
}

/**
 * Finds the velocity that dead reckoning uses in a gap: that of the newest tick that had real input. This is the gap's
 * start, or a later tick if a rollback has since brought in late input. The twin and repeat-last profit from late
 * input, so dead reckoning does too.
 */
export class LastRealVelocity {
  private readonly axes: string[];

  constructor(
    private readonly layout: Layout,
    private readonly history: FrameHistory,
  ) {
    this.axes = positionColumns(layout);
  }

  /** Searches the ticks before `tick`. Returns undefined across a death, since a respawn is no motion. */
  before(id: number, settled: SettledVelocity, tick: number): number[] | undefined {
    let before = this.frameIfAlive(tick - 1, id);
    for (let time = tick - 1; time > settled.tick; time--) {
      const after = before;
      before = this.frameIfAlive(time - 1, id);
      if (!before || !after) return undefined;
      if (after.inputs.origins[rowOf(after.inputs.ids, id)] !== Origin.real) continue;
      const position = this.positionIn(after, id);
      const updates = [
        { time: time - 1, position: this.positionIn(before, id) },
        { time, position },
      ];
      return deadReckon(updates, time + 1, 1).map((next, axis) => next - position[axis]!);
    }
    return settled.velocity;
  }

  /** Keeps the result of searching the frames that have become final, so that they are not needed again. */
  settle(id: number, settled: SettledVelocity, confirmedTick: number): void {
    if (confirmedTick <= settled.tick) return;
    settled.velocity = this.before(id, settled, confirmedTick + 1);
    settled.tick = confirmedTick;
  }

  private frameIfAlive(tick: number, id: number): Frame | undefined {
    const frame = this.history.forActor(tick, id);
    return frame && isAlive(this.layout, frame.actors, rowOf(frame.actors.ids, id)) ? frame : undefined;
  }

  private positionIn({ actors }: Frame, id: number): number[] {
    const row = rowOf(actors.ids, id);
    return this.axes.map((axis) => column(actors, axis)[row]!);
  }
}
