import type { Random } from '../../../netcode/random.js';

/**
 * Nodes in pre-order, three numbers each: a feature, a cut, and where the branch for values above the cut begins.
 * A leaf has -1, the share of its samples that were labelled, and 0.
 */
export type Tree = number[];

const BINS = 64;
const MAX_DEPTH = 14;
/** Leaves grow with the samples, which keeps a stored forest within a few megabytes. */
const LEAF = { fewest: 3, share: 1 / 1000 };

export function treeVote(tree: Tree, features: ArrayLike<number>): number {
  let node = 0;
  while (tree[node]! >= 0) node = features[tree[node]!]! > tree[node + 1]! ? tree[node + 2]! : node + 3;
  return tree[node + 1]!;
}

export function forestVote(trees: Tree[], features: ArrayLike<number>): number {
  return trees.reduce((sum, tree) => sum + treeVote(tree, features), 0) / trees.length;
}

/** Halfway between values at even ranks. A missing value is below every cut. */
function cutsOf(values: Float32Array): number[] {
  const sorted = values.filter(Number.isFinite).sort();
  const picks = [
    ...new Set(Array.from({ length: BINS }, (_, at) => sorted[Math.floor((at * sorted.length) / BINS)] ?? 0)),
  ];
  const cuts = picks.slice(1).map((value, at) => Math.fround((value + picks[at]!) / 2));
  return sorted.length < values.length ? [Math.fround(picks[0]! - 1 - Math.abs(picks[0]!)), ...cuts] : cuts;
}

/** Grows the trees of a random forest. Unlike the libraries' forests, it takes weights and the caller's own bags. */
export class TreeBuilder {
  private readonly cuts: number[][] = [];
  /** For each feature, how many of its cuts each sample is above. */
  private readonly bins: Uint8Array[] = [];

  constructor(
    samples: Float32Array[],
    private readonly labels: boolean[],
  ) {
    for (let feature = 0; feature < samples[0]!.length; feature++) {
      const values = Float32Array.from(samples, (sample) => sample[feature]!);
      const cuts = cutsOf(values);
      this.cuts.push(cuts);
      this.bins.push(Uint8Array.from(values, (value) => cuts.findLastIndex((cut) => value > cut) + 1));
    }
  }

  /** A sample of no weight is left out. */
  build(weights: Float64Array, random: Random): Tree {
    const tree: Tree = [];
    const branch = (rows: number[], depth: number): void => {
      let [total, labelled] = [0, 0];
      for (const row of rows) {
        total += weights[row]!;
        if (this.labels[row]) labelled += weights[row]!;
      }
      const isMixed = labelled > 0 && labelled < total;
      const split =
        isMixed && depth < MAX_DEPTH ? this.bestSplit(rows, weights, total, labelled, random) : undefined;
      if (!split) return void tree.push(-1, Number((labelled / total).toFixed(3)), 0);
      const { feature, cut } = split;
      const node = tree.push(feature, this.cuts[feature]![cut]!, 0) - 3;
      const bins = this.bins[feature]!;
      branch(
        rows.filter((row) => bins[row]! <= cut),
        depth + 1,
      );
      tree[node + 2] = tree.length;
      branch(
        rows.filter((row) => bins[row]! > cut),
        depth + 1,
      );
    };
    branch(
      [...weights.keys()].filter((row) => weights[row]! > 0),
      0,
    );
    return tree;
  }

  /** By Gini impurity, among a random few of the features. */
  private bestSplit(
    rows: number[],
    weights: Float64Array,
    total: number,
    labelled: number,
    random: Random,
  ): { feature: number; cut: number } | undefined {
    const sums = new Float64Array(3 * (BINS + 1));
    const fewest = Math.max(LEAF.fewest, LEAF.share * weights.length);
    let best: { feature: number; cut: number } | undefined;
    let purest = labelled ** 2 / total;
    for (let tries = Math.ceil(1.5 * Math.sqrt(this.bins.length)); tries > 0; tries--) {
      const feature = Math.floor(random() * this.bins.length);
      const bins = this.bins[feature]!;
      sums.fill(0);
      for (const row of rows) {
        const at = 3 * bins[row]!;
        sums[at]!++;
        sums[at + 1]! += weights[row]!;
        if (this.labels[row]) sums[at + 2]! += weights[row]!;
      }
      for (let cut = 0, count = 0, weight = 0, marked = 0; cut < this.cuts[feature]!.length; cut++) {
        count += sums[3 * cut]!;
        weight += sums[3 * cut + 1]!;
        marked += sums[3 * cut + 2]!;
        if (count < fewest || rows.length - count < fewest) continue;
        const purity = marked ** 2 / weight + (labelled - marked) ** 2 / (total - weight);
        if (purity > purest) [best, purest] = [{ feature, cut }, purity];
      }
    }
    return best;
  }
}
