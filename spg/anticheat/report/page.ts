// The HTML page of `aif audit --report`.
import { headlineSection, htmlDocument, htmlTable } from '../../evaluation/html/document.js';
import { type Markup, markup } from '../../evaluation/html/markup.js';
import { legendItem, RADIUS_LEGEND_ITEM } from '../../evaluation/html/series.js';
import { capitalised, counted, formatInteger } from '../../wording.js';
import { countFlagged } from '../audit/flag-counts.js';
import { type Audit, type Excerpt, type Flag, isJudged, type PlayerAudit } from '../audit/result.js';
import type { Layer } from '../monitor/player-evidence.js';
import { columnsChart, pathChart, timelineChart } from './charts.js';
import { firstFlagTime, formatClock, formatReasons, formatScore, headline, remarks } from './wording.js';

const MAX_RANKED = 1000;
/** How many flagged players get charts, and how many of the highest-scoring others. */
const CHARTED = { flagged: 100, others: 3 };
const LAYER_HEADINGS: Record<Layer, string> = { rules: 'Rules', twin: 'Twin', labels: 'Classifier' };

const STYLE = `
a { color: var(--twin); }
.bar { display: inline-block; width: 80px; height: 8px; margin-right: 8px; background: var(--rule); }
.bar > i { display: block; height: 100%; background: var(--hold); }
.flagged .bar > i { background: var(--linear); }
.flagged .score { font-weight: 700; }
td.reasons { min-width: 260px; white-space: normal; }
.player ul.reasons { margin: 4px 0 12px; padding-left: 20px; }
.flag { margin-bottom: 12px; }
.flag .paths { margin-top: 4px; }
.flag p { margin-bottom: 4px; font-size: 0.85rem; }
`;

const CAUTION =
  'A flag says that play is unlike the honest play that the model learned from. It is a case for a person to look at, and no proof.';

/** `anchor` is the id of the player's own section, if they have one. */
function rankingRow(
  { model, labels, tickRate }: Audit,
  player: PlayerAudit,
  anchor: string | undefined,
): Markup {
  const name = markup`<bdi>${player.player}</bdi>`;
  const barPercent = Math.round(100 * Math.min(1, player.score));
  const numbers = [
    ...model.layers.map((layer) => formatScore(player.layers[layer])),
    formatInteger(player.seconds),
    firstFlagTime(player, tickRate) ?? '',
  ];
  const cells = [
    markup`<td>${anchor ? markup`<a href="#${anchor}">${name}</a>` : name}</td>`,
    markup`<td><bdi>${player.match}</bdi></td>`,
    markup`<td class="score"><span class="bar"><i style="width: ${barPercent}%"></i></span>${formatScore(player.score)}</td>`,
    numbers.map((number) => markup`<td class="number">${number}</td>`),
    labels ? markup`<td><bdi>${player.label ?? ''}</bdi></td>` : '',
    markup`<td class="reasons">${formatReasons(player, 1)}</td>`,
  ];
  return markup`<tr class="${player.flagged ? 'flagged' : ''}">${cells}</tr>\n`;
}

function anchorOf(rank: number): string {
  return `player-${rank}`;
}

function rankingSection(audit: Audit, chartedCount: number): Markup {
  const { players, model, labels } = audit;
  const headings = [
    'Player',
    'Match',
    'Score',
    ...model.layers.map((layer) => `>${LAYER_HEADINGS[layer]}`),
    '>Seconds judged',
    '>Flagged at',
    ...(labels ? ['Label'] : []),
    'Main reason',
  ];
  const rows = players
    .slice(0, MAX_RANKED)
    .map((player, at) => rankingRow(audit, player, at < chartedCount ? anchorOf(at + 1) : undefined));
  const truncation =
    players.length > MAX_RANKED
      ? ` These are the first ${formatInteger(MAX_RANKED)}, and --json lists all.`
      : '';
  return markup`<section><h2>Ranking</h2><p>The most suspect first. A bar is full at a flag, and each layer's column has its highest score.${truncation}</p>
${htmlTable(headings, rows)}</section>\n`;
}

function excerptFigures(excerpt: Excerpt): (Markup | string)[] {
  const path = pathChart(excerpt);
  const columns = columnsChart(excerpt);
  const legend = markup`<ul class="key">${[legendItem('truth'), legendItem('twin'), RADIUS_LEGEND_ITEM]}</ul>`;
  return [
    path
      ? markup`<figure><figcaption>The path in the play that raised it, from the hollow dot. Each prediction ends at a dot, and the truth at that tick is a cross.</figcaption>${path}${legend}</figure>`
      : '',
    columns
      ? markup`<figure><figcaption>What changed most, from tick ${excerpt.ticks[0]!}.</figcaption>${columns}</figure>`
      : '',
  ];
}

function flagDetails(player: PlayerAudit, flag: Flag, tickRate: number): Markup {
  const { fromTick, tick, toTick, excerpt } = flag;
  const clock = (at: number): string => formatClock(player, at, tickRate);
  // The reasons of a player's only flag already stand above it.
  const reasons = player.flags.length > 1 ? `: ${flag.reasons.join('; ')}` : '';
  const parts = [
    markup`<h3>Flagged at ${clock(tick)}, tick ${tick}</h3>`,
    markup`<p>Evidence from ${clock(fromTick)}, and the flag held until ${clock(toTick)}${reasons}.</p>`,
    markup`<div class="paths">${excerpt ? excerptFigures(excerpt) : ''}</div>`,
  ];
  return markup`<div class="flag">${parts}</div>\n`;
}

function playerSummary(player: PlayerAudit): Markup {
  if (player.flagged)
    return markup`<ul class="reasons">${player.reasons.map((reason) => markup`<li>${capitalised(reason)}.</li>`)}</ul>`;
  if (isJudged(player)) return markup`<p>Not flagged, and among the highest of those.</p>`;
  return markup`<p>Too little of their play can be evidence, so they were not judged.</p>`;
}

function playerSection(player: PlayerAudit, rank: number, tickRate: number): Markup {
  const heading = markup`<h2>${rank}. Player <bdi>${player.player}</bdi>, match <bdi>${player.match}</bdi>: ${formatScore(player.score)}</h2>`;
  const caption = `The dashed line is the limit${player.flagged ? ', and a flag is shaded' : ''}.`;
  const timeline = player.timeline
    ? markup`<figure><figcaption>${caption}</figcaption>${timelineChart(player, tickRate)}</figure>`
    : markup`<div></div>`;
  const flags = player.flags.map((flag) => flagDetails(player, flag, tickRate));
  return markup`<section class="player" id="${anchorOf(rank)}">${heading}${playerSummary(player)}
<div class="beside">${timeline}<div>${flags}</div></div></section>\n`;
}

/** The CSS class that colours the headline. The style sheet names these after an evaluation's outcomes. */
function headlineClass({ players, judged }: Audit): string {
  if (countFlagged(players) > 0) return 'worse';
  return judged < players.length ? 'unknown' : 'helps';
}

export function renderAuditPage(audit: Audit): string {
  const { players, tickRate, model } = audit;
  const flagged = countFlagged(players);
  const hasTooManyFlagged = flagged > CHARTED.flagged;
  const chartedCount = hasTooManyFlagged ? CHARTED.flagged : flagged + CHARTED.others;
  const notes = [...remarks(audit), CAUTION];
  if (hasTooManyFlagged) notes.push(`The first ${counted(CHARTED.flagged, 'flagged player')} have charts.`);
  const sections = [
    headlineSection(headlineClass(audit), headline(audit), notes),
    rankingSection(audit, chartedCount),
    players.slice(0, chartedCount).map((player, at) => playerSection(player, at + 1, tickRate)),
  ];
  const subtitle = `${audit.source}, with version ${model.version} of the model ${model.path}.`;
  return htmlDocument(`Audit of ${audit.game ?? audit.source}`, subtitle, markup`${sections}`, STYLE);
}
