import type { Random } from '../../../netcode/random.js';
import type { RowFormat } from '../row-format.js';
import type { Spot } from '../track.js';
import { nearestOthers } from './neighbours.js';
import { Pose, readPast } from './pose.js';
import type { View } from './view.js';

/** A player at one row, as the networks see them. */
export interface Scene {
  spot: Spot;
  pose: Pose;
  /** Each axis's `pastOffsets`. The next scene writes over them. */
  past: Float64Array[];
  /** In the player's own frame. */
  velocity: Float64Array;
  /** For each axis, the ticks since it was last given. */
  stale: Float64Array;
  hasPlace: boolean;
  /** For each of the view's places, in spreads from its centre. NaN without `hasPlace`. */
  place: number[];
  others: Spot[];
}

/** How often training hides where a player is, and the other players, so that the networks can do without. */
const HIDDEN_SHARE = 0.1;

export class Scenes {
  private readonly lags: number[];
  private readonly past: Float64Array[];

  constructor(
    private readonly format: RowFormat,
    private readonly view: View,
  ) {
    this.lags = format.timing.lags.slice(0, view.lagCount);
    this.past = format.axes.map(() => new Float64Array(this.lags.length));
  }

  /** Training passes `random`, to vary its samples. */
  at(spot: Spot, isMirrored: boolean, random?: Random): Scene {
    const { format, view, lags, past } = this;
    const { cells } = spot.track;
    const start = spot.row * format.width;
    readPast(format, spot, lags, past);
    const pose = new Pose(format, view, spot, past, isMirrored);
    const velocity = new Float64Array(past.length);
    const stale = new Float64Array(past.length);
    // Just after a teleport there is less past than the first lag.
    const span = Math.max(1, Math.min(lags[0]!, cells[start + format.runAt]!));
    for (let axis = 0; axis < past.length; axis++) {
      velocity[axis] = -past[axis]![0]! / span;
      stale[axis] = Math.min(cells[start + format.staleAt + axis]!, format.timing.maxGap);
    }
    const isShown = (): boolean => !random || random() >= HIDDEN_SHARE;
    // A map has no mirror image that a turning frame could be placed in.
    const hasPlace = view.places.length > 0 && isShown() && !(isMirrored && view.frame.kind !== 'world');
    const place = view.places.map(({ axis, centre, spread }) => {
      const side = isMirrored && axis === view.mirror?.axis ? -1 : 1;
      return hasPlace ? (side * (cells[start + format.axes[axis]!]! - centre)) / spread : NaN;
    });
    const others = view.others > 0 && isShown() ? nearestOthers(format, spot, view.others) : [];
    return { spot, pose, past, velocity: pose.toOwn(velocity), stale, hasPlace, place, others };
  }
}
