import { change, type ColumnSpec } from '../columns.js';
import type { RowFormat } from '../row-format.js';
import { rowAt, type Spot } from '../track.js';
import { type Pose, readPast } from './pose.js';
import type { Scene } from './scene.js';
import type { View } from './view.js';

/** Which of the lags each kind of column is looked back at. */
const INPUT_LAGS = [0, 1, 3, 5];
const NUMBER_LAGS = [0, 3, 7];
const ANGLE_LAGS = [0, 1, 2, 3, 5, 7];
/** So many of the latest velocities are given as changes from the one after. The rest are compared with the present. */
const ACCELERATIONS = 3;

/** The measurements that the networks see of a scene, in the game's own units. An unknown one is NaN. */
export class Numbers {
  private out = new Float64Array(0);
  private at = 0;
  private readonly lags: number[];
  private readonly vector: Float64Array;
  private readonly later: Float64Array;
  private readonly otherPast: Float64Array[];
  private readonly otherLags: number[];
  private readonly isSided: boolean[];
  /** For each lag, where the player's row of that time starts. */
  private readonly starts: number[];

  constructor(
    private readonly format: RowFormat,
    private readonly view: View,
  ) {
    const { axes, columns, timing } = format;
    this.lags = timing.lags.slice(0, view.lagCount);
    this.otherLags = timing.lags.slice(0, 1);
    this.vector = new Float64Array(axes.length);
    this.later = new Float64Array(axes.length);
    this.otherPast = axes.map(() => new Float64Array(1));
    this.isSided = columns.map(({ at }) => view.mirror?.sided.includes(at) ?? false);
    this.starts = this.lags.map(() => 0);
  }

  /** Returns how many there are, even if `into` is too short for them. */
  write(scene: Scene, into: Float64Array<ArrayBuffer>): number {
    const { format, lags } = this;
    const { spot, pose } = scene;
    const { track, row } = spot;
    this.out = into;
    this.at = 0;
    const tick = track.ticks[row]!;
    const run = track.cells[row * format.width + format.runAt]!;
    for (let each = 0; each < lags.length; each++)
      this.starts[each] = format.width * Math.max(0, rowAt(track, tick - Math.min(run, lags[each]!), row));
    this.put(pose.isMirrored ? 1 : 0);
    this.put(Math.log1p(Math.min(run, lags.at(-1)!)));
    this.put(Math.log(run > 0 ? tick - track.ticks[row - 1]! : 1));
    this.motion(scene);
    for (const spec of format.columns) this.column(spec, scene);
    this.traces(scene);
    this.place(scene);
    for (let each = 0; each < this.view.others; each++) this.other(scene, scene.others[each]);
    return this.at;
  }

  private put(value: number): void {
    this.out[this.at++] = value;
  }

  private putAll(vector: Float64Array): void {
    for (let axis = 0; axis < vector.length; axis++) this.put(vector[axis]!);
  }

  private side(column: number, pose: Pose): number {
    return pose.isMirrored && this.isSided[column] ? -1 : 1;
  }

  private motion({ past, pose, velocity, stale }: Scene): void {
    const { lags, vector, later } = this;
    let squared = 0;
    for (let axis = 0; axis < vector.length; axis++) {
      squared += velocity[axis]! ** 2;
      this.put(velocity[axis]!);
      this.put(Math.log1p(stale[axis]!));
      this.put(past[axis]![0] === 0 && this.view.frame.kind === 'world' ? 1 : 0);
    }
    this.put(Math.sqrt(squared));
    later.set(velocity);
    for (let each = 1; each < lags.length; each++) {
      for (let axis = 0; axis < vector.length; axis++)
        vector[axis] = (past[axis]![each - 1]! - past[axis]![each]!) / (lags[each]! - lags[each - 1]!);
      pose.toOwn(vector);
      for (let axis = 0; axis < vector.length; axis++) {
        this.put((each <= ACCELERATIONS ? later : velocity)[axis]! - vector[axis]!);
        later[axis] = vector[axis]!;
      }
    }
  }

  private column(spec: ColumnSpec, { spot, pose, hasPlace }: Scene): void {
    const { format, starts, view } = this;
    const { cells } = spot.track;
    const { kind, at, owner, input } = spec;
    if (kind === 'position') return;
    const start = spot.row * format.width;
    const value = cells[start + at]!;
    const side = this.side(at, pose);
    const memory = format.changeAt[at]!;
    if (memory >= 0) {
      this.put(Math.log1p(cells[start + memory]!));
      this.put(1 / (1 + cells[start + memory]! / format.timing.lags[3]!));
    }
    if (kind === 'category') return;
    if (kind === 'angle') {
      // In the player's own frame, which way is north matters only as part of where they are.
      const isNorth = view.frame.kind === 'heading' && view.frame.column === at;
      const radians = isNorth && !hasPlace ? NaN : (2 * Math.PI * value) / spec.period;
      this.put(Math.cos(radians));
      this.put(Math.sin(radians));
    } else {
      const offset = value - (input?.neutral ?? 0);
      this.put(side * offset);
      if (kind === 'analogue') this.put(Math.abs(offset));
      if (kind === 'number') this.put(Number.isNaN(value) ? 1 : 0);
      if (memory >= 0) this.put(side * (value - cells[start + memory + 1]!));
    }
    if (!owner) return;
    let after = value;
    for (const lag of input ? INPUT_LAGS : kind === 'angle' ? ANGLE_LAGS : NUMBER_LAGS) {
      if (lag >= starts.length) break;
      const before = cells[starts[lag]! + at]!;
      // Rows come unevenly in some games, so a change that goes on between them is given as a rate.
      const ticks = spot.track.ticks[spot.row]! - spot.track.ticks[starts[lag]! / format.width]!;
      this.put(side * (owner === 'pe-ai' ? change(spec, before, value) / ticks : after - before));
      after = before;
    }
  }

  private traces({ spot, pose }: Scene): void {
    const { format, vector } = this;
    const { cells } = spot.track;
    let at = spot.row * format.width + format.tracesAt;
    for (const { isSigned } of format.outline.traces) {
      for (let axis = 0; axis < vector.length; axis++) vector[axis] = cells[at++]!;
      this.putAll(isSigned ? pose.toOwn(vector) : vector);
      for (let input = 0; input < format.inputCount; input++)
        this.put((isSigned ? this.side(input, pose) : 1) * cells[at++]!);
    }
  }

  private place({ place, pose, hasPlace }: Scene): void {
    const { view, vector } = this;
    if (view.places.length === 0) return;
    this.put(hasPlace ? 1 : 0);
    vector.fill(0);
    view.places.forEach(({ axis }, each) => {
      vector[axis] = place[each]!;
      this.put(place[each]!);
      this.put(Math.abs(place[each]!));
    });
    if (view.frame.kind === 'world') return;
    this.putAll(pose.toOwn(vector));
    this.put(hasPlace ? pose.cos : NaN);
    this.put(hasPlace ? pose.sin : NaN);
  }

  private other({ spot, pose }: Scene, other: Spot | undefined): void {
    const { format, vector, otherPast, otherLags } = this;
    const { axes, width } = format;
    const cellOf = (at: number): number => (other ? other.track.cells[other.row * width + at]! : NaN);
    this.put(other ? 1 : 0);
    let squared = 0;
    for (let axis = 0; axis < axes.length; axis++) {
      vector[axis] = cellOf(axes[axis]!) - spot.track.cells[spot.row * width + axes[axis]!]!;
      squared += vector[axis]! ** 2;
    }
    this.put(Math.sqrt(Math.sqrt(squared)));
    pose.toOwn(vector);
    // A step matters more the nearer they are.
    for (let axis = 0; axis < axes.length; axis++) this.put(vector[axis]! / Math.sqrt(Math.sqrt(squared)));
    if (other) readPast(format, other, otherLags, otherPast);
    for (let axis = 0; axis < axes.length; axis++) vector[axis] = other ? -otherPast[axis]![0]! : NaN;
    this.putAll(pose.toOwn(vector));
    for (const { kind, at, input, owner } of format.columns) {
      if (kind === 'analogue') this.put(this.side(at, pose) * (cellOf(at) - input!.neutral));
      if (kind === 'category' && owner) this.put(Math.log1p(cellOf(format.changeAt[at]!)));
    }
  }
}
