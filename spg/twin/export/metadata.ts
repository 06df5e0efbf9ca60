import type { RowFormat } from '../history/row-format.js';
import type { TwinManifest } from '../model-files/manifest.js';
import { nearestRowsFor } from '../timing.js';
import { METADATA_VERSION, type OnnxMetadata } from './signature.js';

/** A map whose centre is within this many of its standard deviations of zero loses no precision that matters. */
const NEAR_ZERO_SPREADS = 8;

export function describeModel(model: string, format: RowFormat, manifest: TwinManifest): OnnxMetadata {
  const { layout, columns, axes, profile, timing } = format;
  const { features, windowRows } = manifest;
  return {
    format: 'aif-onnx',
    version: METADATA_VERSION,
    model,
    layout,
    columns: columns.map(({ name, kind, at }) =>
      kind === 'category' ? { name, kind, categories: profile.vocabularies[at] } : { name, kind },
    ),
    centre: axes.map((_, axis) => {
      const place = features.view.places.find((each) => each.axis === axis);
      return place && Math.abs(place.centre) > NEAR_ZERO_SPREADS * place.spread ? place.centre : 0;
    }),
    windowRows,
    nearestRows: nearestRowsFor(windowRows),
    nearestWithinTicks: timing.maxGap,
    maxSilenceTicks: timing.maxAhead,
    longestGapTicks: timing.horizons.at(-1)!,
  };
}
