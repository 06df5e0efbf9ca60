// Which networks a game gets, and how large they are. It goes by the data alone, and never by the clock, so that a
// model can be repeated from the number of its samples.
import { AI_NAMES } from '../../game/columns.js';
import { sum } from '../../statistics.js';
import { BAG_COUNT } from '../features/tokens.js';
import type { RowFormat } from '../history/row-format.js';
import type { NetworkName } from '../model/manifest.js';
import { outputCountFor } from '../network/column-head.js';
import { GAP_INPUTS, type NetworkShape } from '../network/network-shape.js';
import type { MeasuredFeatures } from './feature-set.js';
import { learnedColumns } from './tasks/column-task.js';
import { driftingInputs } from './tasks/drift-task.js';

export interface PlannedNetwork {
  name: NetworkName;
  shape: NetworkShape;
}

const SMALL = { hidden: [96, 96], vectorSize: 12 };
const NARROW = { hidden: [128, 128, 128], vectorSize: 24 };
const WIDE = { hidden: [192, 192, 192], vectorSize: 24 };
/** A wide network pays only with the play to train it on. */
const WIDE_FROM_ROWS = 400_000;

export function planNetworks(format: RowFormat, features: MeasuredFeatures, rows: number): PlannedNetwork[] {
  const { axes, timing, profile } = format;
  const knots = timing.horizons;
  const shapeOf = (
    { hidden, vectorSize }: typeof SMALL,
    outputs: number,
    longestGap?: number,
  ): NetworkShape => {
    const inputs = BAG_COUNT * vectorSize + features.numbers.length + (longestGap ? GAP_INPUTS : 0);
    return { vectors: features.singleRows, vectorSize, widths: [inputs, ...hidden, outputs], longestGap };
  };
  const motion = shapeOf(rows >= WIDE_FROM_ROWS ? WIDE : NARROW, (axes.length + 2) * knots.length);
  // Only motion has vectors for pairs of values too, which are far more than the single ones.
  motion.vectors = sum(features.tables.map((table) => table.rows));
  const networks: PlannedNetwork[] = [
    ...(axes.length > 0 ? [{ name: 'motion' as const, shape: motion }] : []),
    { name: 'drift', shape: shapeOf(SMALL, driftingInputs(format).length * knots.length) },
    ...AI_NAMES.map((name) => {
      const outputs = sum(
        learnedColumns(format, name).map((spec) => outputCountFor(spec, profile.vocabularies)),
      );
      return { name, shape: shapeOf(SMALL, outputs, knots.at(-1)) };
    }),
  ];
  return networks.filter(({ shape }) => shape.widths.at(-1)! > 0);
}
