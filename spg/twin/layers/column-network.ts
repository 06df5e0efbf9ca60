// A column network predicts an AIM's columns other than positions: whether each changes over a gap, and to what.
// All four AI AIMs have one, each with weights of its own.
import type { AiName, ColumnSpec } from '../../game/columns.js';
import type { Scenes, Series } from '../../game/messages/wire.generated.js';
import { sum } from '../../statistics.js';
import type { RowFormat } from '../history/row-format.js';
import { isLearned } from '../model-files/manifest.js';
import type { NetworkRunner } from '../predictor.js';
import { CategoryTable, findSeries, gapCount, latestValues } from '../scenes.js';
import {
  type LoadedModel,
  type PlanInput,
  type PlannedNetwork,
  planShape,
  SMALL_NETWORK,
} from './ai-networks.js';
import { ColumnHead, type ColumnScale, type ColumnTarget, outputCountFor } from './column-head.js';

/** The columns that an AI AIM's column network is trained on. */
export function learnedColumns({ columns }: RowFormat, aim: AiName): ColumnSpec[] {
  return columns.filter(
    ({ kind, input, owner }) => owner === aim && kind !== 'position' && !input?.isOneShot,
  );
}

export function planColumnNetwork(aim: AiName, { format, features }: PlanInput): PlannedNetwork {
  const { profile, timing } = format;
  const outputs = sum(learnedColumns(format, aim).map((spec) => outputCountFor(spec, profile.vocabularies)));
  return { name: aim, shape: planShape(features, SMALL_NETWORK, outputs, timing.horizons.at(-1)) };
}

/** The head of a trained column network, from its entries in the manifest. */
export function storedColumnHead(format: RowFormat, columns: (ColumnScale & { name: string })[]): ColumnHead {
  const scales = columns.map((column) => ({ ...column, spec: findSeries(format.columns, column.name)! }));
  return new ColumnHead(scales, format.profile.vocabularies, format.timing.horizons);
}

/** Reads a message's column with each category as its vocabulary index. An unseen one gets an index past the end. */
function seriesReader(
  format: RowFormat,
  { spec }: ColumnTarget,
  { values, categories }: Series,
): (at: number) => number {
  if (spec.kind !== 'category') return (at) => values[at]!;
  const vocabularySize = format.profile.vocabularies[spec.at]!.length;
  const codes = categories.map((text, messageCode) => {
    const code = format.codeOf(spec.at, text);
    return Number.isNaN(code) ? vocabularySize + messageCode : code;
  });
  return (at) => codes[values[at]!] ?? NaN;
}

/** Undefined if the AIM has no column network. `excluded` names the columns that another of its networks predicts. */
export function columnRunner(
  aim: AiName,
  { manifest, extractor, networks }: LoadedModel,
  excluded: string[] = [],
): NetworkRunner | undefined {
  const network = networks[aim];
  const info = manifest.columns.find(({ owner }) => owner === aim);
  if (!network || !info) return undefined;
  const { format } = extractor;
  const { vocabularies } = format.profile;
  const head = storedColumnHead(format, info.columns);
  const learned = head.targets.filter(
    ({ spec }, at) => isLearned(info.columns[at]!) && !excluded.includes(spec.name),
  );

  /** Reads the column's last known value, by the index of a gap. */
  function currentReader(scenes: Scenes, target: ColumnTarget): (at: number) => number {
    const read = seriesReader(format, target, latestValues(scenes, target.spec.name));
    const gapsPerScene = gapCount(scenes);
    return (at) => read(Math.floor(at / gapsPerScene));
  }

  function predict(scenes: Scenes, target: ColumnTarget, outputs: Float32Array): Series {
    const { name, kind, at: column } = target.spec;
    const current = currentReader(scenes, target);
    const table = new CategoryTable();
    const values = new Float64Array(scenes.gaps.length);
    for (let at = 0; at < values.length; at++) {
      const value = head.value(target, current(at), scenes.gaps[at]!, outputs, at * head.outputCount);
      values[at] = kind === 'category' ? table.codeOf(vocabularies[column]![value]) : value;
    }
    return { name, values, categories: table.texts };
  }

  function surprises(scenes: Scenes, target: ColumnTarget, outputs: Float32Array): Series {
    const { name } = target.spec;
    const current = currentReader(scenes, target);
    const truth = seriesReader(format, target, findSeries(scenes.observed, name)!);
    const values = new Float64Array(scenes.gaps.length);
    for (let at = 0; at < values.length; at++)
      values[at] = head.surprise(target, current(at), truth(at), outputs, at * head.outputCount);
    return { name, values, categories: [] };
  }

  return (scenes) => {
    const wanted = learned.filter(({ spec }) => scenes.wanted.includes(spec.name));
    const observed = head.targets.filter(({ spec }) => findSeries(scenes.observed, spec.name));
    if (wanted.length + observed.length === 0) return {};
    const outputs = network.run(extractor.extract(scenes), scenes.gaps);
    return {
      columns: wanted.map((target) => predict(scenes, target, outputs)),
      surprises: observed.map((target) => surprises(scenes, target, outputs)),
    };
  };
}
