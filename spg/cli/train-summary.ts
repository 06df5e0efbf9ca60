import { join } from 'node:path';
import { printable } from '../../aif/sdk/tools.js';
import { describeBudget } from '../anticheat/budget.js';
import { listVelocitySources, METHOD_NAMES } from '../evaluation/report/wording.js';
import { MIN_SAMPLE_SIZE } from '../evaluation/statistics/significance.js';
import { AI_NAMES, type AiName } from '../game/columns.js';
import type { TrainResult } from '../lazy.js';
import { isLearned } from '../twin/model-files/manifest.js';
import type { TwinMetrics } from '../twin/training/metrics.js';
import { formatRatio } from '../wording.js';

const CLASSIC_METHODS: Record<AiName, string> = {
  'gse-ai': 'repeat-last',
  'pe-ai': 'the best dead reckoning',
  'be-ai': 'no change',
  're-ai': 'no change',
};

const HELD_OUT: Record<TwinMetrics['heldOut'], string> = {
  matches: 'matches held out of training',
  players: 'players held out of training',
  ends: "the end of each player's rows, held out of training",
};

const MAX_NAMED_VALUES = 3;

function describeModels(models: TrainResult['models'], gaps: TwinMetrics['gaps']): string[] {
  const hasMotion = gaps.length > 0;
  return AI_NAMES.flatMap((name) => {
    const figures = models[name];
    if (!figures) return [];
    const classic = name === 'pe-ai' && !hasMotion ? 'no change' : CLASSIC_METHODS[name];
    return `  ${name.toUpperCase().padEnd(7)}${formatRatio(figures.learnedError / figures.classicError)} of the error of ${classic}`;
  });
}

/** Describes the gap lengths at which no network is used. Adjacent ranges with the same method are joined. */
function describeClassicGaps(gaps: TwinMetrics['gaps']): string[] {
  const spans: TwinMetrics['gaps'] = [];
  for (const gap of gaps) {
    if (spans.at(-1)?.method === gap.method) spans.at(-1)!.ahead = gap.ahead;
    else spans.push({ ...gap });
  }
  return spans
    .filter(({ method }) => method !== 'learned')
    .map(({ from, ahead, method }) =>
      from === ahead
        ? `${METHOD_NAMES[method]} at a gap of ${ahead}`
        : `${METHOD_NAMES[method]} at gaps of ${from} to ${ahead}`,
    );
}

function describeTwin({
  heldOut,
  heldOutRows,
  heldOutSeconds,
  velocity,
  models,
  gaps,
  columns,
}: TwinMetrics): string[] {
  const isEnough = heldOutRows >= MIN_SAMPLE_SIZE.moments && heldOutSeconds >= MIN_SAMPLE_SIZE.seconds;
  const classic = [
    ...describeClassicGaps(gaps),
    ...columns.filter((column) => !isLearned(column)).map(({ name }) => name),
  ];
  const lines = [`The twin, over gaps of all lengths, on ${HELD_OUT[heldOut]} (${heldOutRows} rows):`];
  if (isEnough) lines.push(...describeModels(models, gaps));
  else lines.push('  That is too little play to tell whether it beats the classic methods.');
  if (velocity.length > 0)
    lines.push(
      `  Dead reckoning also goes by the logged velocity: ${printable(listVelocitySources(velocity))}`,
    );
  if (classic.length > 0) lines.push(`  Left to classic methods, which did no worse: ${classic.join(', ')}`);
  if (isEnough)
    lines.push('  That play also chose the weights, which flatters them. Run "aif evaluate" on other play.');
  return lines;
}

function describeDetector(figures: NonNullable<TrainResult['detector']>): string[] {
  const { twin, labels } = figures;
  const lines = ['The cheat detector:'];
  if (twin)
    lines.push(
      `  Honest play   ${twin.minutes.toFixed(1)} minutes, ${twin.heldOutMinutes.toFixed(1)} of them held out`,
    );
  if (labels)
    lines.push(
      `  Labels        ${labels.labelled} labelled and ${labels.honest} honest players, AUC ${labels.auc.toFixed(2)} out of bag`,
    );
  lines.push(`  ${describeBudget(figures)}`);
  return lines;
}

function listValues(byColumn: Record<string, string[]>): string {
  const lists = Object.entries(byColumn).map(([column, values]) => {
    const named = values.slice(0, MAX_NAMED_VALUES).map((value) => `"${value}"`);
    const rest = values.length - named.length;
    return `${named.join(', ')}${rest > 0 ? ` and ${rest} more` : ''} in ${column}`;
  });
  return printable(lists.join('; '));
}

function describeCatchUp(
  { version, added, absent }: NonNullable<TrainResult['from']>,
  hasDetector: boolean,
): string[] {
  const lines = [`Went on from version ${version}.`];
  if (Object.keys(added).length > 0) lines.push(`  New values: ${listValues(added)}`);
  if (hasDetector && Object.keys(absent).length > 0)
    lines.push(`  Not in the new play, so the cheat detector will not judge them: ${listValues(absent)}`);
  return lines;
}

/** What `aif train` prints at its end. */
export function describeTraining({
  model,
  version,
  previous,
  from,
  backend,
  seconds,
  samples,
  forecast,
  detector,
}: TrainResult): string {
  const lines = [
    ...(from ? describeCatchUp(from, detector !== undefined) : []),
    ...(forecast ? describeTwin(forecast) : []),
    ...(detector ? describeDetector(detector) : []),
    `Saved version ${version} in ${model} (${backend}, ${seconds.toFixed(0)} s, ${samples} samples)`,
  ];
  if (previous)
    lines.push(
      `It is now the current one. The one before is still there, as the model ${join(model, previous)}`,
    );
  return `${lines.join('\n')}\n`;
}
