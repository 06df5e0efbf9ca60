// The measurements that the networks see of a scene, in the game's own units. An unknown one is NaN.
// A model lists those that it takes by name, so a name keeps its meaning for good.
import type { ColumnSpec } from '../../game/columns.js';
import type { EgoScene } from './ego-scene.js';
import {
  abs,
  apply,
  constant,
  type Expression,
  isKnown,
  log1p,
  min,
  not,
  sqrt,
  sumOfSquares,
  where,
} from './expression.js';
import { changeOf } from './window.js';

export type NumericFeature = [name: string, value: Expression];

/** Which of the view's lags each kind of column is looked back at. */
const LAGS_OF_KIND = {
  digital: [0, 1, 3, 5],
  analogue: [0, 1, 3, 5],
  number: [0, 3, 7],
  angle: [0, 1, 2, 3, 5, 7],
};
/** So many of the latest velocities are given as changes from the one after. The rest are compared with the present. */
const ACCELERATIONS = 3;

function eachAxis(name: string, vector: Expression[]): NumericFeature[] {
  return vector.map((value, axis) => [`${name} on axis ${axis}`, value]);
}

function* motionNumbers(ego: EgoScene): Generator<NumericFeature> {
  const { own, pastOffsets: past, velocity, stale, view } = ego;
  const { lags } = view;
  yield ['is mirrored', ego.isMirrored];
  yield ['length of the run', log1p(min(own.runTicks, lags.at(-1)!))];
  yield ['ticks since the row before', apply('log', where(own.runTicks.greater(0), own.age(1), 1))];
  for (const [axis, speed] of velocity.entries()) {
    yield [`velocity on axis ${axis}`, speed];
    yield [`staleness on axis ${axis}`, log1p(stale[axis]!)];
    yield [`is still on axis ${axis}`, view.frame.kind === 'world' ? past[axis]![0]!.equal(0) : constant(0)];
  }
  yield ['speed', sqrt(sumOfSquares(velocity))];
  let later = velocity;
  for (let lag = 1; lag < lags.length; lag++) {
    const ticks = lags[lag]! - lags[lag - 1]!;
    const earlier = ego.toEgoFrame(past.map((offsets) => offsets[lag - 1]!.sub(offsets[lag]!).div(ticks)));
    const compared = lag <= ACCELERATIONS ? later : velocity;
    yield* eachAxis(
      `change of velocity since lag ${lag}`,
      compared.map((speed, axis) => speed.sub(earlier[axis]!)),
    );
    later = earlier;
  }
}

/** Where rows come some ticks apart, a lag falls between two of them. These go from row to row instead. */
function* rowNumbers(ego: EgoScene): Generator<NumericFeature> {
  const { own, format } = ego;
  const rateAt = (spec: ColumnSpec, row: number): Expression =>
    changeOf(spec, own.cell(spec.at, row + 1), own.cell(spec.at, row)).div(
      own.age(row + 1).sub(own.age(row)),
    );
  const velocityAt = (row: number): Expression[] =>
    ego.toEgoFrame(format.axes.map((axis) => rateAt(format.columns[axis]!, row)));
  const physics = format.columns.filter(
    ({ owner, kind }) => owner === 'pe-ai' && (kind === 'angle' || kind === 'number'),
  );
  for (let row = 0; row < ACCELERATIONS; row++) {
    const inRun = (value: Expression): Expression =>
      where(own.age(row + 2).greater(own.runTicks), NaN, value);
    const [before, ticks] = [velocityAt(row + 1), own.age(row + 2).sub(own.age(row))];
    yield* eachAxis(
      `acceleration at row ${row}`,
      velocityAt(row).map((speed, axis) => inRun(speed.sub(before[axis]!).div(ticks))),
    );
    yield [`ticks before row ${row + 1}`, inRun(own.age(row + 2).sub(own.age(row + 1)))];
    for (const spec of physics)
      yield [
        `change of rate at row ${row} of ${spec.name}`,
        inRun(ego.mirrorIfSided(spec.at, rateAt(spec, row).sub(rateAt(spec, row + 1)))),
      ];
  }
  // A column may be the present speed in units a second, which the last two rows give only as a mean.
  for (const { name, at } of physics.filter(({ kind }) => kind === 'number'))
    yield [
      `excess over the speed of ${name}`,
      ego
        .clampedValue(at)
        .div(format.layout.tickRate)
        .sub(sqrt(sumOfSquares(velocityAt(0)))),
    ];
}

function* presentNumbers(
  ego: EgoScene,
  { kind, at, owner, input, period }: ColumnSpec,
): Generator<NumericFeature> {
  const { own, view, format } = ego;
  const value = own.cell(at);
  if (owner && (kind === 'category' || kind === 'number')) {
    yield ['age', log1p(own.unchangedFor(at))];
    yield ['newness', constant(1).div(own.unchangedFor(at).div(format.timing.lags[3]!).add(1))];
  }
  if (kind === 'angle') {
    // In the player's own frame, which way is north matters only as part of where they are.
    const isNorth = view.frame.kind === 'heading' && view.frame.column === at;
    const radians = (isNorth ? where(ego.hasPlace, value, NaN) : value).mul((2 * Math.PI) / period);
    yield ['cosine', apply('cos', radians)];
    yield ['sine', apply('sin', radians)];
  } else if (kind !== 'category') {
    const offset = ego.clampedValue(at).sub(input?.neutral ?? 0);
    yield ['value', ego.mirrorIfSided(at, offset)];
    if (kind === 'analogue') yield ['size', abs(offset)];
    if (kind === 'number') yield ['absence', not(isKnown(value))];
    if (kind === 'number' && owner)
      yield ['last change', ego.mirrorIfSided(at, value.sub(own.cell(at, own.rowBeforeChange(at))))];
  }
}

function* recentChanges(ego: EgoScene, spec: ColumnSpec, rows: Expression[]): Generator<NumericFeature> {
  const { own } = ego;
  const { kind, at, owner } = spec;
  if (!owner || kind === 'position' || kind === 'category') return;
  let after = own.cell(at);
  for (const lag of LAGS_OF_KIND[kind].filter((each) => each < rows.length)) {
    const before = own.cell(at, rows[lag]);
    // Rows come unevenly in some games, so a change that goes on between them is given as a rate.
    const rate = changeOf(spec, before, own.cell(at)).div(own.age(rows[lag]!));
    yield [`change at lag ${lag}`, ego.mirrorIfSided(at, owner === 'pe-ai' ? rate : after.sub(before))];
    after = before;
  }
}

/** How long an input has been held, and what came before it. People move a stick in rhythms of up to a second. */
function* inputHabits(
  ego: EgoScene,
  { kind, at, input }: ColumnSpec,
  rows: Expression[],
): Generator<NumericFeature> {
  const { own } = ego;
  if (!input) return;
  yield ['time held', log1p(own.unchangedFor(at))];
  if (kind === 'digital') return;
  const value = own.cell(at);
  const range = input.max - input.min;
  const movedAt = own.find(0, (row) => not(abs(own.cell(at, row.add(1)).sub(value)).less(range / 8)));
  yield ['time near its value', log1p(own.age(movedAt))];
  yield ['value before it moved', ego.mirrorIfSided(at, own.cell(at, movedAt.add(1)).sub(input.neutral))];
  for (const lag of [4, 6, 7, 8, 9].filter((each) => each < rows.length))
    yield [`value at lag ${lag}`, ego.mirrorIfSided(at, own.cell(at, rows[lag]).sub(input.neutral))];
}

function* placeNumbers(ego: EgoScene): Generator<NumericFeature> {
  const { view, place, hasPlace } = ego;
  if (view.places.length === 0) return;
  yield ['has a place', hasPlace];
  const vector = ego.velocity.map(() => constant(0));
  for (const [at, { axis }] of view.places.entries()) {
    vector[axis] = place[at]!;
    yield [`place on axis ${axis}`, place[at]!];
    yield [`distance from the centre on axis ${axis}`, abs(place[at]!)];
  }
  if (view.frame.kind === 'world') return;
  yield* eachAxis('place in the own frame', ego.toEgoFrame(vector));
  yield ['cosine of forward', where(hasPlace, ego.cos, NaN)];
  yield ['sine of forward', where(hasPlace, ego.sin, NaN)];
}

function* otherNumbers(ego: EgoScene): Generator<NumericFeature> {
  const { nearest, format, view, toOther: offset } = ego;
  const rootOfDistance = sqrt(sqrt(sumOfSquares(offset)));
  yield ['distance', rootOfDistance];
  // A step matters more the nearer they are.
  yield* eachAxis(
    'offset',
    ego.toEgoFrame(offset).map((value) => value.div(rootOfDistance)),
  );
  const move = format.axes.map((column) => nearest.pastOffsets(column, view.lags.slice(0, 1))[0]!.mul(-1));
  yield* eachAxis('move', ego.toEgoFrame(move));
  for (const { name, kind, at, input, owner } of format.columns) {
    if (kind === 'analogue')
      yield [`value of ${name}`, ego.mirrorIfSided(at, nearest.cell(at).sub(input!.neutral))];
    if (kind === 'category' && owner) yield [`age of ${name}`, log1p(nearest.unchangedFor(at))];
  }
}

export function* numericFeatures(ego: EgoScene): Generator<NumericFeature> {
  const { own, view, format, hasOther } = ego;
  yield* motionNumbers(ego);
  if (format.profile.spacing > 1) yield* rowNumbers(ego);
  const rows = view.lags.map((lag) => own.rowAt(lag));
  for (const spec of format.columns.filter(({ kind }) => kind !== 'position')) {
    const numbers = [
      ...presentNumbers(ego, spec),
      ...recentChanges(ego, spec, rows),
      ...inputHabits(ego, spec, rows),
    ];
    for (const [name, value] of numbers) yield [`${name} of ${spec.name}`, value];
  }
  yield* placeNumbers(ego);
  if (!view.hasOthers) return;
  yield ['has another player', hasOther];
  for (const [name, value] of otherNumbers(ego)) yield [`other's ${name}`, where(hasOther, value, NaN)];
}
