// Converts a forecast of version 1 as it is read. It has the networks of the current format, but no drift network.
// Its features have no names, its motion network has two inputs that are always zero, and its feature crosses share
// embeddings by a hash.
import type { StoredModel } from '../../../aif/sdk/index.js';
import { sum } from '../../statistics.js';
import { EgoScene } from '../features/ego-scene.js';
import { BAG_COUNT, PLACE_BUCKETS, type TokenFeature, tokenFeatures } from '../features/tokens.js';
import type { FeatureView } from '../features/view.js';
import { type DataProfile, RowFormat } from '../history/row-format.js';
import { GAP_INPUTS, type NetworkShape, weightOffsets } from '../layers/network-shape.js';
import type { NetworkName, TwinManifest, WeightsName } from '../model-files/manifest.js';
import { readFloats, readModelPart } from '../model-files/model-part.js';
import type { StoredNetworks } from '../model-files/model.js';
import { numberNames } from './forecast-features.js';
import { fromVersion2 } from './version-2.js';

export const FORECAST_FILE = 'forecast.json';

interface ForecastManifest extends Omit<
  TwinManifest,
  'format' | 'outline' | 'windowRows' | 'features' | 'drift' | 'fingerprints'
> {
  format: 'aif-forecast';
  outline: DataProfile & { traces: unknown[] };
  view: Omit<FeatureView, 'lags' | 'hasOthers'> & { lagCount: number; others: number };
  scaling: { means: number[]; spreads: number[] };
}

/**
 * A forecast was trained with the age of each state, however old. With this many rows, no AIM measured over 1.2% worse.
 */
const WINDOW_ROWS = 512;
const HASHED_VECTORS = 2 ** 15;

function hash(a: number, b: number, c: number): number {
  let bits = Math.imul(a + 1, 0x9e3779b1) ^ Math.imul(b + 1, 0x85ebca6b);
  bits = Math.imul(bits ^ (bits >>> 15), 0x2c1b3c6d) ^ Math.imul(c + 1, 0xc2b2ae35);
  bits = Math.imul(bits ^ (bits >>> 13), 0x297a2d39);
  return ((bits ^ (bits >>> 15)) >>> 0) % HASHED_VECTORS;
}

/** Each embedding table, with single tokens before crosses. `sources` has the stored embedding of each of its rows. */
function embeddingTables(tokens: TokenFeature[]): { name: string; isCross: boolean; sources: Int32Array }[] {
  const rowsOf = ({ size, secondSize }: TokenFeature): number => (secondSize ? 1 : size);
  const hashedFrom = sum(tokens.map(rowsOf));
  const tables = tokens.map(({ name, size, secondSize }, at) => {
    const first = sum(tokens.slice(0, at).map(rowsOf));
    const shift = name.startsWith('place') ? PLACE_BUCKETS.eachWay : 0;
    const sources = new Int32Array(size).map((_, row) =>
      secondSize
        ? hashedFrom + hash(first, Math.floor(row / secondSize) - shift, row % secondSize)
        : first + row,
    );
    return { name, isCross: secondSize !== undefined, sources };
  });
  return tables.sort((a, b) => Number(a.isCross) - Number(b.isCross));
}

/**
 * Copies a network's weights. `inputs` and `vectors` list the stored inputs and embeddings to keep, in their new order.
 */
function rearrangeWeights(
  stored: NetworkShape,
  weights: Float32Array,
  inputs: number[],
  vectors: number[],
): Float32Array {
  const { layers, embeddingsOffset } = weightOffsets(stored);
  const { outputs, bias } = layers[0]!;
  const size = stored.vectorSize;
  const moved = new Float32Array(inputs.length * outputs + embeddingsOffset - bias + vectors.length * size);
  inputs.forEach((from, to) =>
    moved.set(weights.subarray(from * outputs, (from + 1) * outputs), to * outputs),
  );
  moved.set(weights.subarray(bias, embeddingsOffset), inputs.length * outputs);
  const start = moved.length - vectors.length * size;
  vectors.forEach((from, to) =>
    moved.set(
      weights.subarray(embeddingsOffset + from * size, embeddingsOffset + (from + 1) * size),
      start + to * size,
    ),
  );
  return moved;
}

export async function readForecast(stored: StoredModel): Promise<StoredNetworks> {
  const old = await readModelPart<ForecastManifest>(stored, FORECAST_FILE, 'aif-forecast', 1);
  const { traces, ...outline } = old.outline;
  const format = new RowFormat(old.layout, outline);
  const { lagCount, others, ...storedView } = old.view;
  const view = { ...storedView, lags: format.timing.lags.slice(0, lagCount), hasOthers: others > 0 };
  const numbers = numberNames(format, view, traces.length).flatMap((name, at) =>
    name === undefined
      ? []
      : { at, feature: { name, mean: old.scaling.means[at]!, spread: old.scaling.spreads[at]! } },
  );
  const tables = embeddingTables([...tokenFeatures(new EgoScene(format, view))]);

  const readers = new Map<WeightsName, () => Promise<Float32Array>>();
  function migrated<Part extends { shape: NetworkShape }>(name: NetworkName, part: Part): Part {
    const { shape } = part;
    const isMotion = name === 'motion';
    const bags = BAG_COUNT * shape.vectorSize;
    const width = shape.widths[0]!;
    const gapInputs = isMotion ? [] : [width - GAP_INPUTS, width - GAP_INPUTS + 1];
    const inputs = [...Array(bags).keys(), ...numbers.map(({ at }) => bags + at), ...gapInputs];
    const vectors = tables
      .filter(({ isCross }) => isMotion || !isCross)
      .flatMap(({ sources }) => [...sources]);
    readers.set(name, async () =>
      rearrangeWeights(shape, await readFloats(stored, `forecast-${name}.bin`), inputs, vectors),
    );
    const longestGap = isMotion ? undefined : format.timing.horizons.at(-1);
    return {
      ...part,
      shape: { ...shape, vectors: vectors.length, widths: shape.widths.with(0, inputs.length), longestGap },
    };
  }

  const manifest = fromVersion2({
    format: 'aif-twin',
    version: 2,
    layout: old.layout,
    training: old.training,
    outline,
    windowRows: WINDOW_ROWS,
    features: {
      view,
      numbers: numbers.map(({ feature }) => feature),
      tables: tables.map(({ name, sources }) => ({ name, rows: sources.length })),
    },
    tuning: old.tuning,
    motion: old.motion && migrated('motion', old.motion),
    drift: null,
    columns: old.columns.map((part) => migrated(part.owner, part)),
  });
  return { manifest, read: (network) => readers.get(network)!() };
}
