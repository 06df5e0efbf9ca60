// A random forest for two classes, which splits on histograms of the features. We do not use ml-random-forest because
// its version 2.1 takes no sample weights and draws its own bags, row by row. Our rows are windows, and one person's
// windows are alike: unless whole people are drawn, the out-of-bag votes, and the limit that is set on them, flatter it.
import type { Random } from '../../../netcode/random.js';

/**
 * A tree's nodes in pre-order, with three numbers each. A split holds a feature, a threshold, and the offset of the
 * branch for values above the threshold. The other branch follows it directly. A leaf holds -1, the weighted share of
 * its samples that were labelled, and 0.
 */
export type Tree = number[];

const NODE_SIZE = 3;
const LEAF = -1;
const BINS = 64;
const MAX_DEPTH = 14;
/** A split tries this many times the square root of the number of features, since most of them say little. */
const FEATURES_PER_ROOT = 3;
/** The smallest leaf grows with the number of samples, which keeps a stored forest within a few megabytes. */
const MIN_LEAF = { samples: 3, share: 1 / 1000 };

export function treeVote(tree: Tree, features: ArrayLike<number>): number {
  let node = 0;
  while (tree[node]! >= 0) {
    const isAbove = features[tree[node]!]! > tree[node + 1]!;
    node = isAbove ? tree[node + 2]! : node + NODE_SIZE;
  }
  return tree[node + 1]!;
}

export function forestVote(trees: Tree[], features: ArrayLike<number>): number {
  return trees.reduce((sum, tree) => sum + treeVote(tree, features), 0) / trees.length;
}

/** A feature's candidate thresholds, which lie halfway between its values at evenly spaced ranks. */
export function thresholdsOf(values: Float32Array, bins = BINS): number[] {
  const sorted = values.filter(Number.isFinite).sort();
  const atRanks = Array.from(
    { length: bins },
    (_, bin) => sorted[Math.floor((bin * sorted.length) / bins)] ?? 0,
  );
  const distinct = [...new Set(atRanks)];
  const thresholds = distinct.slice(1).map((value, at) => Math.fround((value + distinct[at]!) / 2));
  if (sorted.length === values.length) return thresholds;
  // A missing value is above no threshold, so one that lies below all known values separates the two.
  const belowAll = Math.fround(distinct[0]! - 1 - Math.abs(distinct[0]!));
  return [belowAll, ...thresholds];
}

/** The samples that reach one node of a tree. */
interface NodeSamples {
  rows: number[];
  totalWeight: number;
  labelledWeight: number;
}

interface Split {
  feature: number;
  /** The last bin that goes to the lower branch. */
  bin: number;
}

/** Bins the samples once, and then builds any number of trees from them, each with its own weights. */
export class TreeBuilder {
  private readonly thresholds: number[][] = [];
  /** For each feature and sample, how many of the feature's thresholds the sample is above. */
  private readonly bins: Uint8Array[] = [];

  constructor(
    samples: Float32Array[],
    private readonly labels: boolean[],
  ) {
    for (let feature = 0; feature < samples[0]!.length; feature++) {
      const values = Float32Array.from(samples, (sample) => sample[feature]!);
      const thresholds = thresholdsOf(values);
      this.thresholds.push(thresholds);
      this.bins.push(
        Uint8Array.from(values, (value) => thresholds.findLastIndex((threshold) => value > threshold) + 1),
      );
    }
  }

  /** Samples whose weight is 0 are out of this tree's bag. */
  build(weights: Float64Array, random: Random): Tree {
    const tree: Tree = [];
    const addNode = (rows: number[], depth: number): void => {
      const samples = this.weigh(rows, weights);
      const { totalWeight, labelledWeight } = samples;
      const isMixed = labelledWeight > 0 && labelledWeight < totalWeight;
      const split = isMixed && depth < MAX_DEPTH ? this.bestSplit(samples, weights, random) : undefined;
      if (!split) {
        tree.push(LEAF, Number((labelledWeight / totalWeight).toFixed(3)), 0);
        return;
      }
      const { feature, bin } = split;
      const bins = this.bins[feature]!;
      const below = rows.filter((row) => bins[row]! <= bin);
      const above = rows.filter((row) => bins[row]! > bin);
      const node = tree.length;
      tree.push(feature, this.thresholds[feature]![bin]!, 0);
      addNode(below, depth + 1);
      tree[node + 2] = tree.length;
      addNode(above, depth + 1);
    };
    const bag = [...weights.keys()].filter((row) => weights[row]! > 0);
    addNode(bag, 0);
    return tree;
  }

  private weigh(rows: number[], weights: Float64Array): NodeSamples {
    let totalWeight = 0;
    let labelledWeight = 0;
    for (const row of rows) {
      totalWeight += weights[row]!;
      if (this.labels[row]) labelledWeight += weights[row]!;
    }
    return { rows, totalWeight, labelledWeight };
  }

  /** Finds the split with the lowest Gini impurity among a random few of the features, if any improves on the node. */
  private bestSplit(
    { rows, totalWeight, labelledWeight }: NodeSamples,
    weights: Float64Array,
    random: Random,
  ): Split | undefined {
    const counts = new Uint32Array(BINS + 1);
    const binWeights = new Float64Array(BINS + 1);
    const binLabelled = new Float64Array(BINS + 1);
    const minLeaf = Math.max(MIN_LEAF.samples, MIN_LEAF.share * weights.length);
    const featuresToTry = Math.ceil(FEATURES_PER_ROOT * Math.sqrt(this.bins.length));
    let best: Split | undefined;
    // With two classes, the highest sum of labelled² / weight over the branches is the lowest Gini impurity.
    let bestPurity = labelledWeight ** 2 / totalWeight;
    for (let tried = 0; tried < featuresToTry; tried++) {
      const feature = Math.floor(random() * this.bins.length);
      const bins = this.bins[feature]!;
      counts.fill(0);
      binWeights.fill(0);
      binLabelled.fill(0);
      for (const row of rows) {
        const bin = bins[row]!;
        counts[bin]!++;
        binWeights[bin]! += weights[row]!;
        if (this.labels[row]) binLabelled[bin]! += weights[row]!;
      }

      let countBelow = 0;
      let weightBelow = 0;
      let labelledBelow = 0;
      for (let bin = 0; bin < this.thresholds[feature]!.length; bin++) {
        countBelow += counts[bin]!;
        weightBelow += binWeights[bin]!;
        labelledBelow += binLabelled[bin]!;
        if (countBelow < minLeaf || rows.length - countBelow < minLeaf) continue;
        const purity =
          labelledBelow ** 2 / weightBelow +
          (labelledWeight - labelledBelow) ** 2 / (totalWeight - weightBelow);
        if (purity > bestPurity) {
          best = { feature, bin };
          bestPurity = purity;
        }
      }
    }
    return best;
  }
}
