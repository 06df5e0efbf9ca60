// Reads the words of a moderator's verdict. A wrong label teaches a wrong model, so nothing is guessed.
import { MEANS_HONEST } from '../recordings/rows/cell-readers.js';

export type VerdictMeaning = 'cheat' | 'honest' | 'undecided';

/** One word for each meaning, and the others that a misspelling is most often of. */
export const USUAL_VERDICTS = [
  'cheat',
  'honest',
  'unsure',
  'cheater',
  'cheating',
  'guilty',
  'banned',
  'aimbot',
  'cleared',
  'clean',
  'innocent',
  'legit',
  'pending',
];

function anyOf(phrases: string): string {
  return `(${phrases
    .trim()
    .split(/\s*,\s*/)
    .join('|')})`;
}

const CHEATING = '(cheat|hack)(s|er|ed|ing)?';
const CHEAT_WORD = anyOf(`
  (speed|wall|aim|fly|teleport|god)?${CHEATING}, (aim|trigger|spin)?bot(s|ter|ting)?, exploit(s|er|ed|ing)?,
  guilty, convicted, confirmed, ban(ned)?, script(s|er|ing)?, macros?, turbo, autoclick(er)?, timewarp, noclip, esp,
  teleport(s|ing)?, speed, aim, wall, fly, trigger, god ?mode, lag ?switch`);
const FILLER = anyOf('a, an, and, for, of, is, was, uses, used, using, known, vac, permanent(ly)?');

const PATTERNS: [VerdictMeaning, RegExp][] = [
  ['honest', MEANS_HONEST],
  [
    'honest',
    new RegExp(
      `^${anyOf(`
        clear(ed)?, acquitted, exonerated, overturned, unban(ned)?, ok(ay)?, false (positive|alarm|flag), fair play,
        (is |was |did )?(no|non|not) (a )?(${CHEATING}|guilty)`)}$`,
    ),
  ],
  ['undecided', /^(n a|na|null|nan|open|review|skip(ped)?|todo|tbd|no verdict|not reviewed)?$/],
  // One word of doubt is enough, whatever stands beside it.
  [
    'undecided',
    new RegExp(
      `\\?|\\b${anyOf(`
        unsure, not sure, uncertain, unclear, undecided, unknown, unreviewed, unconfirmed, inconclusive, pending,
        (in|under|needs) review, (insufficient|not enough) evidence, maybe, perhaps, possibl[ey], probabl[ey],
        (un)?likely, suspicious, suspect(ed)?, sus`)}\\b`,
    ),
  ],
  ['cheat', new RegExp(`^(1([.,]0+)?|true|yes|(${FILLER} )*${CHEAT_WORD}( (${CHEAT_WORD}|${FILLER}))*)$`)],
];

/** Returns undefined for words that it does not know, such as a misspelling. */
export function meaningOf(verdict: string): VerdictMeaning | undefined {
  const words = verdict
    .normalize('NFKC')
    .toLowerCase()
    .replace(/([\s_/():;!-]|[.,](?!\d))+/g, ' ')
    .trim();
  // Without its sign, -1 would read as 1.
  if (/^\s*-\d/.test(verdict)) return undefined;
  return PATTERNS.find(([, pattern]) => pattern.test(words))?.[0];
}
