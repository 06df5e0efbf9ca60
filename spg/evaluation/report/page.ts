import { AI_NAMES } from '../../game/columns.js';
import { counted, formatAmount } from '../../wording.js';
import { htmlDocument } from '../html/document.js';
import { type Markup, markup } from '../html/markup.js';
import type { Evaluation } from '../result.js';
import { meanChart, pathChart, pathLegend, radiusChart, ratioChart, tailChart } from './charts.js';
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
import { formatGapMs, METHOD_NAMES } from './wording.js';

/** What a figure has in brackets is set small. */
function figureOf(cell: string): Markup {
  const [figure = '', aside] = cell.split(/ (?=\()/);
  return aside ? markup`${figure} <small>${aside}</small>` : markup`${figure}`;
}

function tableOf({ headings, rows }: Table): Markup | string {
  if (rows.length === 0) return '';
  const align = (at: number): string => (headings[at]!.startsWith('>') ? 'number' : 'text');
  const head = headings.map(
    (heading, at) => markup`<th scope="col" class="${align(at)}">${heading.replace(/^>/, '')}</th>`,
  );
  const body = rows.map(
    (row) =>
      markup`<tr>${row.map((cell, at) => markup`<td class="${align(at)}">${align(at) === 'number' ? figureOf(cell) : cell}</td>`)}</tr>\n`,
  );
  return markup`<div class="scrolls" tabindex="0"><table><thead><tr>${head}</tr></thead><tbody>\n${body}</tbody></table></div>`;
}

function sectionOf({ title, caption }: Omit<Section, 'table'>, body: Markup): Markup {
  return markup`<section><h2>${title}</h2><p>${caption}</p>\n${body}</section>\n`;
}

function charted(section: Section, chart: Markup, more = ''): Markup {
  const caption = `${section.caption} ${more}`.trim();
  return sectionOf(
    { ...section, caption },
    markup`<div class="beside">${chart}${tableOf(section.table)}</div>`,
  );
}

function verdictSection({ verdict, notes }: Evaluation): Markup {
  const reasons = verdict.reasons.map((reason) => markup`<li>${reason}</li>`);
  const cautions = notes.map((note) => markup`<li class="note">${note}</li>`);
  return markup`<section class="verdict ${verdict.outcome}"><h2>${verdict.headline}</h2><ul>${reasons}${cautions}</ul></section>\n`;
}

function gapSections(evaluation: Evaluation): Markup[] {
  if (evaluation.gaps.length === 0) return [];
  const bands = evaluation.bootstrap.units > 1 ? 'Bands are 95% confidence intervals. ' : '';
  const clipping = evaluation.gaps.length > 1 ? 'A method that is far worse leaves the chart.' : '';
  return [
    charted(meanSection(evaluation), meanChart(evaluation), bands + clipping),
    charted(ratioSection(evaluation), ratioChart(evaluation)),
    charted(tailSection(evaluation), tailChart(evaluation)),
    charted(radiusSection(evaluation), radiusChart(evaluation)),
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
  return sectionOf(
    { title: 'True and predicted paths', caption },
    markup`${pathLegend(bestClassic)}<div class="paths">${figures}</div>`,
  );
}

function aimSections(evaluation: Evaluation): Markup {
  const overall = aimsSection(evaluation);
  const each = AI_NAMES.map((name) => {
    const { title, caption, table } = aimSection(evaluation, name);
    return markup`<div><h3>${title}</h3><p>${caption}</p>${tableOf(table)}</div>\n`;
  });
  return sectionOf(overall, markup`<div class="aims">${tableOf(overall.table)}${each}</div>`);
}

export function renderEvaluationPage(evaluation: Evaluation): string {
  const title = `The twin on ${evaluation.recording.game ?? evaluation.recording.path}`;
  const cost = costSection(evaluation);
  const sections = [
    verdictSection(evaluation),
    swapSections(evaluation).map((section) => sectionOf(section, markup`${tableOf(section.table)}`)),
    gapSections(evaluation),
    pathsSection(evaluation),
    aimSections(evaluation),
    sectionOf(cost, markup`<div class="narrow">${tableOf(cost.table)}</div>`),
  ];
  return htmlDocument(title, describeRun(evaluation), markup`${sections}`);
}
