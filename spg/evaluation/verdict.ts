import { AI_NAMES } from '../twin/columns.js';
import type { Estimate, Evaluation, Finding, GapFigures, Verdict } from './evaluation.js';
import { swapReasons } from './swap-sections.js';
import { counted, listed, ratio, ticksListed } from './wording.js';

/** A smaller difference is no reason to run a network, however sure it is. */
const LEAST_DIFFERENCE = 0.02;

const HEADLINES: Record<Verdict['outcome'], string> = {
  helps: 'The twin helps.',
  mixed: 'The twin helps in some cases, and is worse in others.',
  'no-gain': 'The twin shows no clear gain over the classic methods.',
  worse: 'The twin does not help: a classic method is better.',
  unknown: 'This recording cannot show whether the twin helps.',
};

/** From the ratio of the twin's error to a baseline's. A difference counts if its interval leaves 1 out. */
export function findingOf({ value, interval }: Estimate): Finding {
  const [low, high] = interval ?? [value, value];
  if (value <= 1 - LEAST_DIFFERENCE && high < 1) return 'better';
  return value >= 1 + LEAST_DIFFERENCE && low > 1 ? 'worse' : 'level';
}

function outcomeOf(findings: Finding[]): Verdict['outcome'] {
  if (findings.length === 0) return 'unknown';
  if (findings.includes('better')) return findings.includes('worse') ? 'mixed' : 'helps';
  return findings.includes('worse') ? 'worse' : 'no-gain';
}

/** As in "12% to 40% ", or nothing if no ratio could be taken. */
function differences(gaps: GapFigures[]): string {
  const shares = gaps.flatMap(({ ratioToBestClassic: to }) =>
    to ? Math.round(Math.abs(1 - to.value) * 100) : [],
  );
  if (shares.length < gaps.length) return '';
  return `${[...new Set([Math.min(...shares), Math.max(...shares)])].join('% to ')}% `;
}

function gapReasons(gaps: GapFigures[]): string[] {
  return (['better', 'worse', 'level'] as const).flatMap((finding) => {
    const own = gaps.filter((gap) => gap.finding === finding);
    if (own.length === 0) return [];
    const where =
      own.length === gaps.length && own.length > 2
        ? 'every gap length'
        : ticksListed(own.map(({ ahead }) => ahead));
    const side = finding === 'better' ? 'below' : 'above';
    const how = finding === 'level' ? 'not clearly different from' : `${differences(own)}${side}`;
    return `At ${where}, its mean position error is ${how} that of the best classic method.`;
  });
}

/** Positions decide it. The other columns do only in a game that has none. */
export function verdictOf({
  gaps,
  aims,
  axes,
  bootstrap,
  swap,
}: Pick<Evaluation, 'gaps' | 'aims' | 'axes' | 'bootstrap' | 'swap'>): Verdict {
  const others = AI_NAMES.flatMap((name) => {
    const estimate = aims[name].ratio;
    return estimate ? { estimate, text: `${ratio(estimate.value)} for ${name.toUpperCase()}` } : [];
  });
  const outcome = outcomeOf(
    axes.length > 0 ? gaps.map(({ finding }) => finding) : others.map(({ estimate }) => findingOf(estimate)),
  );
  const reasons = gapReasons(gaps);
  if (others.length > 0) {
    const subject = axes.length > 0 ? 'In the other columns, its' : 'Its';
    reasons.push(
      `${subject} error as a share of the baseline's is ${listed(others.map(({ text }) => text))}.`,
    );
  }
  if (outcome === 'unknown')
    reasons.push(
      'Record longer play in which something changes, or give shorter gaps with --ahead. "aif recording info" shows whether a position is empty.',
    );
  else if (bootstrap.tooFew)
    reasons.push(
      `This rests on only ${counted(bootstrap.units, bootstrap.unit)}, and may not hold for others.`,
    );
  return { outcome, headline: HEADLINES[outcome], reasons: [...reasons, ...swapReasons(swap)] };
}
