import { formatTable, printable } from '../../../aif/sdk/tools.js';
import { AI_NAMES } from '../../game/columns.js';
import type { Evaluation } from '../result.js';
import {
  aimSection,
  aimsSection,
  costSection,
  describeRun,
  meanSection,
  radiusSection,
  ratioSection,
  type Section,
  type Table,
  tailSection,
} from './sections.js';
import { swapSections } from './swap-sections.js';

const LINE = /\S.{0,99}(?=\s|$)|\S+/g;

function wrapped(text: string): string[] {
  return printable(text).match(LINE) ?? [];
}

function tableLines({ headings, rows }: Table): string[] {
  return rows.length === 0
    ? []
    : formatTable(headings, rows)
        .split('\n')
        .slice(0, -1)
        .map((line) => `  ${line}`);
}

function sectionLines({ title, caption, table }: Section): string[] {
  return [title, ...wrapped(caption), ...tableLines(table)];
}

/** What `aif evaluate` prints. It ends with the verdict. */
export function renderEvaluationText(evaluation: Evaluation): string {
  const { gaps, notes, verdict } = evaluation;
  const byGap = gaps.length > 0 ? [meanSection, ratioSection, tailSection, radiusSection] : [];
  const sections = [
    ...[...byGap, aimsSection].map((section) => section(evaluation)),
    ...AI_NAMES.map((name) => aimSection(evaluation, name)),
    costSection(evaluation),
    ...swapSections(evaluation),
  ];
  return [
    wrapped(describeRun(evaluation)),
    ...sections.map(sectionLines),
    notes.flatMap((note) => wrapped(`Note: ${note}`)),
    [verdict.headline, ...verdict.reasons].flatMap(wrapped),
  ]
    .filter((lines) => lines.length > 0)
    .map((lines) => `${lines.join('\n')}\n`)
    .join('\n');
}
