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

/** How often training hides where a player is, and the other player, so that the networks can do without. */
const HIDDEN_SHARE = 0.1;
/** The map reaches this many times as far from its centre as training saw, or if that is not known, so many spreads. */
const MAP_MARGIN = 1.25;
const MAP_SPREADS = 12;

/** A scene from the player's own point of view: their frame of reference, their motion in it, and their place. */
export class EgoScene {
  readonly own: RowWindow;
  readonly nearest: RowWindow;
  /** Training sees half of its samples in the mirror. */
  readonly isMirrored: Expression;
  /** Of the direction that the networks call forward. */
  readonly cos: Expression;
  readonly sin: Expression;
  /** For each axis of the world, its `pastOffsets` at the view's lags. */
  readonly pastOffsets: Expression[][];
  /** In the player's own frame. */
  readonly velocity: Expression[];
  /** For each axis, the ticks since it was last given. */
  readonly stale: Expression[];
  readonly hasPlace: Expression;
  /** For each of the view's places, in spreads from its centre. NaN without `hasPlace`. */
  readonly place: Expression[];
  /** In the world's frame. */
  readonly toOther: Expression[];
  readonly hasOther: Expression;

  constructor(
    readonly format: RowFormat,
    readonly view: FeatureView,
  ) {
    const { axes, timing } = format;
    const own = (this.own = new RowWindow(format, 'own'));
    this.nearest = new RowWindow(format, 'nearest');
    this.isMirrored = view.mirror ? chance(0.5) : constant(0);
    this.pastOffsets = axes.map((column) => own.pastOffsets(column, view.lags));
    [this.cos, this.sin] = this.forward();
    // Just after a teleport there is less past than the first lag.
    const span = max(1, min(view.lags[0]!, own.runTicks));
    this.velocity = this.toEgoFrame(this.pastOffsets.map(([offset]) => offset!.div(span).mul(-1)));
    this.stale = axes.map((column) =>
      min(own.age(own.knownRow(column)), timing.maxGap).orElse(timing.maxGap),
    );
    // A map has no mirror image that a turning frame could be placed in.
    const cannotBePlaced = view.frame.kind === 'world' ? 0 : this.isMirrored;
    const isOffTheMap = view.places.reduce((isOff, place) => isOff.or(this.isOffTheMap(place)), constant(0));
    this.hasPlace =
      view.places.length > 0 ? not(chance(HIDDEN_SHARE).or(cannotBePlaced).or(isOffTheMap)) : constant(0);
    this.place = view.places.map(({ axis, centre, spread }) => {
      const offset = new Expression({ kind: 'place', axis }).sub(centre).div(spread);
      return where(this.hasPlace, axis === view.mirror?.axis ? this.flipped(offset) : offset, NaN);
    });
    this.toOther = axes.map((column) => this.nearest.cell(column, this.nearest.knownRow(column)));
    const isTooFar = sqrt(sumOfSquares(this.toOther)).greater(2 * (view.farthestOther ?? Infinity));
    this.hasOther = isKnown(this.nearest.cell('ticksBack')).and(not(chance(HIDDEN_SHARE).or(isTooFar)));
  }

  /** A number's present value, kept within what training saw. One that is far from that, as a clock may be, is unknown. */
  clampedValue(column: number): Expression {
    const value = this.own.cell(column);
    const range = this.view.ranges?.find((each) => each.column === column);
    if (!range) return value;
    const nearest = max(range.min, min(range.max, value));
    return where(abs(value.sub(nearest)).greater(range.max - range.min), NaN, nearest);
  }

  /** Turns a vector of the world into the player's own frame. */
  toEgoFrame(vector: Expression[]): Expression[] {
    const { frame, mirror } = this.view;
    const turned = [...vector];
    if (frame.kind !== 'world') {
      const [along, across] = frame.plane.map((axis) => vector[axis]!) as [Expression, Expression];
      turned[frame.plane[0]] = along.mul(this.cos).add(across.mul(this.sin));
      turned[frame.plane[1]] = across.mul(this.cos).sub(along.mul(this.sin));
    }
    if (mirror) turned[mirror.axis] = this.flipped(turned[mirror.axis]!);
    return turned;
  }

  /** A column's value as the mirror shows it. */
  mirrorIfSided(column: number, value: Expression): Expression {
    return this.view.mirror?.sided.includes(column) ? this.flipped(value) : value;
  }

  private isOffTheMap({ axis, centre, spread }: FeatureView['places'][number]): Expression {
    const range = this.view.ranges?.find(({ column }) => column === this.format.axes[axis]);
    const reach = range
      ? MAP_MARGIN * Math.max(range.max - centre, centre - range.min)
      : MAP_SPREADS * spread;
    return abs(new Expression({ kind: 'place', axis }).sub(centre)).greater(reach);
  }

  private flipped(value: Expression): Expression {
    return where(this.isMirrored, value.mul(-1), value);
  }

  private forward(): [cos: Expression, sin: Expression] {
    const { frame } = this.view;
    let [cos, sin] = [constant(1), constant(0)];
    if (frame.kind === 'world') return [cos, sin];
    // The shortest lag over which the player has moved has the last word.
    for (const lag of [...this.view.lags.keys()].reverse()) {
      const [along, across] = frame.plane.map((axis) => this.pastOffsets[axis]![lag]!) as [
        Expression,
        Expression,
      ];
      const back = sqrt(sumOfSquares([along, across])).mul(-1);
      [cos, sin] = [where(back.less(0), along.div(back), cos), where(back.less(0), across.div(back), sin)];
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
