// Features cost as much as a network does, so AIMs in one process share one extractor. Its compiled code gets warm
// sooner, and it computes each request's features once. Each AIM gets its own copy of the scenes, so the cache compares
// their contents.
import type { Scenes, Window } from '../../game/messages/wire.generated.js';
import { RowFormat } from '../history/row-format.js';
import type { TwinManifest } from '../model-files/manifest.js';
import { windowSourcesOf } from '../scenes.js';
import { type FeatureBatch, FeatureExtractor } from './extractor.js';

/** In a browser, where no AIM is sent a copy, nothing counts as the same. */
function haveSameBytes(a: Float32Array | Float64Array, b: Float32Array | Float64Array): boolean {
  const bytesOf = ({ buffer, byteOffset, byteLength }: typeof a): Uint8Array =>
    new Uint8Array(buffer, byteOffset, byteLength);
  return globalThis.Buffer?.compare(bytesOf(a), bytesOf(b)) === 0;
}

function isSameWindow(a: Window, b: Window): boolean {
  const isSameColumn = ({ values, categories }: Window['columns'][number], at: number): boolean =>
    haveSameBytes(values, b.columns[at]!.values) && String(categories) === String(b.columns[at]!.categories);
  return (
    a.columns.length === b.columns.length &&
    haveSameBytes(a.ticksBack, b.ticksBack) &&
    a.columns.every(isSameColumn)
  );
}

function haveSameRows(a: Scenes, b: Scenes): boolean {
  if (a === b) return true;
  // Reading a window that is still in its tracks would cost more than its features do.
  if (windowSourcesOf(a) || windowSourcesOf(b)) return false;
  if (a.own === b.own) return true;
  if (a.id === '' || a.id !== b.id || !isSameWindow(a.own, b.own) || !isSameWindow(a.nearest, b.nearest))
    return false;
  return a.place.every(({ values }, axis) => haveSameBytes(values, b.place[axis]!.values));
}

class CachingExtractor extends FeatureExtractor {
  private last: { scenes: Scenes; batch: FeatureBatch } | undefined;

  override extract(scenes: Scenes): FeatureBatch {
    const batch =
      this.last && haveSameRows(this.last.scenes, scenes) ? this.last.batch : super.extract(scenes);
    // The next AIM may share this very copy, which then needs no comparing.
    this.last = { scenes, batch };
    return batch;
  }
}

let latest: { key: string; extractor: FeatureExtractor } | undefined;

export function sharedExtractor({ layout, outline, features }: TwinManifest): FeatureExtractor {
  const key = JSON.stringify([layout, outline, features]);
  if (latest?.key !== key)
    latest = { key, extractor: new CachingExtractor(new RowFormat(layout, outline), features) };
  return latest.extractor;
}
