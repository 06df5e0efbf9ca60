// The categorical features of a scene, called tokens: categories, bucketed ages and places, and feature crosses (pairs)
// of these. Each token selects one learned vector from an embedding table of its own.
import type { EgoScene } from './ego-scene.js';
import { apply, chance, type Expression, floor, max, min, TIE_MARGIN, where } from './expression.js';
import type { RowWindow } from './window.js';

/** The embeddings of all tokens in a bag are summed into one input vector. */
const Bag = { current: 0, previous: 1, place: 2, others: 3 } as const;
export const BAG_COUNT = 4;

/** A batch packs each token into one integer: its row among all embeddings times `BAG_COUNT`, plus its bag. */
export function embeddingRowOf(packedToken: number): number {
  return (packedToken / BAG_COUNT) | 0;
}

export function bagOf(packedToken: number): number {
  return packedToken % BAG_COUNT;
}

/** An index from 0 to below `size`, or NaN if the scene has none. */
interface Categorical {
  index: Expression;
  size: number;
  /** What an index stands for, in words that stay the same when a vocabulary grows. */
  keyOf: (index: number) => string;
}

/** The key of a category that is hidden, empty or unseen. */
export const UNKNOWN_KEY = 'unknown';

export interface TokenFeature extends Categorical {
  name: string;
  bag: number;
  /** For a feature cross, the number of values of its second part. */
  secondSize?: number;
}

/** Ages below `exact` steps have a bucket each. Older ones share buckets on a logarithmic scale. */
const AGE_BUCKETS = { count: 48, exact: 32, perDoubling: 8 };
/** How many buckets of place one standard deviation spans at the centre, and how many lie on each side of the centre. */
export const PLACE_BUCKETS = { perSpread: 24, eachWay: 128 };
/** Training hides a category in this share of samples, which teaches the networks to handle an unseen one. */
const HIDDEN_SHARE = { predicted: 0.05, context: 0.1 };
/** Only this many context columns take part in feature crosses: those with the most values. */
const MAX_CROSSED_CONTEXTS = 3;

/** Index 0 stands for an unknown category. A column that tells left from right has separate indexes when mirrored. */
function category(
  { format, view, isMirrored }: EgoScene,
  window: RowWindow,
  column: number,
  row: Expression | 0,
): Categorical {
  const { length } = format.profile.vocabularies[column]!;
  const isSided = view.mirror?.sided.includes(column) ?? false;
  const index = window.code(column, row).add(isSided ? isMirrored.mul(length).add(1) : 1);
  const keyOf = (at: number): string => {
    if (at === 0) return UNKNOWN_KEY;
    return at > length ? `mirrored ${at - length}` : String(at);
  };
  return { index: index.orElse(0), size: 1 + length * (isSided ? 2 : 1), keyOf };
}

/** The bucket of how long a column has had its value. */
function ageBucket({ own, format }: EgoScene, column: number): Categorical {
  const { count, exact, perDoubling } = AGE_BUCKETS;
  const steps = own.unchangedFor(column).div(format.timing.lags[0]!);
  const logarithmic = apply('log', steps.div(exact * (1 - TIE_MARGIN)))
    .mul(perDoubling / Math.LN2)
    .add(exact);
  return {
    index: min(count - 1, floor(where(steps.less(exact), steps, logarithmic))),
    size: count,
    keyOf: String,
  };
}

/** The bucket of a standardised position. Buckets are finest near the centre of the map. */
function placeBucket(place: Expression): Categorical {
  const { perSpread, eachWay } = PLACE_BUCKETS;
  const bucket = floor(apply('asinh', place).mul(perSpread));
  return { index: max(0, min(2 * eachWay - 1, bucket.add(eachWay))), size: 2 * eachWay, keyOf: String };
}

function omitUnknown({ index, ...rest }: Categorical): Categorical {
  return { index: where(index.greater(0), index, NaN), ...rest };
}

/** With no second part, the token is stored among the crosses, so that only the motion network gets it. */
function cross(first: Categorical, second?: Categorical): Categorical & Pick<TokenFeature, 'secondSize'> {
  if (!second) return { ...first, secondSize: 1 };
  return {
    index: first.index.mul(second.size).add(second.index),
    size: first.size * second.size,
    keyOf: (at) => `${first.keyOf(Math.floor(at / second.size))}, ${second.keyOf(at % second.size)}`,
    secondSize: second.size,
  };
}

export function* tokenFeatures(ego: EgoScene): Generator<TokenFeature> {
  const { format, view, own, nearest } = ego;
  const categories = format.columns
    .filter(({ kind }) => kind === 'category')
    .map((spec) => {
      const isHidden = chance(spec.owner ? HIDDEN_SHARE.predicted : HIDDEN_SHARE.context);
      const withDropout = ({ index, ...rest }: Categorical): Categorical => ({
        index: where(isHidden, 0, index),
        ...rest,
      });
      const current = withDropout(category(ego, own, spec.at, 0));
      const previous = withDropout(category(ego, own, spec.at, own.rowBeforeChange(spec.at)));
      return { ...spec, current, previous };
    });
  for (const { name, at, owner, current, previous } of categories) {
    yield { name: `value of ${name}`, bag: Bag.current, ...current };
    if (!owner) continue;
    yield { name: `previous value of ${name}`, bag: Bag.previous, ...previous };
    yield { name: `age of ${name}`, bag: Bag.previous, ...ageBucket(ego, at) };
  }

  const largestFirst = categories.toSorted((a, b) => b.current.size - a.current.size);
  const contexts = largestFirst.filter(({ owner }) => !owner).slice(0, MAX_CROSSED_CONTEXTS);
  function* crossWithContexts(name: string, bag: number, token: Categorical): Generator<TokenFeature> {
    for (const context of contexts)
      yield { name: `${name} with ${context.name}`, bag, ...cross(token, omitUnknown(context.current)) };
  }
  // In most games, the predicted category with the most values is the animation.
  const mainCategory = largestFirst.find(({ owner }) => owner);
  if (mainCategory) {
    const { name, at, current } = mainCategory;
    const coarseAge = {
      index: floor(ageBucket(ego, at).index.div(2)),
      size: AGE_BUCKETS.count / 2,
      keyOf: String,
    };
    yield {
      name: `value of ${name} with its age`,
      bag: Bag.current,
      ...cross(omitUnknown(current), coarseAge),
    };
    yield* crossWithContexts(`value of ${name}`, Bag.current, omitUnknown(current));
  }
  for (const [at, { axis }] of view.places.entries()) {
    const bucket = placeBucket(ego.place[at]!);
    yield { name: `place on axis ${axis}`, bag: Bag.place, ...cross(bucket) };
    yield* crossWithContexts(`place on axis ${axis}`, Bag.place, bucket);
  }
  if (!view.hasOthers) return;
  for (const { name, at } of categories) {
    const { index, ...rest } = category(ego, nearest, at, 0);
    yield { name: `other's ${name}`, bag: Bag.others, index: where(ego.hasOther, index, NaN), ...rest };
  }
}
