// The columns that are no positions. All four AI AIMs predict theirs in this one way, each with a network of its own.
import type { Scenes, Series } from '../../game/messages/wire.generated.js';
import type { FeatureExtractor } from '../features/extractor.js';
import type { RowFormat } from '../history/row-format.js';
import { type ColumnNetworkInfo, isLearned } from '../model/manifest.js';
import type { NetworkRunner } from '../predictor.js';
import { CategoryTable, findSeries, gapCount } from '../scenes.js';
import { ColumnHead, type ColumnTarget } from './column-head.js';
import type { Network } from './network.js';

/** Reads a column of a message as the head takes it. A category that training never saw is past the vocabulary. */
function readerOf(
  format: RowFormat,
  { spec }: ColumnTarget,
  { values, categories }: Series,
): (at: number) => number {
  if (spec.kind !== 'category') return (at) => values[at]!;
  const codes = categories.map((text) => format.codeOf(spec.at, text));
  const { length } = format.profile.vocabularies[spec.at]!;
  return (at) => (Number.isNaN(codes[values[at]!]) ? length + values[at]! : (codes[values[at]!] ?? NaN));
}

/** `taken` names the columns that another network of the AIM predicts. */
export function columnRunner(
  features: FeatureExtractor,
  part: ColumnNetworkInfo,
  network: Network,
  taken: string[],
): NetworkRunner {
  const { format } = features;
  const { vocabularies } = format.profile;
  const scales = part.columns.map((column) => ({
    ...column,
    spec: findSeries(format.columns, column.name)!,
  }));
  const head = new ColumnHead(scales, vocabularies, format.timing.horizons);
  const learned = head.targets.filter(
    ({ spec }, at) => isLearned(part.columns[at]!) && !taken.includes(spec.name),
  );

  function presentOf(scenes: Scenes, target: ColumnTarget): (at: number) => number {
    const read = readerOf(format, target, findSeries(scenes.own.columns, target.spec.name)!);
    const gapsEach = gapCount(scenes);
    return (at) => read(Math.floor(at / gapsEach) * scenes.own.length);
  }

  function predict(scenes: Scenes, target: ColumnTarget, outputs: Float32Array): Series {
    const { name, kind, at: column } = target.spec;
    const [present, table] = [presentOf(scenes, target), new CategoryTable()];
    const values = Float64Array.from(scenes.gaps, (gap, at) => {
      const value = head.value(target, present(at), gap, outputs, at * head.outputCount);
      return kind === 'category' ? table.codeOf(vocabularies[column]![value]) : value;
    });
    return { name, values, categories: table.texts };
  }

  function surprises(scenes: Scenes, target: ColumnTarget, outputs: Float32Array): Series {
    const { name } = target.spec;
    const [present, truth] = [
      presentOf(scenes, target),
      readerOf(format, target, findSeries(scenes.observed, name)!),
    ];
    const values = Float64Array.from(scenes.gaps, (_, at) =>
      head.surprise(target, present(at), truth(at), outputs, at * head.outputCount),
    );
    return { name, values, categories: [] };
  }

  return (scenes) => {
    const wanted = learned.filter(({ spec }) => scenes.wanted.includes(spec.name));
    const observed = head.targets.filter(({ spec }) => findSeries(scenes.observed, spec.name));
    if (wanted.length + observed.length === 0) return {};
    const outputs = network.run(features.extract(scenes), scenes.gaps);
    return {
      columns: wanted.map((target) => predict(scenes, target, outputs)),
      surprises: observed.map((target) => surprises(scenes, target, outputs)),
    };
  };
}
