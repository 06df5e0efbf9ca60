// The tables and captions that the evaluation's text and its HTML page share.
import { AI_NAMES, type AiName } from '../../game/columns.js';
import {
  capitalised,
  counted,
  formatAmount,
  formatInteger,
  formatPercent,
  formatRatio,
  listed,
} from '../../wording.js';
import { type AimFigures, type Evaluation, type GapFigures, methodsOf } from '../result.js';
import {
  formatEstimate,
  GAP_HEADINGS,
  gapCells,
  listVelocitySources,
  METHOD_NAMES,
  methodHeading,
} from './wording.js';

/** A heading that starts with ">" marks a column of numbers, which is aligned to the right. */
export interface Table {
  headings: string[];
  rows: string[][];
}

export interface Section {
  title: string;
  caption: string;
  /** The table has no rows if there was nothing to measure. */
  table: Table;
}

export interface EvaluationSections {
  /** Undefined if no position error could be measured. */
  position: Record<'mean' | 'ratio' | 'tail' | 'radius', Section> | undefined;
  aimOverview: Section;
  aims: Section[];
  cost: Section;
}

const SUBJECTS: Record<AiName, string> = {
  'gse-ai': 'inputs',
  'pe-ai': 'physics other than position',
  'be-ai': 'behaviour',
  're-ai': 'rules',
};

function tableByGap(
  { gaps, recording }: Evaluation,
  headings: string[],
  cells: (gap: GapFigures) => string[],
): Table {
  return {
    headings: [...GAP_HEADINGS, ...headings],
    rows: gaps.map((gap) => [...gapCells(gap.ahead, recording.tickRate), ...cells(gap)]),
  };
}

export function describeRun({ recording, model }: Evaluation): string {
  const { path, matches, rows, tickRate } = recording;
  const size = `${counted(matches, 'match', 'matches')}, ${counted(rows, 'row')}, ${tickRate} ticks a second`;
  return `Model ${model.path}${model.version ? ` (version ${model.version})` : ''} on ${path}: ${size}.`;
}

function meanSection(evaluation: Evaluation): Section {
  const { linear, quadratic, damped, velocity } = evaluation.tuning;
  const methods = methodsOf(evaluation.tuning);
  return {
    title: 'Mean position error',
    caption:
      `Distance on ${listed(evaluation.axes)}, at the same moments for every method. ` +
      `Linear takes its velocity over at least ${counted(linear.velocityTicks, 'tick')}, ` +
      `quadratic over ${quadratic.velocityTicks} and damped over ${damped.velocityTicks}.` +
      (velocity ? ` Velocity goes by what the game logs: ${listVelocitySources(velocity.sources)}.` : ''),
    table: tableByGap(evaluation, [...methods.map(methodHeading), '>Moments', 'Twin uses'], (gap) => [
      ...methods.map((method) => formatAmount(gap.errors[method]!.mean)),
      formatInteger(gap.moments),
      METHOD_NAMES[gap.method],
    ]),
  };
}

function describeIntervals({ bootstrap: { unit, units } }: Evaluation): string {
  if (units < 2) return '';
  const meaning =
    unit === 'seat'
      ? 'ids are taken for seat names, so each counts once in each match'
      : 'an id counts once, however many matches it is in';
  return ` In brackets are 95% confidence intervals over ${counted(units, unit)}: ${meaning}.`;
}

function ratioSection(evaluation: Evaluation): Section {
  return {
    title: 'The twin against the classic methods',
    caption: `A ratio below 1 is in the twin's favour.${describeIntervals(evaluation)}`,
    table: tableByGap(evaluation, ['>Ratio to the best', 'The best', ">Twin's error"], (gap) => [
      formatEstimate(gap.ratioToBestClassic, formatRatio),
      METHOD_NAMES[gap.bestClassic],
      formatEstimate({ value: gap.errors.twin.mean, interval: gap.errors.twin.interval }, formatAmount),
    ]),
  };
}

function tailSection(evaluation: Evaluation): Section {
  const methods = methodsOf(evaluation.tuning);
  return {
    title: '95th percentile of the position error',
    caption: 'One error in twenty is larger.',
    table: tableByGap(evaluation, methods.map(methodHeading), ({ errors }) =>
      methods.map((method) => formatAmount(errors[method]!.p95)),
    ),
  };
}

function radiusSection(evaluation: Evaluation): Section {
  return {
    title: 'The 90% radius',
    caption: 'A well calibrated radius holds the truth 87% to 93% of the time. It is measured on all axes.',
    table: tableByGap(evaluation, ['>Held the truth', '>Mean radius', '>Median radius'], ({ radius }) => [
      formatEstimate(radius && radius.coverage, formatPercent),
      formatAmount(radius && radius.mean),
      formatAmount(radius && radius.median),
    ]),
  };
}

function aimOverviewSection({ aims, aheads, recording, sampledRows }: Evaluation): Section {
  const sample =
    sampledRows < recording.rows
      ? `an even sample of ${formatInteger(sampledRows)} rows`
      : `all ${counted(sampledRows, 'row')}`;
  const measured = AI_NAMES.filter((name) => aims[name].ratio);
  const rows = aheads.map((ahead, at) => [
    ...gapCells(ahead, recording.tickRate),
    ...measured.map((name) => formatRatio(aims[name].gaps[at]!.ratio)),
  ]);
  return {
    title: 'The four AI AIMs',
    caption: `Each beside its own baseline, on ${sample}. An AIM's ratio is the mean of its columns' ratios, positions apart.`,
    table: {
      headings: [...GAP_HEADINGS, ...measured.map((name) => `>${name.toUpperCase()}`)],
      rows: measured.length > 0 ? rows : [],
    },
  };
}

function aimCaption({ baseline, columns, ratio, evidence }: AimFigures): string {
  if (columns.length === 0) return 'The game has no such column.';
  if (columns.every(({ moments }) => moments === 0)) return 'No row has a truth to compare with.';
  if (!ratio) return `There is no ratio, since ${baseline} makes no error.`;
  const caution = evidence.isEnough ? '' : ' That rests on too little play to go by.';
  return `${formatEstimate(ratio, formatRatio)} of the error of ${baseline}, over all gap lengths.${caution}`;
}

function aimSection({ aims }: Evaluation, name: AiName): Section {
  const { baseline, columns } = aims[name];
  return {
    title: `${name.toUpperCase()}: ${SUBJECTS[name]}`,
    caption: aimCaption(aims[name]),
    table: {
      headings: ['Column', '>Twin', `>${capitalised(baseline)}`, '>Ratio', 'Measure'],
      rows: columns.map((column) => {
        const format = column.measure === 'share wrong' ? formatPercent : formatAmount;
        return [
          column.name,
          format(column.twin),
          format(column.baseline),
          formatRatio(column.ratio),
          column.measure,
        ];
      }),
    },
  };
}

function costSection({ cost }: Evaluation): Section {
  return {
    title: 'Cost per tick',
    caption: `All four AI AIMs, measured on ${cost.processor}. In brackets is the share of a tick of ${formatAmount(cost.tickMs)} ms.`,
    table: {
      headings: ['>Missing players', '>Median', '>99th percentile'],
      rows: cost.ticks.map((tick) => [
        String(tick.missingPlayers),
        `${formatAmount(tick.medianMs)} ms (${formatPercent(tick.medianShareOfTick)})`,
        `${formatAmount(tick.p99Ms)} ms (${formatPercent(tick.p99ShareOfTick)})`,
      ]),
    },
  };
}

export function sectionsOf(evaluation: Evaluation): EvaluationSections {
  const hasGaps = evaluation.gaps.length > 0;
  return {
    position: hasGaps
      ? {
          mean: meanSection(evaluation),
          ratio: ratioSection(evaluation),
          tail: tailSection(evaluation),
          radius: radiusSection(evaluation),
        }
      : undefined,
    aimOverview: aimOverviewSection(evaluation),
    aims: AI_NAMES.map((name) => aimSection(evaluation, name)),
    cost: costSection(evaluation),
  };
}
