/** The frame of reference of the features. The last two kinds turn with the player, in the `plane` of two axes. */
export type ReferenceFrame =
  | { kind: 'world' }
  /** Forward is the direction in which the player last moved. */
  | { kind: 'motion'; plane: [number, number] }
  /** Forward is where an angle column points: `sign` times its radians, plus `offset`. */
  | { kind: 'heading'; plane: [number, number]; column: number; sign: number; offset: number };

/** A left-right symmetry of the game. Training uses it to augment its data with mirror images. */
export interface MirrorSymmetry {
  /** The axis of the reference frame that the mirror flips. */
  axis: number;
  /** The columns that tell left from right, such as a steering input. */
  sided: number[];
}

/**
 * How a game's rows are presented to the networks. Training chooses it, and the model stores it.
 *
 * The reference frame and the place are the features that matter most, and mirroring helps in a kart game. A 2-D map of
 * each level measured no better. See docs/results.md.
 */
export interface FeatureView {
  frame: ReferenceFrame;
  mirror: MirrorSymmetry | null;
  /**
   * The axes on which all matches share one map, so that the absolute position is informative. `centre` and `spread`
   * standardise it.
   */
  places: { axis: number; centre: number; spread: number }[];
  /** The range that training saw of each position and numeric column. Networks extrapolate badly far beyond it. */
  ranges?: { column: number; min: number; max: number }[];
  /** The greatest distance to the nearest other player that training saw. */
  farthestOther?: number;
  /** How many ticks back the history is sampled. */
  lags: number[];
  /** Whether the nearest other player gives features too. */
  hasOthers: boolean;
}
