// Reads the metadata of a file that anyone may have written. It needs fewer keys than `aif export` writes.
import { InputError, parseDocument } from '../../../aif/sdk/index.js';
import { parseLayout } from '../../game/check-layout.js';
import { categoryText } from '../../recordings/recording.js';
import {
  MAX_WINDOW_ROWS,
  METADATA_KEY,
  OnnxFileError,
  type OnnxMetadata,
  readMetadata,
} from '../export/signature.js';

export type SwapMetadata = Partial<Pick<OnnxMetadata, 'layout' | 'centre' | 'windowRows' | 'nearestRows'>> & {
  columns: { name: string; categories?: string[] }[];
};

const SCHEMA = {
  type: 'object',
  required: ['columns'],
  properties: {
    columns: {
      type: 'array',
      items: {
        type: 'object',
        required: ['name'],
        properties: {
          name: { type: 'string' },
          categories: { type: 'array', items: { type: ['string', 'number', 'boolean'] } },
        },
      },
    },
    centre: { type: 'array', items: { type: 'number' } },
    windowRows: { type: 'integer', minimum: 1, maximum: MAX_WINDOW_ROWS },
    nearestRows: { type: 'integer', minimum: 1, maximum: MAX_WINDOW_ROWS },
  },
};

const toBytes = (json: unknown): Uint8Array => new TextEncoder().encode(JSON.stringify(json));

function readVersioned(file: string, entries: { key: string; value: string }[]): unknown {
  try {
    return readMetadata(entries);
  } catch (error) {
    throw error instanceof OnnxFileError
      ? new InputError(`${file}: ${error.message}`, { cause: error })
      : error;
  }
}

/** Takes a model's `metadataProps`. The categories that it returns are in the form that scenes hold. */
export function readSwapMetadata(
  file: string,
  entries: { key: string; value: string }[],
): SwapMetadata | undefined {
  const json = readVersioned(file, entries);
  if (json === undefined) return undefined;
  const place = `${file}: its metadata "${METADATA_KEY}"`;
  const metadata = parseDocument<SwapMetadata>(place, toBytes(json), SCHEMA);
  if (metadata.layout !== undefined)
    metadata.layout = parseLayout(`${place}: layout`, toBytes(metadata.layout));
  for (const column of metadata.columns) {
    const categories = (column.categories &&= column.categories.map(categoryText));
    const repeated = categories?.find((text, at) => categories.indexOf(text) !== at);
    if (repeated !== undefined)
      throw new InputError(
        `${place} lists "${repeated}" twice for ${column.name}. Categories are compared in lower case.`,
      );
  }
  return metadata;
}
