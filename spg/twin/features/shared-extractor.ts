// Features cost more than the networks do. So AIMs that share a process share them too: one compiled copy, which gets
// warm sooner, and one working-out of each question, though each AIM gets its own copy of the scenes.
import type { Scenes, Window } from '../../game/messages/wire.generated.js';
import { RowFormat } from '../history/row-format.js';
import type { TwinManifest } from '../model/manifest.js';
import { type FeatureBatch, FeatureExtractor } from './extractor.js';

function areSame(a: Float32Array | Float64Array, b: Float32Array | Float64Array): boolean {
  return Buffer.from(a.buffer, a.byteOffset, a.byteLength).equals(
    new Uint8Array(b.buffer, b.byteOffset, b.byteLength),
  );
}

function isSameWindow(a: Window, b: Window): boolean {
  const isSameColumn = ({ values, categories }: Window['columns'][number], at: number): boolean =>
    areSame(values, b.columns[at]!.values) && String(categories) === String(b.columns[at]!.categories);
  return (
    a.columns.length === b.columns.length &&
    areSame(a.ticksBack, b.ticksBack) &&
    a.columns.every(isSameColumn)
  );
}

function haveSameRows(a: Scenes, b: Scenes): boolean {
  if (a.own === b.own) return true;
  if (a.id === '' || a.id !== b.id || !isSameWindow(a.own, b.own) || !isSameWindow(a.nearest, b.nearest))
    return false;
  return a.place.every(({ values }, axis) => areSame(values, b.place[axis]!.values));
}

class SharedFeatures extends FeatureExtractor {
  private last: { scenes: Scenes; batch: FeatureBatch } | undefined;

  override extract(scenes: Scenes): FeatureBatch {
    if (!this.last || !haveSameRows(this.last.scenes, scenes))
      this.last = { scenes, batch: super.extract(scenes) };
    return this.last.batch;
  }
}

let latest: { key: string; features: FeatureExtractor } | undefined;

export function sharedExtractor({ layout, outline, features }: TwinManifest): FeatureExtractor {
  const key = JSON.stringify([layout, outline, features]);
  if (latest?.key !== key)
    latest = { key, features: new SharedFeatures(new RowFormat(layout, outline), features) };
  return latest.features;
}
