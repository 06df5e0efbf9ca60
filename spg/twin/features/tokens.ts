// What the networks see of a scene by name and not by size: categories, ages, places, and pairs of them.
// Each picks one learned vector from a table of its own.
import type { EgoScene } from './ego-scene.js';
import { apply, chance, type Expression, floor, max, min, where } from './expression.js';
import type { RowWindow } from './window.js';

/** The vectors of a bag are summed into one. */
const Bag = { present: 0, before: 1, place: 2, others: 3 } as const;
export const BAG_COUNT = 4;

/** A whole number below `size`, or NaN where there is none. */
interface Categorical {
  index: Expression;
  size: number;
}

export interface TokenFeature extends Categorical {
  name: string;
  bag: number;
  /** Of a pair, how many values its second part has. */
  secondSize?: number;
}

const AGES = 48;
export const PLACE_STEPS = { perSpread: 24, eachWay: 128 };
/** How often training hides a category, which teaches the networks what to make of one never seen. */
const HIDDEN_SHARE = { predicted: 0.05, context: 0.1 };
/** Of the context columns, so many are paired with others: those with the most values. */
const MAX_PAIRED = 3;

/** 0 is a category that is unknown. One that tells left from right has codes of its own in a mirror. */
function category(
  { format, view, isMirrored }: EgoScene,
  window: RowWindow,
  column: number,
  row: Expression | 0,
): Categorical {
  const { length } = format.profile.vocabularies[column]!;
  const isSided = view.mirror?.sided.includes(column) ?? false;
  const index = window.code(column, row).add(isSided ? isMirrored.mul(length).add(1) : 1);
  return { index: index.orElse(0), size: 1 + length * (isSided ? 2 : 1) };
}

/** Exact at first, and ever coarser after. */
function age({ own, format }: EgoScene, column: number): Categorical {
  const steps = own.unchangedFor(column).div(format.timing.lags[0]!);
  const coarse = apply('log', steps.div(32))
    .mul(8 / Math.LN2)
    .add(32);
  return { index: min(AGES - 1, floor(where(steps.less(32), steps, coarse))), size: AGES };
}

/** Finest near the centre of the map. */
function stepOf(place: Expression): Categorical {
  const { perSpread, eachWay } = PLACE_STEPS;
  const step = floor(apply('asinh', place).mul(perSpread));
  return { index: max(0, min(2 * eachWay - 1, step.add(eachWay))), size: 2 * eachWay };
}

function known({ index, size }: Categorical): Categorical {
  return { index: where(index.greater(0), index, NaN), size };
}

function pair(first: Categorical, second?: Categorical): Categorical & Pick<TokenFeature, 'secondSize'> {
  if (!second) return { ...first, secondSize: 1 };
  return {
    index: first.index.mul(second.size).add(second.index),
    size: first.size * second.size,
    secondSize: second.size,
  };
}

export function* tokenFeatures(ego: EgoScene): Generator<TokenFeature> {
  const { format, view, own, nearest } = ego;
  const categories = format.columns
    .filter(({ kind }) => kind === 'category')
    .map((spec) => {
      const isHidden = chance(spec.owner ? HIDDEN_SHARE.predicted : HIDDEN_SHARE.context);
      const shown = ({ index, size }: Categorical): Categorical => ({
        index: where(isHidden, 0, index),
        size,
      });
      const [now, before] = [0 as const, own.rowBeforeChange(spec.at)].map((row) =>
        shown(category(ego, own, spec.at, row)),
      );
      return { ...spec, now: now!, before: before! };
    });
  for (const { name, at, owner, now, before } of categories) {
    yield { name: `value of ${name}`, bag: Bag.present, ...now };
    if (!owner) continue;
    yield { name: `previous value of ${name}`, bag: Bag.before, ...before };
    yield { name: `age of ${name}`, bag: Bag.before, ...age(ego, at) };
  }

  const largestFirst = categories.toSorted((a, b) => b.now.size - a.now.size);
  const contexts = largestFirst.filter(({ owner }) => !owner).slice(0, MAX_PAIRED);
  function* inEachContext(name: string, bag: number, choice: Categorical): Generator<TokenFeature> {
    for (const context of contexts)
      yield { name: `${name} with ${context.name}`, bag, ...pair(choice, known(context.now)) };
  }
  // In most games, the predicted category with the most values is the animation.
  const richest = largestFirst.find(({ owner }) => owner);
  if (richest) {
    const { name, at, now } = richest;
    const coarseAge = { index: floor(age(ego, at).index.div(2)), size: AGES / 2 };
    yield { name: `value of ${name} with its age`, bag: Bag.present, ...pair(known(now), coarseAge) };
    yield* inEachContext(`value of ${name}`, Bag.present, known(now));
  }
  for (const [at, { axis }] of view.places.entries()) {
    const step = stepOf(ego.place[at]!);
    yield { name: `place on axis ${axis}`, bag: Bag.place, ...pair(step) };
    yield* inEachContext(`place on axis ${axis}`, Bag.place, step);
  }
  for (const { name, at } of view.hasOthers ? categories : []) {
    const { index, size } = category(ego, nearest, at, 0);
    yield { name: `other's ${name}`, bag: Bag.others, index: where(ego.hasOther, index, NaN), size };
  }
}
