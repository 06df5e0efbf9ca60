/** The direction that the networks call forward, on the plane of two axes. */
export type ReferenceFrame =
  | { kind: 'world' }
  /** Where the player last moved. */
  | { kind: 'motion'; plane: [number, number] }
  /** Where an angle points: `sign` times its radians, plus `offset`. */
  | { kind: 'heading'; plane: [number, number]; column: number; sign: number; offset: number };

/** A way in which the game looks alike from both sides. */
export interface MirrorSymmetry {
  /** In the frame. */
  axis: number;
  /** The columns that tell left from right. */
  sided: number[];
}

/** How the networks see a game. Training finds it, and the model keeps it. */
export interface FeatureView {
  frame: ReferenceFrame;
  mirror: MirrorSymmetry | null;
  /** The axes on which all matches share one space, so that where a player is says something. */
  places: { axis: number; centre: number; spread: number }[];
  /** What training saw of positions and numbers. A network's guess at anything far beyond that would be wild. */
  ranges?: { column: number; min: number; max: number }[];
  /** The same, of the distance to the nearest other player. */
  farthestOther?: number;
  /** How many ticks back motion is looked at. */
  lags: number[];
  /** Whether the nearest other player is looked at. */
  hasOthers: boolean;
}
