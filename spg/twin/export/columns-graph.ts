// The graph of the columns other than positions: layers/column-head.ts, gse-ai/predict-drift.ts, and what the second
// GSE fills in. Every result has the shape [players, gaps].
import type { ColumnSpec } from '../../game/columns.js';
import { QUANTUM } from '../gse-ai/predict-drift.js';
import { ColumnHead, type ColumnTarget, logitCount, OUTPUT, turnStart } from '../layers/column-head.js';
import { isLearned, type NetworkName, type TwinManifest } from '../model-files/manifest.js';
import { findSeries } from '../scenes.js';
import { HorizonSpan } from './horizons.js';
import type { SceneGraph } from './scene-graph.js';
import type { Tensor } from './tensor.js';

function lastValue(scene: SceneGraph, { at }: ColumnSpec): Tensor {
  return scene.valueOf(scene.features.ego.own.cell(at));
}

/** What a column becomes if its network says that it changes. `best` is the index of the largest logit. */
function changedValue(scene: SceneGraph, target: ColumnTarget, outputs: Tensor, best: Tensor): Tensor {
  const { graph, gaps, format } = scene;
  const { spec, offset, changes, isWhole } = target;
  if (spec.kind === 'category') return best.sub(OUTPUT.change);
  const current = lastValue(scene, spec);
  if (spec.kind === 'digital') return current.equal(0);
  const { horizons } = format.timing;
  const unit = new HorizonSpan(graph, horizons, gaps.min(horizons.at(-1)!)).interpolate(changes);
  const exact = current.add(outputs.gather(offset + OUTPUT.size, 2).mul(unit));
  const value = isWhole ? current.equal(current.apply('Floor')).select(exact.round(), exact) : exact;
  const start = spec.kind === 'angle' ? turnStart(target) : undefined;
  if (start === undefined) return value;
  return value.sub(value.sub(start).div(spec.period).apply('Floor').mul(spec.period));
}

function headValue(scene: SceneGraph, target: ColumnTarget, outputs: Tensor): Tensor {
  const logits = outputs.slice(target.offset, target.offset + logitCount(target), 2);
  const best = logits.apply('ArgMax', [], { axis: 2, keepdims: 0 }, 'int').cast('float');
  const current = lastValue(scene, target.spec);
  const stays = best.equal(OUTPUT.stay).or(scene.gaps.equal(0)).or(current.isNaN());
  return stays.select(current, changedValue(scene, target, outputs, best));
}

/** `drifts` has the input's drift at each horizon: [players, horizons]. */
function driftValue(scene: SceneGraph, spec: ColumnSpec, drifts: Tensor): Tensor {
  const { graph, gaps, format } = scene;
  const span = new HorizonSpan(graph, format.timing.horizons, gaps);
  const [earlier, later] = span.ends(drifts);
  const slope = gaps.equal(0).select(0, later.sub(earlier).div(span.ticks));
  const range = spec.input!.max - spec.input!.min;
  return slope
    .div(QUANTUM)
    .round()
    .mul(QUANTUM * range)
    .add(lastValue(scene, spec));
}

/** The columns that a network predicts, by name. */
function learnedValues(
  scene: SceneGraph,
  manifest: TwinManifest,
  outputsOf: (network: NetworkName) => Tensor,
): Map<string, Tensor> {
  const { columns, profile, timing } = scene.format;
  const values = new Map<string, Tensor>();
  for (const { owner, columns: trained } of manifest.columns) {
    const scales = trained.map((column) => ({ ...column, spec: findSeries(columns, column.name)! }));
    for (const [at, target] of new ColumnHead(
      scales,
      profile.vocabularies,
      timing.horizons,
    ).targets.entries())
      if (isLearned(trained[at]!)) values.set(target.spec.name, headValue(scene, target, outputsOf(owner)));
  }
  // The drift network takes precedence over GSE-AI's column network.
  const drifting = manifest.drift?.columns ?? [];
  for (const [at, column] of drifting.entries()) {
    if (!isLearned(column)) continue;
    const indexes = timing.horizons.map((_, horizon) => horizon * drifting.length + at);
    const drifts = outputsOf('drift').gather(indexes, 1).mul(scene.graph.floats(column.misses));
    values.set(column.name, driftValue(scene, findSeries(columns, column.name)!, drifts));
  }
  return values;
}

/** Every column's predicted value, in the order of the layout. */
export function columnsGraph(
  scene: SceneGraph,
  manifest: TwinManifest,
  outputsOf: (network: NetworkName) => Tensor,
  position: Tensor[],
): Tensor[] {
  const { axes, columns } = scene.format;
  const learned = learnedValues(scene, manifest, outputsOf);
  return columns.map((spec) => {
    const { name, at, kind, input } = spec;
    if (kind === 'position') return position[axes.indexOf(at)]!;
    const value = learned.get(name);
    if (!value) return scene.gaps.zeros().add(input?.isOneShot ? input.neutral : lastValue(scene, spec));
    if (!input) return value;
    return input.isDigital ? value.max(0).min(1).round() : value.max(input.min).min(input.max);
  });
}
