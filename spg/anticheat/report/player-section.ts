// One player's part of the audit's page: what they were flagged for, and the evidence for each reason.
import { type Markup, markup } from '../../evaluation/html/markup.js';
import { legendItem, RADIUS_LEGEND_ITEM } from '../../evaluation/html/series.js';
import { capitalised } from '../../wording.js';
import { PATH_SIGNALS } from '../audit/excerpt.js';
import {
  type SignalEvidence,
  type Excerpt,
  HIGH_SCORE,
  isJudged,
  type PlayerAudit,
} from '../audit/result.js';
import { clarityOf } from '../audit/trace-rows.js';
import { columnsChart, pathChart, timelineChart } from './charts.js';
import {
  describeTrace,
  hasLimit,
  signalLegend,
  signalChart,
  TRACE_LEGEND,
  traceChart,
} from './evidence-charts.js';
import { formatClock, formatScore } from './wording.js';

const PATH_LEGEND = markup`<ul class="key">${[legendItem('truth'), legendItem('twin'), RADIUS_LEGEND_ITEM]}</ul>`;
const SCORE_LEGEND = markup`<ul class="key">${[legendItem('truth', 'This player'), legendItem('linear', 'Limit')]}</ul>`;

function figure(
  title: string,
  caption: string,
  chart: Markup | undefined,
  legend: Markup | string = '',
): Markup | string {
  return chart
    ? markup`<figure><figcaption><b>${title}</b>${caption}</figcaption>${chart}${legend}</figure>`
    : '';
}

/** A path that lies on the twin's shows nothing. One with no predictions beside it may still show a jump. */
function leavesPredictions({ path, predictions }: Excerpt): boolean {
  const isMissed = ({ row, path: predicted, radius }: Excerpt['predictions'][number]): boolean => {
    const truth = path[row + predicted.length - 1];
    return !!truth && Math.hypot(...truth.map((value, axis) => value - predicted.at(-1)![axis]!)) > radius;
  };
  return predictions.length === 0 || predictions.some(isMissed);
}

/** A quantity in the game's own units is the easiest to judge, so it comes first if it leaves the honest range. */
function hasClearTrace({ excerpt }: SignalEvidence): boolean {
  return clarityOf(excerpt?.trace) > 0;
}

/** What passed its limit comes before any hint. */
function byUse(a: SignalEvidence, b: SignalEvidence): number {
  return Number(b.score >= 1) - Number(a.score >= 1) || Number(hasClearTrace(b)) - Number(hasClearTrace(a));
}

/** Draws the excerpt in the one way that explains its signal: the quantity itself, or the path, or the other columns. */
function excerptFigure(signal: string, excerpt: Excerpt, time: string): Markup | string {
  const { ticks, trace } = excerpt;
  const title = `The clearest second: at ${time}, from tick ${ticks[0]}`;
  if (trace) return figure(title, describeTrace(trace), traceChart(ticks, trace), TRACE_LEGEND);
  if (!PATH_SIGNALS.has(signal))
    return figure(title, 'Each column, with its range in that second.', columnsChart(excerpt));
  if (!leavesPredictions(excerpt)) return '';
  const caption =
    'The path, from the hollow dot. Each prediction ends at a dot, and the truth at that tick is a cross.';
  return figure(title, caption, pathChart(excerpt), PATH_LEGEND);
}

function signalFigure(player: PlayerAudit, evidence: SignalEvidence, tickRate: number): Markup | string {
  const dot = evidence.score >= 1 ? 'At the dot it passed the limit.' : 'Its score was highest at the dot.';
  const what =
    evidence.layer === 'labels'
      ? "The classifier's mean vote so far."
      : 'The mean of their last minute or two.';
  return figure(
    'Over the match',
    `${what} ${dot}`,
    signalChart(player, evidence, tickRate),
    signalLegend(evidence),
  );
}

function evidenceBlock(player: PlayerAudit, evidence: SignalEvidence, tickRate: number): Markup {
  const { name, score, excerpt } = evidence;
  const reason = evidence.reason ?? 'likeness to the labelled cheats';
  const heading = score >= 1 ? capitalised(reason) : `Only a hint: ${reason}`;
  const source = evidence.layer === 'labels' ? 'The classifier' : `The signal "${name}"`;
  const scale = hasLimit(evidence)
    ? ', where 1 is its limit'
    : '. It can never raise a flag, because honest equipment can move it as far';
  const overMatch = signalFigure(player, evidence, tickRate);
  const second = excerpt
    ? excerptFigure(name, excerpt, formatClock(player, excerpt.ticks[0]!, tickRate))
    : '';
  const figures = hasClearTrace(evidence) ? [second, overMatch] : [overMatch, second];
  return markup`<div class="evidence"><h3>${heading}</h3><p>${source} reached ${formatScore(score)}${scale}.</p>
<div class="figures">${figures}</div></div>\n`;
}

function summary(player: PlayerAudit, tickRate: number): Markup {
  const { flags, reasons, score } = player;
  const clock = (tick: number): string => formatClock(player, tick, tickRate);
  if (player.flagged) {
    const items = flags.map(
      ({ fromTick, tick, toTick, reasons: flagReasons }) =>
        markup`<li><b>Flagged at ${clock(tick)}</b> (tick ${tick}), on evidence from ${clock(fromTick)}. The flag held until ${clock(toTick)}.<ul>${flagReasons.map((reason) => markup`<li>${capitalised(reason)}.</li>`)}</ul></li>`,
    );
    return markup`<ul class="flags">${items}</ul>`;
  }
  if (!isJudged(player))
    return markup`<p>Too little of their play can be evidence, so they were not judged.</p>`;
  if (score < HIGH_SCORE) return markup`<p>Not flagged, and their score is low.</p>`;
  const unexplained = player.evidence?.length ? [] : reasons.map((reason) => ` ${capitalised(reason)}.`);
  return markup`<p><b>Not flagged.</b> Honest players can score this high, so it is no ground to act on.${unexplained}</p>`;
}

function timelineBlock(player: PlayerAudit, tickRate: number): Markup | string {
  if (!player.timeline) return '';
  const caption = `The strongest evidence at each time, as a share of its limit.${player.flagged ? ' A flag is shaded.' : ''}`;
  return markup`<div class="figures">${figure('The score', caption, timelineChart(player, tickRate), SCORE_LEGEND)}</div>`;
}

export function playerSection(player: PlayerAudit, rank: number, anchor: string, tickRate: number): Markup {
  const { evidence = [], layers, flagged } = player;
  const heading = markup`<h2>${rank}. Player <bdi>${player.player}</bdi>, match <bdi>${player.match}</bdi>: ${formatScore(player.score)}</h2>`;
  // A rule has no honest range to draw, so its evidence is the score, which rises at each offence.
  const needsTimeline = evidence.length === 0 || layers.rules >= HIGH_SCORE;
  const parts = [
    heading,
    summary(player, tickRate),
    needsTimeline ? timelineBlock(player, tickRate) : '',
    evidence.toSorted(byUse).map((each) => evidenceBlock(player, each, tickRate)),
  ];
  return markup`<section class="player${flagged ? ' flagged' : ''}" id="${anchor}">${parts}</section>\n`;
}
