import type { Panel, Statement } from '../../../aif/sdk/dashboard.js';
import { RECENT } from '../../sidecar/score/recent-score.js';
import { GAP_LENGTHS, type GapLength, LONGEST_GAP_MS, NO_MODEL } from '../../sidecar/score/sums.js';
import type { ModelScore, ScoreFigures } from '../../sidecar/wire.generated.js';
import { formatUnseen } from '../../twin/history/unseen.js';
import { counted, formatPercent, listed } from '../../wording.js';

/** With fewer gaps, chance alone would often raise a warning. */
const MIN_GAPS = 100;
/** As in `aif evaluate`, errors that differ by less than 2% are level. */
const MAX_ERROR_RATIO = 0.98;
/** The radius is meant to hold nine in ten, and is too small if it clearly holds fewer than this. */
const MIN_COVERAGE = 0.8;
/** The standard errors on each side of a 95% interval. */
const Z_95 = 1.96;

const GAP_NAMES: Record<GapLength, string> = {
  short: `up to ${LONGEST_GAP_MS.short} ms`,
  medium: `${LONGEST_GAP_MS.short} ms to ${LONGEST_GAP_MS.medium / 1000} s`,
  long: `over ${LONGEST_GAP_MS.medium / 1000} s`,
};

const percentOf = (share: number | null): number | null => (share === null ? null : 100 * share);

function isNoBetter({ gaps, twinError, classicError }: ScoreFigures): boolean {
  return gaps >= MIN_GAPS && twinError! > MAX_ERROR_RATIO * classicError!;
}

/** Whether the coverage's whole 95% Wilson interval lies below `MIN_COVERAGE`, which is what this score test finds. */
function coversTooLittle({ gaps, coverage }: ScoreFigures): boolean {
  if (gaps < MIN_GAPS || coverage === null) return false;
  const standardError = Math.sqrt((MIN_COVERAGE * (1 - MIN_COVERAGE)) / gaps);
  return coverage + Z_95 * standardError < MIN_COVERAGE;
}

function describeErrors(score: ModelScore): Statement {
  const { model, gaps, twinError, classicError } = score;
  if (model === NO_MODEL && twinError === classicError)
    return { text: 'The sidecar has no model, so it answers by dead reckoning.' };
  if (gaps < MIN_GAPS) return { text: `Too few recent gaps to judge: ${gaps} of the ${MIN_GAPS} needed.` };
  if (isNoBetter(score)) {
    const text =
      'The twin does no better than dead reckoning. If the game has changed, train on recent play.';
    return { text, tone: 'bad' };
  }
  if (classicError === 0) return { text: 'Neither the twin nor dead reckoning has made an error.' };
  const gain = `The twin's error is ${formatPercent(1 - twinError! / classicError!)} below dead reckoning's`;
  const level = GAP_LENGTHS.filter((length) => isNoBetter(score.byLength[length]));
  if (level.length === 0) return { text: `${gain}.`, tone: 'good' };
  return {
    text: `${gain}, but it does no better on gaps of ${listed(level.map((length) => GAP_NAMES[length]))}.`,
    tone: 'warn',
  };
}

function describe(score: ModelScore | undefined): Statement[] {
  if (!score) return [{ text: 'No gap has been scored yet.' }];
  const statements = [describeErrors(score)];
  if (coversTooLittle(score)) {
    const text =
      `The radius covers too little: it holds ${formatPercent(score.coverage)} of the true positions, and should hold 90%. ` +
      'The game may have changed since training. Heavy packet loss also lowers coverage, since it leaves holes in the history that training did not have.';
    statements.push({ text, tone: 'bad' });
  }
  if (score.unseen.length > 0)
    statements.push({ text: `The model was not trained on ${formatUnseen(score.unseen)}.`, tone: 'warn' });
  return statements;
}

function noteOf(score: ModelScore | undefined): string {
  const method = `The mean distance from the row that ended a silence, over the last ${counted(RECENT.gaps, 'gap')} within ${RECENT.minutes} minutes.`;
  if (!score) return method;
  const { model, teleports, skipped } = score;
  const name = model === NO_MODEL ? '' : `Model ${model}. `;
  return `${name}${method} Left out in those minutes: ${counted(teleports, 'teleport')}, and ${counted(skipped, 'gap')} by sampling.`;
}

/** Shows how the sidecar's recent predictions compare with dead reckoning. */
export function liveScorePanel(score: ModelScore | undefined): Panel {
  const { twinError = null, classicError = null, coverage = null, gaps = 0 } = score ?? {};
  const toneOf = (figures: ScoreFigures | undefined, ...tests: (typeof isNoBetter)[]): 'bad' | undefined =>
    figures && score?.model !== NO_MODEL && tests.some((test) => test(figures)) ? 'bad' : undefined;
  const rows = GAP_LENGTHS.flatMap((length) => {
    const each = score?.byLength[length];
    if (!each?.gaps) return [];
    const cells = [GAP_NAMES[length], each.gaps, each.twinError, each.classicError, percentOf(each.coverage)];
    return { cells, tone: toneOf(each, isNoBetter, coversTooLittle) };
  });
  return {
    title: 'Live score',
    note: noteOf(score),
    statements: describe(score),
    figures: [
      { label: "the twin's error", value: twinError, unit: 'units', tone: toneOf(score, isNoBetter) },
      { label: "dead reckoning's", value: classicError, unit: 'units' },
      {
        label: 'within the radius',
        value: percentOf(coverage),
        unit: '%',
        tone: toneOf(score, coversTooLittle),
      },
      { label: 'gaps scored', value: gaps },
    ],
    chart: {
      unit: 'units',
      values: [
        ['the twin', twinError],
        ['dead reckoning', classicError],
      ],
    },
    table: { headings: ['Gap', '>Gaps', '>Twin', '>Dead reckoning', '>In radius %'], rows },
  };
}
