import { AI_NAMES } from '../../game/columns.js';
import { counted, formatInteger, formatRatio, listed } from '../../wording.js';
import type { Conclusion, Evaluation, Finding, GapFigures, SampleSize } from '../result.js';
import { findingOf, MIN_SAMPLE_SIZE } from '../statistics/significance.js';
import { swapReasons } from './swap-sections.js';
import { listTicks, METHOD_NAMES } from './wording.js';

type Figures = Omit<Evaluation, 'notes' | 'verdict'>;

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

/** As in "12% to 40% ", or nothing if no ratio could be taken. An error that remains is never 100% below. */
function differences(gaps: GapFigures[]): string {
  const shares = gaps.flatMap(({ ratioToBestClassic: to }) =>
    to
      ? Math.min(Math.round(Math.abs(1 - to.value) * 100), to.value > 0 && to.value < 1 ? 99 : Infinity)
      : [],
  );
  if (shares.length < gaps.length) return '';
  return `${[...new Set([Math.min(...shares), Math.max(...shares)])].map(formatInteger).join('% to ')}% `;
}

function gapReasons(gaps: GapFigures[]): string[] {
  const where = (some: GapFigures[]): string =>
    some.length === gaps.length && some.length > 2
      ? 'every gap length'
      : listTicks(some.map(({ ahead }) => ahead));
  const reasons = (['better', 'worse', 'level'] as const).flatMap((finding) => {
    const own = gaps.filter((gap) => gap.evidence.isEnough && gap.finding === finding);
    if (own.length === 0) return [];
    const side = finding === 'better' ? 'below' : 'above';
    const how = finding === 'level' ? 'not clearly different from' : `${differences(own)}${side}`;
    const best = [...new Set(own.map(({ bestClassic }) => METHOD_NAMES[bestClassic]))].join(' or ');
    return `At ${where(own)}, its mean position error is ${how} that of the best classic method (${best}).`;
  });
  const unjudged = gaps.filter(({ evidence }) => !evidence.isEnough);
  return [
    ...reasons,
    ...(unjudged.length > 0 ? [`At ${where(unjudged)}, there is too little play to tell.`] : []),
  ];
}

/** A column whose baseline makes no error has no ratio, so the twin's errors in it would go unmentioned. */
function spoiltColumns({ aims }: Figures): string[] {
  return AI_NAMES.flatMap((name) => aims[name].columns)
    .filter(({ twin, baseline }) => baseline === 0 && twin! > 0)
    .map(({ name }) => name);
}

function columnReasons(figures: Figures): string[] {
  const { aims, axes } = figures;
  const shares = AI_NAMES.flatMap((name) => {
    const { ratio: estimate, evidence } = aims[name];
    return estimate && evidence.isEnough ? `${formatRatio(estimate.value)} for ${name.toUpperCase()}` : [];
  });
  const subject = axes.length > 0 ? 'In the other columns, its' : 'Its';
  const spoilt = spoiltColumns(figures);
  return [
    ...(shares.length > 0 ? [`${subject} error as a share of the baseline's is ${listed(shares)}.`] : []),
    ...(spoilt.length > 0 ? [`It errs in ${listed(spoilt)}, where the baseline never does.`] : []),
  ];
}

function columnFindings(figures: Figures): Finding[] {
  const findings = AI_NAMES.map((name) => figures.aims[name]).flatMap(({ ratio: estimate, evidence }) =>
    estimate ? findingOf(estimate, evidence) : [],
  );
  return spoiltColumns(figures).length > 0 ? [...findings, 'worse'] : findings;
}

function tooLittlePlay({ bootstrap: { unit } }: Figures, evidence: SampleSize[]): string[] {
  const { units = 0, seconds = 0, moments = 0 } = evidence.toSorted((a, b) => b.moments - a.moments)[0] ?? {};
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

/** Positions decide it. The other columns do only in a game that has none. */
export function conclude(figures: Figures): Conclusion {
  const { gaps, aims, axes, bootstrap, recording, model, trainedOn } = figures;
  const verdict = (outcome: Conclusion['outcome'], reasons: string[]): Conclusion => ({
    outcome,
    headline: HEADLINES[outcome],
    reasons: [...reasons, ...swapReasons(figures)],
  });
  if (trainedOn && trainedOn.rows > 0 && !trainedOn.leftOut)
    return verdict('unknown', [
      `The model was trained on ${formatInteger(trainedOn.rows)} of its ${counted(recording.rows, 'row')}, so the figures flatter the twin.`,
      'The play that training held out is among those, since it chose the weights. Evaluate on other play.',
    ]);
  const evidence = (axes.length > 0 ? gaps : Object.values(aims)).map((each) => each.evidence);
  if (!evidence.some(({ isEnough }) => isEnough)) return verdict('unknown', tooLittlePlay(figures, evidence));

  const reasons = [...gapReasons(gaps), ...columnReasons(figures)];
  if (bootstrap.tooFew)
    reasons.push(
      `This rests on only ${counted(bootstrap.units, bootstrap.unit)}, and may not hold for others.`,
    );
  if (!trainedOn && model.version !== null)
    reasons.push(
      'This holds only if the model was not trained on this play. It is too old to tell: train it again.',
    );
  return verdict(
    outcomeOf(axes.length > 0 ? gaps.map(({ finding }) => finding) : columnFindings(figures)),
    reasons,
  );
}
