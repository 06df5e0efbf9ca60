// What the text and the page say about a twin with swapped AI AIMs, as given by `--swap`.
import { AI_NAMES } from '../../game/columns.js';
import { sum } from '../../statistics.js';
import { classicMethods } from '../../twin/classic/dead-reckoning.js';
import { formatAmount, formatInteger, formatPercent, formatRatio, listed } from '../../wording.js';
import {
  type Estimate,
  type Evaluation,
  type SampleSize,
  type SwapFigures,
  type SwapGap,
} from '../result.js';
import { significantSign } from '../statistics/significance.js';
import type { EvaluationFigures } from './conclusion.js';
import type { Section } from './sections.js';
import { formatEstimate, GAP_HEADINGS, gapCells, listTicks, methodHeading } from './wording.js';

/** Makes a format that writes a plus or a minus before every value but 0. */
function withSign(format: (value: number) => string): (value: number) => string {
  return (value) => {
    const size = format(Math.abs(value));
    if (value < 0) return `-${size}`;
    return value > 0 ? `+${size}` : size;
  };
}

function listReplacements({ implementations }: SwapFigures): string {
  return listed(
    Object.entries(implementations).map(([aim, implementation]) => `${implementation} as ${aim}`),
  );
}

function swappedPositionSection({ recording, sampledRows, tuning }: Evaluation, swap: SwapFigures): Section {
  const classics = classicMethods(tuning);
  const methods = ['swapped', 'twin', ...classics] as const;
  return {
    title: "The swapped twin beside the model's own",
    caption:
      `Mean position error with ${listReplacements(swap)}, at the same moments for every method, from ${formatInteger(sampledRows)} rows. ` +
      'A difference below 0 is in favour of the swapped twin. In brackets is its 95% confidence interval. ' +
      `"By classic" is the share of the swapped twin's positions that the classic method answered in place of PE-AI.`,
    table: {
      headings: [
        ...GAP_HEADINGS,
        '>Swapped',
        '>Own',
        ...classics.map(methodHeading),
        '>Difference',
        '>In its radius',
        '>By classic',
      ],
      rows: swap.gaps.map(({ ahead, errors, difference, coverage, classicShare }) => [
        ...gapCells(ahead, recording.tickRate),
        ...methods.map((method) => formatAmount(errors[method] ?? null)),
        formatEstimate(difference, withSign(formatAmount)),
        formatPercent(coverage),
        formatPercent(classicShare),
      ]),
    },
  };
}

function swappedColumnSection({ aims }: SwapFigures): Section {
  return {
    title: 'The swapped twin in the other columns',
    caption: "Each AI AIM's error as a share of its baseline's, over all gap lengths.",
    table: {
      headings: ['AIM', '>Swapped', '>Own', '>Difference'],
      rows: AI_NAMES.filter((name) => aims[name].twin).map((name) => {
        const { swapped, twin, difference } = aims[name];
        return [
          name.toUpperCase(),
          formatRatio(swapped?.value ?? null),
          formatRatio(twin!.value),
          formatEstimate(difference, withSign(formatRatio)),
        ];
      }),
    },
  };
}

export function swapSections(evaluation: Evaluation): Section[] {
  const { swap } = evaluation;
  if (!swap) return [];
  const sections = [swappedPositionSection(evaluation, swap), swappedColumnSection(swap)];
  return sections.filter(({ table }) => table.rows.length > 0);
}

/** Says how many positions a swapped PE-AI left to the classic method, whose error would otherwise pass for its own. */
function fallbackReasons({ implementations, gaps }: SwapFigures): string[] {
  const [, implementation] = Object.entries(implementations).find(([aim]) => /pe-ai$/i.test(aim)) ?? [];
  const classic = Math.round(sum(gaps.map(({ classicShare, moments }) => classicShare! * moments)));
  if (implementation === undefined || classic === 0) return [];
  const all = sum(gaps.map(({ moments }) => moments));
  if (classic === all)
    return [
      `${implementation} gave no position, or only NaN. The classic method answered 100% of the positions, so the swapped position error is that method's alone.`,
    ];
  return [
    `${implementation} gave no position, or NaN, in ${formatInteger(classic)} of ${formatInteger(all)} gaps (${formatPercent(classic / all)}). The classic method answered those, and they count in the swapped position error.`,
  ];
}

/** The sentences on the swap for the conclusion, if there was one. A difference counts if its interval excludes 0. */
export function swapReasons({ swap, gaps, aims }: EvaluationFigures): string[] {
  if (!swap) return [];
  if (swap.failure !== null) return [`With ${listReplacements(swap)} there are no figures: ${swap.failure}`];
  const fallback = fallbackReasons(swap);
  // A PE-AI is neither credited nor blamed for a gap length at which it gave no position.
  const isCompared = ({ classicShare }: SwapGap): boolean => fallback.length === 0 || classicShare !== 1;
  const whereSignIs = (sign: number): string => {
    const hasSign = (difference: Estimate | null, size: SampleSize): boolean =>
      difference !== null && significantSign(difference, 0, size) === sign;
    const aheads = swap.gaps
      .filter(isCompared)
      .filter(({ ahead, difference }) =>
        hasSign(difference, gaps.find((gap) => gap.ahead === ahead)!.evidence),
      )
      .map(({ ahead }) => ahead);
    const names = AI_NAMES.filter((name) => hasSign(swap.aims[name].difference, aims[name].evidence));
    const places = [
      ...(aheads.length > 0 ? [`in position at ${listTicks(aheads)}`] : []),
      ...names.map((name) => `in the other columns of ${name.toUpperCase()}`),
    ];
    return places.join(', and ');
  };
  const lower = whereSignIs(-1);
  const higher = whereSignIs(1);
  const clauses = [lower && `lower ${lower}`, higher && `higher ${higher}`].filter(Boolean);
  if (clauses.length === 0 && fallback.length > 0 && !swap.gaps.some(isCompared)) return fallback;
  const comparison = clauses.length > 0 ? clauses.join(', but ') : 'not clearly different';
  return [
    `With ${listReplacements(swap)} in place of the model's own, the error is ${comparison}.`,
    ...fallback,
  ];
}
