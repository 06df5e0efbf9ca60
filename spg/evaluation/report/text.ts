import { formatTable, printable } from '../../../aif/sdk/tools.js';
import type { Evaluation } from '../result.js';
import { describeRun, type Section, sectionsOf, type Table } from './sections.js';
import { swapSections } from './swap-sections.js';
import { trafficSection } from './traffic-section.js';

/** Matches up to 100 characters that end with a word, or else one longer word. */
const LINE = /\S.{0,99}(?=\s|$)|\S+/g;

function wrap(text: string): string[] {
  return printable(text).match(LINE) ?? [];
}

function tableLines({ headings, rows }: Table): string[] {
  if (rows.length === 0) return [];
  const lines = formatTable(headings, rows).split('\n').slice(0, -1);
  return lines.map((line) => `  ${line}`);
}

function sectionLines({ title, caption, table }: Section): string[] {
  return [title, ...wrap(caption), ...tableLines(table)];
}

/** Renders what `aif evaluate` prints. The conclusion comes last, where a terminal leaves it in view. */
export function renderEvaluationText(evaluation: Evaluation): string {
  const { notes, verdict } = evaluation;
  const { position = {}, aimOverview, aims, cost } = sectionsOf(evaluation);
  const sections = [
    ...Object.values<Section>(position),
    trafficSection(evaluation),
    aimOverview,
    ...aims,
    cost,
    ...swapSections(evaluation),
  ].filter((section) => section !== undefined);
  return [
    wrap(describeRun(evaluation)),
    ...sections.map(sectionLines),
    notes.flatMap((note) => wrap(`Note: ${note}`)),
    [verdict.headline, ...verdict.reasons].flatMap(wrap),
  ]
    .filter((lines) => lines.length > 0)
    .map((lines) => `${lines.join('\n')}\n`)
    .join('\n');
}
