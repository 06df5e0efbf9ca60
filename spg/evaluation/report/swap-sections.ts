// What the text and the page say of a twin with other people's AI AIMs.
import { AI_NAMES } from '../../game/columns.js';
import { classicMethods } from '../../twin/classic/dead-reckoning.js';
import { formatAmount, formatInteger, formatPercent, formatRatio, listed } from '../../wording.js';
import { type Estimate, type Evaluation, type SampleSize, type SwapFigures } from '../result.js';
import { significantSign } from '../statistics/significance.js';
import type { Section } from './sections.js';
import { formatEstimate, formatGapMs, listTicks, methodHeading } from './wording.js';

const signed =
  (format: (value: number) => string) =>
  (value: number): string =>
    `${value < 0 ? '-' : value > 0 ? '+' : ''}${format(Math.abs(value))}`;

function newcomers({ implementations }: SwapFigures): string {
  return listed(
    Object.entries(implementations).map(([aim, implementation]) => `${implementation} as ${aim}`),
  );
}

export function swapSections({ swap, recording, sampledRows, tuning }: Evaluation): Section[] {
  if (!swap) return [];
  const classics = classicMethods(tuning);
  const measured = AI_NAMES.filter((name) => swap.aims[name].twin);
  const sections = [
    {
      title: "The swapped twin beside the model's own",
      caption:
        `Mean position error with ${newcomers(swap)}, at the same moments for every method, from ${formatInteger(sampledRows)} rows. ` +
        'A difference below 0 is in favour of the swapped twin. In brackets is its 95% confidence interval.',
      table: {
        headings: [
          '>Ticks',
          '>Gap',
          '>Swapped',
          '>Own',
          ...classics.map(methodHeading),
          '>Difference',
          '>In its radius',
        ],
        rows: swap.gaps.map(({ ahead, errors, difference, coverage }) => [
          String(ahead),
          formatGapMs(ahead, recording.tickRate),
          ...(['swapped', 'twin', ...classics] as const).map((method) =>
            formatAmount(errors[method] ?? null),
          ),
          formatEstimate(difference, signed(formatAmount)),
          formatPercent(coverage),
        ]),
      },
    },
    {
      title: 'The swapped twin in the other columns',
      caption: "Each AI AIM's error as a share of its baseline's, over all gap lengths.",
      table: {
        headings: ['AIM', '>Swapped', '>Own', '>Difference'],
        rows: measured.map((name) => {
          const { swapped, twin, difference } = swap.aims[name];
          return [
            name.toUpperCase(),
            formatRatio(swapped?.value ?? null),
            formatRatio(twin!.value),
            formatEstimate(difference, signed(formatRatio)),
          ];
        }),
      },
    },
  ];
  return sections.filter(({ table }) => table.rows.length > 0);
}

/** One or two sentences for the verdict. A difference counts if its interval leaves 0 out. */
export function swapReasons({ swap, gaps, aims }: Pick<Evaluation, 'swap' | 'gaps' | 'aims'>): string[] {
  if (!swap) return [];
  if (swap.failure !== null) return [`With ${newcomers(swap)} there are no figures: ${swap.failure}`];
  const signOf = (difference: Estimate | null, evidence: SampleSize): number =>
    difference ? significantSign(difference, 0, evidence) : 0;
  const findings = (
    [
      [-1, 'lower'],
      [1, 'higher'],
    ] as const
  ).flatMap(([sign, word]) => {
    const aheads = swap.gaps
      .filter(
        ({ ahead, difference }) =>
          signOf(difference, gaps.find((gap) => gap.ahead === ahead)!.evidence) === sign,
      )
      .map(({ ahead }) => ahead);
    const names = AI_NAMES.filter((name) => signOf(swap.aims[name].difference, aims[name].evidence) === sign);
    const where = [
      ...(aheads.length > 0 ? [`in position at ${listTicks(aheads)}`] : []),
      ...names.map((name) => `in the other columns of ${name.toUpperCase()}`),
    ];
    return where.length > 0 ? `${word} ${where.join(', and ')}` : [];
  });
  const how = findings.length > 0 ? findings.join(', but ') : 'not clearly different';
  return [`With ${newcomers(swap)} in place of the model's own, the error is ${how}.`];
}
