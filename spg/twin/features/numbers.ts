// The numeric features of a scene, in the game's own units. An unknown one is NaN. A model lists its features by name,
// so the meaning of a name must never change.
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
  TIE_MARGIN,
  where,
} from './expression.js';
import { changeOf } from './window.js';

type NumericFeature = [name: string, value: Expression];

/** For each kind of column, the indexes of the lags at which its change is a feature. */
const LAGS_OF_KIND = {
  digital: [0, 1, 3, 5],
  analogue: [0, 1, 3, 5],
  number: [0, 3, 7],
  angle: [0, 1, 2, 3, 5, 7],
};
/**
 * This many of the latest velocities are compared with the next newer one. Older ones are compared with the current
 * one.
 */
const ACCELERATIONS = 3;
/** The indexes of the lags at which the value of an analogue input is a feature. */
const INPUT_VALUE_LAGS = [4, 6, 7, 8, 9];
/** An analogue input has moved once it has changed by its range divided by this. */
const INPUT_RANGE_PARTS = 8;
/** The index of the lag after which a value counts as half new. */
const NEWNESS_LAG = 3;

function eachAxis(name: string, vector: Expression[]): NumericFeature[] {
  return vector.map((value, axis) => [`${name} on axis ${axis}`, value]);
}

function* motionFeatures(ego: EgoScene): Generator<NumericFeature> {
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

/**
 * Features from row to row, for a game whose rows are several ticks apart. A lag then falls between two rows, and
 * interpolation blurs the accelerations. docs/results.md has what these features gain.
 */
function* rowToRowFeatures(ego: EgoScene): Generator<NumericFeature> {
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
    const before = velocityAt(row + 1);
    const ticks = own.age(row + 2).sub(own.age(row));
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
  // A column may hold the current speed in units a second, of which the last two rows give only the mean.
  for (const { name, at } of physics.filter(({ kind }) => kind === 'number'))
    yield [
      `excess over the speed of ${name}`,
      ego
        .clampedValue(at)
        .div(format.layout.tickRate)
        .sub(sqrt(sumOfSquares(velocityAt(0)))),
    ];
}

/** It is 1 for a value that has just changed, a half after `halfTicks`, and tends to 0. */
function newness(unchangedTicks: Expression, halfTicks: number): Expression {
  return constant(1).div(unchangedTicks.div(halfTicks).add(1));
}

function* currentValueFeatures(
  ego: EgoScene,
  { kind, at, owner, input, period }: ColumnSpec,
): Generator<NumericFeature> {
  const { own, view, format } = ego;
  const value = own.cell(at);
  if (owner && (kind === 'category' || kind === 'number')) {
    yield ['age', log1p(own.unchangedFor(at))];
    yield ['newness', newness(own.unchangedFor(at), format.timing.lags[NEWNESS_LAG]!)];
  }
  if (kind === 'angle') {
    // The heading that defines the player's own frame matters only as part of their place, so it is hidden with the
    // place.
    const definesFrame = view.frame.kind === 'heading' && view.frame.column === at;
    const radians = (definesFrame ? where(ego.hasPlace, value, NaN) : value).mul((2 * Math.PI) / period);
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

function* changeFeatures(ego: EgoScene, spec: ColumnSpec, rows: Expression[]): Generator<NumericFeature> {
  const { own } = ego;
  const { kind, at, owner } = spec;
  if (!owner || kind === 'position' || kind === 'category') return;
  let after = own.cell(at);
  for (const lag of LAGS_OF_KIND[kind].filter((each) => each < rows.length)) {
    const before = own.cell(at, rows[lag]);
    // Rows come unevenly in some games, so the change of a physics column is given as a rate.
    const rate = changeOf(spec, before, own.cell(at)).div(own.age(rows[lag]!));
    yield [`change at lag ${lag}`, ego.mirrorIfSided(at, owner === 'pe-ai' ? rate : after.sub(before))];
    after = before;
  }
}

/** How long an input has been held, and what came before it. People move a stick in rhythms of up to a second. */
function* inputHistoryFeatures(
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
  const movedAt = own.findPast({ kind: 'repeats', column: at }, (row) =>
    not(abs(own.cell(at, row.add(1)).sub(value)).less((range / INPUT_RANGE_PARTS) * (1 - TIE_MARGIN))),
  );
  yield ['time near its value', log1p(own.age(movedAt))];
  yield ['value before it moved', ego.mirrorIfSided(at, own.cell(at, movedAt.add(1)).sub(input.neutral))];
  for (const lag of INPUT_VALUE_LAGS.filter((each) => each < rows.length))
    yield [`value at lag ${lag}`, ego.mirrorIfSided(at, own.cell(at, rows[lag]).sub(input.neutral))];
}

function* placeFeatures(ego: EgoScene): Generator<NumericFeature> {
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

function* nearestPlayerFeatures(ego: EgoScene): Generator<NumericFeature> {
  const { nearest, format, view, toOther: offset } = ego;
  const rootOfDistance = sqrt(sqrt(sumOfSquares(offset)));
  yield ['distance', rootOfDistance];
  // The square root compresses long distances, because a step matters more between players who are close.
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
  yield* motionFeatures(ego);
  if (format.profile.spacing > 1) yield* rowToRowFeatures(ego);
  const rows = view.lags.map((lag) => own.rowAt(lag));
  for (const spec of format.columns.filter(({ kind }) => kind !== 'position')) {
    const numbers = [
      ...currentValueFeatures(ego, spec),
      ...changeFeatures(ego, spec, rows),
      ...inputHistoryFeatures(ego, spec, rows),
    ];
    for (const [name, value] of numbers) yield [`${name} of ${spec.name}`, value];
  }
  yield* placeFeatures(ego);
  if (!view.hasOthers) return;
  yield ['has another player', hasOther];
  for (const [name, value] of nearestPlayerFeatures(ego))
    yield [`other's ${name}`, where(hasOther, value, NaN)];
}
