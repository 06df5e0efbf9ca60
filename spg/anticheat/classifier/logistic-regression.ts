// Ridge logistic regression on the ranks of the features. A forest picks a few strong features, and with few players it
// misses many weak ones that point the same way. This adds those up. Ranks keep any one odd value from counting for much.
import { mean, standardDeviation } from '../../statistics.js';
import { thresholdsOf } from './random-forest.js';

/** One feature's part in the log odds: `slope` for each of its `edges` that a value is above, counted from `centre`. */
export interface RankTerm {
  edges: number[];
  centre: number;
  slope: number;
}

const BINS = 16;
/** The strength of the ridge penalty, for standardised ranks and weights that add up to 1. */
const PENALTY = 0.2;
const SWEEPS = 15;
/** The logistic loss never curves more than this, so a step that assumes it cannot overshoot. */
const MAX_CURVATURE = 0.25;

function sigmoid(logOdds: number): number {
  return 1 / (1 + Math.exp(-logOdds));
}

/** A missing value lies at the centre, and so counts for nothing. */
function centredRank({ edges, centre }: Omit<RankTerm, 'slope'>, value: number): number {
  return Number.isNaN(value) ? 0 : edges.findLastIndex((edge) => value > edge) + 1 - centre;
}

export function regressionVote(terms: RankTerm[], features: ArrayLike<number>): number {
  return sigmoid(terms.reduce((sum, term, at) => sum + term.slope * centredRank(term, features[at]!), 0));
}

function shortened(value: number): number {
  return Number(value.toPrecision(5));
}

/** Ranks the samples once, and then fits any number of regressions to them, each with its own weights. */
export class RegressionBuilder {
  private readonly features: { edges: number[]; centre: number; deviation: number; ranks: Float32Array }[];

  constructor(
    samples: Float32Array[],
    private readonly labels: boolean[],
  ) {
    this.features = Array.from(samples[0]!, (_, feature) => {
      const values = Float32Array.from(samples, (sample) => sample[feature]!);
      const known = values.filter(Number.isFinite);
      const edges = thresholdsOf(known, BINS).map(shortened);
      const ranks = Array.from(known, (value) => centredRank({ edges, centre: 0 }, value));
      const scale = { edges, centre: shortened(mean(ranks)) };
      const deviation = standardDeviation(ranks) || 1;
      return { ...scale, deviation, ranks: values.map((value) => centredRank(scale, value) / deviation) };
    });
  }

  /** Fits by coordinate descent. It has no intercept, so the two classes must weigh the same. */
  build(sampleWeights: Float64Array): RankTerm[] {
    const { features, labels } = this;
    const total = sampleWeights.reduce((sum, weight) => sum + weight, 0) || 1;
    const weights = sampleWeights.map((weight) => weight / total);
    const slopes = new Float64Array(features.length);
    const logOdds = new Float64Array(labels.length);
    for (let sweep = 0; sweep < SWEEPS; sweep++) {
      const residuals = logOdds.map((each, row) => sigmoid(each) - Number(labels[row]));
      features.forEach(({ ranks }, feature) => {
        let gradient = PENALTY * slopes[feature]!;
        let curvature = PENALTY;
        for (let row = 0; row < ranks.length; row++) {
          const weighted = weights[row]! * ranks[row]!;
          gradient += weighted * residuals[row]!;
          curvature += MAX_CURVATURE * weighted * ranks[row]!;
        }
        const step = -gradient / curvature;
        slopes[feature]! += step;
        for (let row = 0; row < ranks.length; row++) {
          logOdds[row]! += step * ranks[row]!;
          residuals[row]! += MAX_CURVATURE * step * ranks[row]!;
        }
      });
    }
    return features.map(({ edges, centre, deviation }, at) => ({
      edges,
      centre,
      slope: shortened(slopes[at]! / deviation),
    }));
  }
}
