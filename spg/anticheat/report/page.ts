// The HTML page of `aif audit --report`.
import { headlineSection, htmlDocument, htmlTable } from '../../evaluation/html/document.js';
import { type Markup, markup } from '../../evaluation/html/markup.js';
import { counted, formatInteger } from '../../wording.js';
import { countFlagged } from '../audit/flag-counts.js';
import { type Audit, HIGH_SCORE, type PlayerAudit } from '../audit/result.js';
import type { Layer } from '../monitor/player-evidence.js';
import { playerSection } from './player-section.js';
import { firstFlagTime, formatReasons, formatScore, headline, remarks } from './wording.js';

const MAX_RANKED = 1000;
/** Flagged players and high scores get charts, up to `most`. The first few of the others always do. */
const CHARTED = { most: 100, others: 3 };
const LAYER_HEADINGS: Record<Layer, string> = { rules: 'Rules', twin: 'Twin', labels: 'Classifier' };

const STYLE = `
a { color: var(--twin); }
.bar { display: inline-block; width: 80px; height: 8px; margin-right: 8px; background: var(--rule); }
.bar > i { display: block; height: 100%; background: var(--hold); }
.flagged .bar > i { background: var(--linear); }
.flagged .score { font-weight: 700; }
td.reasons { min-width: 260px; white-space: normal; }
.player { border-left: 6px solid var(--hold); }
.player.flagged { border-left-color: var(--linear); }
.flags { margin: 4px 0 12px; padding: 0; list-style: none; }
.flags ul { padding-left: 20px; list-style: disc; }
.evidence { margin-top: 16px; padding-top: 12px; border-top: 1px solid var(--rule); }
.figures { display: grid; gap: 16px 28px; margin-top: 8px; grid-template-columns: repeat(auto-fill, minmax(min(100%, 400px), 1fr)); }
@media (min-width: 960px) { .figures figcaption { min-height: 4.5em; } }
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

/** The CSS class that colours the headline. The style sheet names these after an evaluation's outcomes. */
function headlineClass({ players, judged, stale }: Audit): string {
  if (stale.length > 0) return 'unknown';
  if (countFlagged(players) > 0) return 'worse';
  return judged < players.length ? 'unknown' : 'helps';
}

export function renderAuditPage(audit: Audit): string {
  const { players, tickRate, model } = audit;
  const explained = players.filter(({ score }) => score >= HIGH_SCORE).length;
  const chartedCount = Math.min(CHARTED.most, Math.max(explained, countFlagged(players) + CHARTED.others));
  const notes = [...remarks(audit), CAUTION];
  if (explained > CHARTED.most) notes.push(`The first ${counted(CHARTED.most, 'player')} have charts.`);
  const sections = [
    headlineSection(headlineClass(audit), headline(audit), notes),
    rankingSection(audit, chartedCount),
    players
      .slice(0, chartedCount)
      .map((player, at) => playerSection(player, at + 1, anchorOf(at + 1), tickRate)),
  ];
  const subtitle = `${audit.source}, with version ${model.version} of the model ${model.path}.`;
  return htmlDocument(`Audit of ${audit.game ?? audit.source}`, subtitle, markup`${sections}`, STYLE);
}
