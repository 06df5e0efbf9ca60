// Concludes from an evaluation's figures whether the twin helps, and words the reasons.
import { AI_NAMES } from '../../game/columns.js';
import { extent } from '../../statistics.js';
import { counted, formatInteger, formatRatio, listed } from '../../wording.js';
import type { Conclusion, Evaluation, Finding, GapFigures, SampleSize } from '../result.js';
import { findingOf, MIN_SAMPLE_SIZE } from '../statistics/significance.js';
import { swapReasons } from './swap-sections.js';
import { listTicks, METHOD_NAMES } from './wording.js';

/** An evaluation before its notes and its conclusion are added. */
export type EvaluationFigures = Omit<Evaluation, 'notes' | 'verdict'>;

const HEADLINES: Record<Conclusion['outcome'], string> = {
  helps: 'The twin helps.',
  mixed: 'The twin helps in some cases, and is worse in others.',
  'no-gain': 'The twin shows no clear gain over the classic methods.',
  worse: 'The twin does not help: a classic method is better.',
  unknown: 'This recording cannot show whether the twin helps.',
};

function outcomeOf(findings: Finding[]): Exclude<Conclusion['outcome'], 'unknown'> {
  if (findings.includes('better')) return findings.includes('worse') ? 'mixed' : 'helps';
  return findings.includes('worse') ? 'worse' : 'no-gain';
}

/** How far a ratio is from 1, in whole percent. An error that is not zero never reads as 100% below the baseline's. */
function percentDifference(ratio: number): number {
  const percent = Math.round(Math.abs(1 - ratio) * 100);
  return ratio > 0 && ratio < 1 ? Math.min(percent, 99) : percent;
}

/** Words a finding, as in "12% to 40% below". The range is left out if a gap length has no ratio. */
function describeFinding(finding: Finding, gaps: GapFigures[]): string {
  if (finding === 'level') return 'not clearly different from';
  const side = finding === 'better' ? 'below' : 'above';
  const percents = gaps.flatMap(({ ratioToBestClassic: ratio }) =>
    ratio ? percentDifference(ratio.value) : [],
  );
  if (percents.length < gaps.length) return side;
  const { min, max } = extent(percents);
  return min === max
    ? `${formatInteger(min)}% ${side}`
    : `${formatInteger(min)}% to ${formatInteger(max)}% ${side}`;
}

function gapReasons(gaps: GapFigures[]): string[] {
  const where = (some: GapFigures[]): string =>
    some.length === gaps.length && some.length > 2
      ? 'every gap length'
      : listTicks(some.map(({ ahead }) => ahead));
  const reasons: string[] = [];
  for (const finding of ['better', 'worse', 'level'] as const) {
    const matching = gaps.filter((gap) => gap.evidence.isEnough && gap.finding === finding);
    if (matching.length === 0) continue;
    const best = [...new Set(matching.map(({ bestClassic }) => METHOD_NAMES[bestClassic]))].join(' or ');
    reasons.push(
      `At ${where(matching)}, its mean position error is ${describeFinding(finding, matching)} that of the best classic method (${best}).`,
    );
  }
  const unjudged = gaps.filter(({ evidence }) => !evidence.isEnough);
  if (unjudged.length > 0) reasons.push(`At ${where(unjudged)}, there is too little play to tell.`);
  return reasons;
}

/** A column whose baseline makes no error has no ratio, so the twin's errors in it would go unmentioned. */
function columnsOnlyTwinGetsWrong({ aims }: EvaluationFigures): string[] {
  return AI_NAMES.flatMap((name) => aims[name].columns)
    .filter(({ twin, baseline }) => baseline === 0 && twin! > 0)
    .map(({ name }) => name);
}

function columnReasons(figures: EvaluationFigures): string[] {
  const { aims, axes } = figures;
  const shares = AI_NAMES.flatMap((name) => {
    const { ratio: estimate, evidence } = aims[name];
    return estimate && evidence.isEnough ? `${formatRatio(estimate.value)} for ${name.toUpperCase()}` : [];
  });
  const subject = axes.length > 0 ? 'In the other columns, its' : 'Its';
  const wrongColumns = columnsOnlyTwinGetsWrong(figures);
  return [
    ...(shares.length > 0 ? [`${subject} error as a share of the baseline's is ${listed(shares)}.`] : []),
    ...(wrongColumns.length > 0
      ? [`It errs in ${listed(wrongColumns)}, where the baseline never does.`]
      : []),
  ];
}

function columnFindings(figures: EvaluationFigures): Finding[] {
  const findings = AI_NAMES.map((name) => figures.aims[name]).flatMap(({ ratio: estimate, evidence }) =>
    estimate ? findingOf(estimate, evidence) : [],
  );
  return columnsOnlyTwinGetsWrong(figures).length > 0 ? [...findings, 'worse'] : findings;
}

function tooLittlePlay({ bootstrap: { unit } }: EvaluationFigures, sizes: SampleSize[]): string[] {
  const [largest] = sizes.toSorted((a, b) => b.moments - a.moments);
  const { units = 0, seconds = 0, moments = 0 } = largest ?? {};
  const needed = `${counted(MIN_SAMPLE_SIZE.units, unit)}, ${MIN_SAMPLE_SIZE.seconds} seconds and ${MIN_SAMPLE_SIZE.moments} moments`;
  const given =
    seconds >= MIN_SAMPLE_SIZE.seconds && moments >= MIN_SAMPLE_SIZE.moments
      ? `enough from only ${counted(units, unit)}`
      : `${counted(moments, 'moment')} in ${Math.floor(seconds * 10) / 10} s`;
  return [
    `A verdict needs ${needed} of play in which something changes, and this has ${given}.`,
    'Record more, or give shorter gaps with --ahead. "aif recording info" shows whether a position is empty.',
  ];
}

/** The position errors decide the outcome. The other columns decide it only in a game that has no position. */
export function conclude(figures: EvaluationFigures): Conclusion {
  const { gaps, aims, axes, bootstrap, recording, model, trainedOn } = figures;
  const conclusion = (outcome: Conclusion['outcome'], reasons: string[]): Conclusion => ({
    outcome,
    headline: HEADLINES[outcome],
    reasons: [...reasons, ...swapReasons(figures)],
  });
  if (trainedOn && trainedOn.rows > 0 && !trainedOn.leftOut)
    return conclusion('unknown', [
      `The model was trained on ${formatInteger(trainedOn.rows)} of its ${counted(recording.rows, 'row')}, so the figures flatter the twin.`,
      'The play that training held out is among those, since it chose the weights. Evaluate on other play.',
    ]);
  const hasPositions = axes.length > 0;
  const sizes = (hasPositions ? gaps : Object.values(aims)).map(({ evidence }) => evidence);
  if (!sizes.some(({ isEnough }) => isEnough)) return conclusion('unknown', tooLittlePlay(figures, sizes));

  const reasons = [...gapReasons(gaps), ...columnReasons(figures)];
  if (bootstrap.tooFew)
    reasons.push(
      `This rests on only ${counted(bootstrap.units, bootstrap.unit)}, and may not hold for others.`,
    );
  if (!trainedOn && model.version !== null)
    reasons.push(
      'This holds only if the model was not trained on this play. It is too old to tell: train it again.',
    );
  const findings = hasPositions ? gaps.map(({ finding }) => finding) : columnFindings(figures);
  return conclusion(outcomeOf(findings), reasons);
}
