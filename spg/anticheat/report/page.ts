import { htmlDocument } from '../../evaluation/html/document.js';
import { type Markup, markup } from '../../evaluation/html/markup.js';
import { legendItem, RADIUS_LEGEND_ITEM } from '../../evaluation/report/charts.js';
import { counted, formatInteger } from '../../wording.js';
import { type Audit, type Flag, isJudged, type PlayerAudit } from '../audit/result.js';
import type { Layer } from '../monitor/player-evidence.js';
import { columnsChart, pathChart, timelineChart } from './charts.js';
import { formatClock, formatScore, headline, remarks } from './wording.js';

const MAX_RANKED = 1000;
/** How many flagged players get charts, and how many of the highest who are not. */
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

function rankingSection({ players, model, labels, tickRate }: Audit, charted: number): Markup {
  const rows = players.slice(0, MAX_RANKED).map((each, at) => {
    const name = markup`<bdi>${each.player}</bdi>`;
    const first = each.flags[0];
    return markup`<tr class="${each.flagged ? 'flagged' : ''}"><td>${at < charted ? markup`<a href="#player-${at + 1}">${name}</a>` : name}</td><td><bdi>${each.match}</bdi></td><td class="score"><span class="bar"><i style="width: ${Math.round(100 * Math.min(1, each.score))}%"></i></span>${formatScore(each.score)}</td>${model.layers.map((layer) => markup`<td class="number">${formatScore(each.layers[layer])}</td>`)}<td class="number">${formatInteger(each.seconds)}</td><td class="number">${first ? formatClock(each, first.tick, tickRate) : ''}</td>${labels ? markup`<td><bdi>${each.label ?? ''}</bdi></td>` : ''}<td class="reasons">${isJudged(each) ? (each.reasons[0] ?? '') : 'not judged'}</td></tr>\n`;
  });
  const numbers = [...model.layers.map((layer) => LAYER_HEADINGS[layer]), 'Seconds judged', 'Flagged at'];
  const heads = (names: string[], align = 'text'): Markup[] =>
    names.map((name) => markup`<th scope="col" class="${align}">${name}</th>`);
  const cut =
    players.length > MAX_RANKED
      ? ` These are the first ${formatInteger(MAX_RANKED)}, and --json lists all.`
      : '';
  return markup`<section><h2>Ranking</h2><p>The most suspect first. A bar is full at a flag, and each layer's column has its highest score.${cut}</p>
<div class="scrolls" tabindex="0"><table><thead><tr>${heads(['Player', 'Match', 'Score'])}${heads(numbers, 'number')}${heads([...(labels ? ['Label'] : []), 'Main reason'])}</tr></thead><tbody>
${rows}</tbody></table></div></section>\n`;
}

function flagPart(player: PlayerAudit, flag: Flag, tickRate: number): Markup {
  const { fromTick, tick, toTick, excerpt, reasons } = flag;
  const clock = (at: number): string => formatClock(player, at, tickRate);
  const path = excerpt && pathChart(excerpt);
  const columns = excerpt && columnsChart(excerpt);
  const legend = markup`<ul class="key">${[legendItem('truth'), legendItem('twin'), RADIUS_LEGEND_ITEM]}</ul>`;
  const figures = [
    path
      ? markup`<figure><figcaption>The path in the play that raised it, from the hollow dot. Each prediction ends at a dot, and the truth at that tick is a cross.</figcaption>${path}${legend}</figure>`
      : '',
    columns
      ? markup`<figure><figcaption>What changed most, from tick ${excerpt.ticks[0]!}.</figcaption>${columns}</figure>`
      : '',
  ];
  return markup`<div class="flag"><h3>Flagged at ${clock(tick)}, tick ${tick}</h3><p>Evidence from ${clock(fromTick)}, and the flag held until ${clock(toTick)}${player.flags.length > 1 ? `: ${reasons.join('; ')}` : ''}.</p><div class="paths">${figures}</div></div>\n`;
}

function playerSection(player: PlayerAudit, at: number, tickRate: number): Markup {
  const reasons = player.flagged
    ? markup`<ul class="reasons">${player.reasons.map((reason) => markup`<li>${reason[0]!.toUpperCase()}${reason.slice(1)}.</li>`)}</ul>`
    : markup`<p>${isJudged(player) ? 'Not flagged, and among the highest of those.' : 'Too little of their play can be evidence, so they were not judged.'}</p>`;
  const timeline = player.timeline
    ? markup`<figure><figcaption>The dashed line is the limit${player.flagged ? ', and a flag is shaded' : ''}.</figcaption>${timelineChart(player, tickRate)}</figure>`
    : markup`<div></div>`;
  return markup`<section class="player" id="player-${at + 1}"><h2>${at + 1}. Player <bdi>${player.player}</bdi>, match <bdi>${player.match}</bdi>: ${formatScore(player.score)}</h2>${reasons}
<div class="beside">${timeline}<div>${player.flags.map((flag) => flagPart(player, flag, tickRate))}</div></div></section>\n`;
}

export function renderAuditPage(audit: Audit): string {
  const { players, tickRate, model } = audit;
  const flagged = players.filter((player) => player.flagged).length;
  const charted = flagged > CHARTED.flagged ? CHARTED.flagged : flagged + CHARTED.others;
  const caution =
    'A flag says that play is unlike the honest play that the model learned from. It is a case for a person to look at, and no proof.';
  const cut =
    flagged > CHARTED.flagged ? [`The first ${counted(CHARTED.flagged, 'flagged player')} have charts.`] : [];
  const notes = [...remarks(audit), caution, ...cut].map((remark) => markup`<li>${remark}</li>`);
  const sections = [
    markup`<section class="verdict ${flagged > 0 ? 'worse' : audit.judged < players.length ? 'unknown' : 'helps'}"><h2>${headline(audit)}</h2><ul>${notes}</ul></section>\n`,
    rankingSection(audit, charted),
    players.slice(0, charted).map((player, at) => playerSection(player, at, tickRate)),
  ];
  const subtitle = `${audit.source}, with version ${model.version} of the model ${model.path}.`;
  return htmlDocument(`Audit of ${audit.game ?? audit.source}`, subtitle, markup`${sections}`, STYLE);
}
