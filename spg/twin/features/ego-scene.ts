import type { RowFormat } from '../history/row-format.js';
import {
  abs,
  apply,
  chance,
  constant,
  Expression,
  isKnown,
  max,
  min,
  not,
  sqrt,
  sumOfSquares,
  where,
} from './expression.js';
import type { FeatureView } from './view.js';
import { RowWindow } from './window.js';

/**
 * Training hides the place, and the other player, in this share of samples, so that the networks can do without them.
 */
const HIDDEN_SHARE = 0.1;
/** A player is off the map beyond this multiple of the greatest distance from its centre that training saw. */
const MAP_MARGIN = 1.25;
/** For a model that stores no ranges, the map ends this many standard deviations from its centre. */
const MAP_SPREADS = 12;

/**
 * The egocentric view of a scene, as expressions: the player's own frame, their motion in it, and their place on the
 * map.
 */
export class EgoScene {
  readonly own: RowWindow;
  readonly nearest: RowWindow;
  /** Training mirrors half of its samples. At inference nothing is mirrored. */
  readonly isMirrored: Expression;
  /** The cosine and sine of the forward direction. */
  readonly cos: Expression;
  readonly sin: Expression;
  /** For each axis of the world, its `pastOffsets` at the view's lags. */
  readonly pastOffsets: Expression[][];
  /** The velocity in the player's own frame. */
  readonly velocity: Expression[];
  /** For each axis, the ticks since the position was last known. */
  readonly stale: Expression[];
  readonly hasPlace: Expression;
  /** The standardised position on each of the view's `places`. NaN unless `hasPlace`. */
  readonly place: Expression[];
  /** The offset to the nearest other player, in the world's frame. */
  readonly toOther: Expression[];
  readonly hasOther: Expression;

  constructor(
    readonly format: RowFormat,
    readonly view: FeatureView,
  ) {
    const { axes, timing } = format;
    const own = new RowWindow(format, 'own');
    this.own = own;
    this.nearest = new RowWindow(format, 'nearest');
    this.isMirrored = view.mirror ? chance(0.5) : constant(0);
    this.pastOffsets = axes.map((column) => own.pastOffsets(column, view.lags));
    [this.cos, this.sin] = this.forward();
    // Just after a teleport, the history is shorter than the first lag.
    const span = max(1, min(view.lags[0]!, own.runTicks));
    this.velocity = this.toEgoFrame(this.pastOffsets.map(([offset]) => offset!.div(span).mul(-1)));
    this.stale = axes.map((column) =>
      min(own.age(own.knownRow(column)), timing.maxGap).orElse(timing.maxGap),
    );
    // In a frame that turns with the player, a mirrored sample corresponds to no place on the real map.
    const cannotBePlaced = view.frame.kind === 'world' ? 0 : this.isMirrored;
    const isOffTheMap = view.places.reduce((isOff, place) => isOff.or(this.isOffTheMap(place)), constant(0));
    this.hasPlace =
      view.places.length > 0 ? not(chance(HIDDEN_SHARE).or(cannotBePlaced).or(isOffTheMap)) : constant(0);
    this.place = view.places.map(({ axis, centre, spread }) => {
      const offset = new Expression({ kind: 'place', axis }).sub(centre).div(spread);
      return where(this.hasPlace, axis === view.mirror?.axis ? this.negateIfMirrored(offset) : offset, NaN);
    });
    this.toOther = axes.map((column) => this.nearest.cell(column, this.nearest.knownRow(column)));
    const isTooFar = sqrt(sumOfSquares(this.toOther)).greater(2 * (view.farthestOther ?? Infinity));
    this.hasOther = isKnown(this.nearest.cell('ticksBack')).and(not(chance(HIDDEN_SHARE).or(isTooFar)));
  }

  /** A column's current value, clamped to its training range. A value far outside it, as a clock may be, is unknown. */
  clampedValue(column: number): Expression {
    const value = this.own.cell(column);
    const range = this.view.ranges?.find((each) => each.column === column);
    if (!range) return value;
    const clamped = max(range.min, min(range.max, value));
    return where(abs(value.sub(clamped)).greater(range.max - range.min), NaN, clamped);
  }

  /** Transforms a vector from the world's frame into the player's own. */
  toEgoFrame(vector: Expression[]): Expression[] {
    const { frame, mirror } = this.view;
    const rotated = [...vector];
    if (frame.kind !== 'world') {
      const along = vector[frame.plane[0]]!;
      const across = vector[frame.plane[1]]!;
      rotated[frame.plane[0]] = along.mul(this.cos).add(across.mul(this.sin));
      rotated[frame.plane[1]] = across.mul(this.cos).sub(along.mul(this.sin));
    }
    if (mirror) rotated[mirror.axis] = this.negateIfMirrored(rotated[mirror.axis]!);
    return rotated;
  }

  /** Negates a value in mirrored samples, if its column tells left from right. */
  mirrorIfSided(column: number, value: Expression): Expression {
    return this.view.mirror?.sided.includes(column) ? this.negateIfMirrored(value) : value;
  }

  private isOffTheMap({ axis, centre, spread }: FeatureView['places'][number]): Expression {
    const range = this.view.ranges?.find(({ column }) => column === this.format.axes[axis]);
    const maxDistance = range
      ? MAP_MARGIN * Math.max(range.max - centre, centre - range.min)
      : MAP_SPREADS * spread;
    return abs(new Expression({ kind: 'place', axis }).sub(centre)).greater(maxDistance);
  }

  private negateIfMirrored(value: Expression): Expression {
    return where(this.isMirrored, value.mul(-1), value);
  }

  private forward(): [cos: Expression, sin: Expression] {
    const { frame } = this.view;
    let cos = constant(1);
    let sin = constant(0);
    if (frame.kind === 'world') return [cos, sin];
    // The loop ends with the shortest lag, so the most recent movement decides the direction.
    for (const lag of [...this.view.lags.keys()].reverse()) {
      const along = this.pastOffsets[frame.plane[0]]![lag]!;
      const across = this.pastOffsets[frame.plane[1]]![lag]!;
      // The offsets point into the past, so forward is the opposite way.
      const negatedLength = sqrt(sumOfSquares([along, across])).mul(-1);
      const hasMoved = negatedLength.less(0);
      cos = where(hasMoved, along.div(negatedLength), cos);
      sin = where(hasMoved, across.div(negatedLength), sin);
    }
    if (frame.kind === 'motion') return [cos, sin];
    const { period } = this.format.columns[frame.column]!;
    const radians = this.own
      .cell(frame.column)
      .mul((frame.sign * 2 * Math.PI) / period)
      .add(frame.offset);
    return [apply('cos', radians).orElse(cos), apply('sin', radians).orElse(sin)];
  }
}
