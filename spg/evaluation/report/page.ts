// The HTML page of `aif evaluate --report`.
import { counted, formatAmount } from '../../wording.js';
import { columnClass, headlineSection, htmlDocument, htmlTable } from '../html/document.js';
import { type Markup, markup } from '../html/markup.js';
import type { Evaluation } from '../result.js';
import {
  meanChart,
  pathChart,
  pathLegend,
  radiusChart,
  ratioChart,
  tailChart,
  trafficChart,
} from './charts.js';
import { describeRun, type EvaluationSections, type Section, sectionsOf, type Table } from './sections.js';
import { swapSections } from './swap-sections.js';
import { trafficSection } from './traffic-section.js';
import { formatGapMs, METHOD_NAMES } from './wording.js';

const TRAFFIC_CHART_NOTE = "The chart shows the table's thresholds, and one more beyond each end.";

/** Sets the part of a number's cell that is in brackets, such as its interval, in small type. */
function numberCell(cell: string): Markup {
  const [figure = '', aside] = cell.split(/ (?=\()/);
  return aside ? markup`${figure} <small>${aside}</small>` : markup`${figure}`;
}

function renderTable({ headings, rows }: Table): Markup {
  if (rows.length === 0) return markup``;
  const renderCell = (cell: string, at: number): Markup => {
    const cssClass = columnClass(headings[at]!);
    return markup`<td class="${cssClass}">${cssClass === 'number' ? numberCell(cell) : cell}</td>`;
  };
  const body = rows.map((row) => markup`<tr>${row.map(renderCell)}</tr>\n`);
  return htmlTable(headings, body);
}

function renderSection({ title, caption }: Omit<Section, 'table'>, body: Markup): Markup {
  return markup`<section><h2>${title}</h2><p>${caption}</p>\n${body}</section>\n`;
}

function withChart(section: Section, chart: Markup, chartNote = ''): Markup {
  const caption = `${section.caption} ${chartNote}`.trim();
  return renderSection(
    { ...section, caption },
    markup`<div class="beside">${chart}${renderTable(section.table)}</div>`,
  );
}

function positionSections(evaluation: Evaluation, { position }: EvaluationSections): Markup[] {
  if (!position) return [];
  const bands = evaluation.bootstrap.units > 1 ? 'Bands are 95% confidence intervals. ' : '';
  const clipping = evaluation.gaps.length > 1 ? 'A method that is far worse leaves the chart.' : '';
  return [
    withChart(position.mean, meanChart(evaluation), bands + clipping),
    withChart(position.ratio, ratioChart(evaluation)),
    withChart(position.tail, tailChart(evaluation)),
    withChart(position.radius, radiusChart(evaluation)),
  ];
}

function pathsSection({ examples, recording }: Evaluation): Markup | string {
  if (!examples) return '';
  const { ahead, bestClassic, candidates, gaps } = examples;
  const caption =
    `Gaps of ${counted(ahead, 'tick')} (${formatGapMs(ahead, recording.tickRate)}), picked by rule: ` +
    `those at fixed percentiles of the twin's error among ${counted(candidates, 'gap')} of moving players, ` +
    'from an even sample of rows. A gap starts at the hollow dot, and each chart has its own scale.';
  const figures = gaps.map(
    (gap) =>
      markup`<figure><figcaption><b>Percentile ${gap.percentile}: twin ${formatAmount(gap.twinError)}, ${METHOD_NAMES[bestClassic]} ${formatAmount(gap.classicError)}</b>Player <bdi>${gap.player}</bdi>, match <bdi>${gap.match}</bdi>, tick ${gap.tick}</figcaption>${pathChart(gap, examples)}</figure>\n`,
  );
  return renderSection(
    { title: 'True and predicted paths', caption },
    markup`${pathLegend(bestClassic)}<div class="paths">${figures}</div>`,
  );
}

function aimSections({ aimOverview, aims }: EvaluationSections): Markup {
  const parts = aims.map(
    ({ title, caption, table }) =>
      markup`<div><h3>${title}</h3><p>${caption}</p>${renderTable(table)}</div>\n`,
  );
  return renderSection(
    aimOverview,
    markup`<div class="aims">${renderTable(aimOverview.table)}${parts}</div>`,
  );
}

export function renderEvaluationPage(evaluation: Evaluation): string {
  const { recording, verdict, notes } = evaluation;
  const sections = sectionsOf(evaluation);
  const traffic = trafficSection(evaluation);
  const body = [
    headlineSection(verdict.outcome, verdict.headline, verdict.reasons, notes),
    swapSections(evaluation).map((section) => renderSection(section, renderTable(section.table))),
    positionSections(evaluation, sections),
    pathsSection(evaluation),
    traffic ? withChart(traffic, trafficChart(evaluation.traffic!), TRAFFIC_CHART_NOTE) : '',
    aimSections(sections),
    renderSection(sections.cost, markup`<div class="narrow">${renderTable(sections.cost.table)}</div>`),
  ];
  return htmlDocument(
    `The twin on ${recording.game ?? recording.path}`,
    describeRun(evaluation),
    markup`${body}`,
  );
}
