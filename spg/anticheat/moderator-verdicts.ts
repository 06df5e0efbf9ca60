// Moderators' verdicts come back as labels, from a small table of match, player and verdict.
import { InputError, suggest } from '../../aif/sdk/index.js';
import { printable } from '../../aif/sdk/tools.js';
import { unusedName } from '../game/layout.js';
import type { CsvRow } from '../recordings/csv/csv-row.js';
import { localFile } from '../recordings/files/local-files.js';
import type { MatchEntry, PlayerRows, Recording } from '../recordings/recording.js';
import { BlankLineLimit } from '../recordings/set-aside.js';
import { readTable } from '../recordings/tables/read-table.js';
import { counted } from '../wording.js';
import { meaningOf, USUAL_VERDICTS, type VerdictMeaning } from './verdict-words.js';

const MAX_PROBLEMS_SHOWN = 10;
/** The name of the labels, in a recording that declares no column for them. */
const LABEL_NAME = 'verdict';
const OTHER_NAMES = new Map([
  ['match', /^(game|round|session|match.?(id|name))$/],
  ['player', /^(user|name|account|(player|user).?(id|name))$/],
  ['verdict', /^(label|decision|result|outcome|status|cheat(er)?)$/],
]);

/** A row of the file, as it is written. */
interface VerdictRow {
  /** The file and the line, for a message. */
  place: string;
  line: number;
  match: string;
  player: string;
  verdict: string;
}

interface Verdict extends VerdictRow {
  meaning: VerdictMeaning;
}

/** The decided verdicts of each match, by the player's name as the recording spells it. */
type Verdicts = Map<MatchEntry, Map<string, Verdict>>;

/** As in a recording, names that differ only in letter case or Unicode form are the same. */
function nameKey(name: string): string {
  return name.normalize('NFKC').toLowerCase();
}

function quoted(text: string): string {
  return `"${printable(text.slice(0, 80))}"`;
}

function firstOf(problems: string[]): string {
  const rest = problems.length - MAX_PROBLEMS_SHOWN;
  return [...problems.slice(0, MAX_PROBLEMS_SHOWN), ...(rest > 0 ? [`And ${rest} more.`] : [])].join('\n');
}

/** If the source has only one match, as a trace has, the file need not name it. */
async function readRows(file: string, onlyMatch: string | undefined): Promise<VerdictRow[]> {
  const rows: VerdictRow[] = [];
  const required = [...(onlyMatch === undefined ? ['match'] : []), 'player', 'verdict'];
  const createHandler = (row: CsvRow): (() => void) => {
    const [match, player, verdict] = [row.column('match'), row.column('player'), row.column('verdict')];
    return () =>
      rows.push({
        place: row.locate(),
        line: row.line,
        match: row.cell(match).trim() || (onlyMatch ?? ''),
        player: row.cell(player).trim(),
        // Writers often leave an empty cell off the end of a row.
        verdict: row.cells[verdict.index]?.trim() ?? '',
      });
  };
  const columns = { required, optional: ['match'], otherNames: OTHER_NAMES };
  await readTable(await localFile(file), columns, createHandler, { blankLines: new BlankLineLimit() });
  return rows;
}

/** The labels that the recording itself uses, which are names of cheats whatever their words. */
async function ownLabels({ layout, matches }: Recording): Promise<Set<string>> {
  const labels = new Set<string>();
  for (const entry of layout.label ? matches : [])
    for (const { label } of (await entry.load()).players) if (label) labels.add(nameKey(label));
  return labels;
}

/** Throws if a verdict's words are unknown, since a misspelt "honest" must never become a cheat. */
async function interpret(rows: VerdictRow[], recording: Recording): Promise<Verdict[]> {
  // Reading every match is slow, so it is done only for words that are otherwise unknown.
  const labels = rows.every(({ verdict }) => meaningOf(verdict)) ? undefined : await ownLabels(recording);
  const problems: string[] = [];
  const verdicts = rows.flatMap((row): Verdict[] => {
    const meaning = meaningOf(row.verdict) ?? (labels?.has(nameKey(row.verdict)) ? 'cheat' : undefined);
    if (meaning) return [{ ...row, meaning }];
    const hint = suggest(row.verdict, USUAL_VERDICTS);
    const remedy = hint.startsWith('Did you')
      ? hint
      : 'Write cheat, honest or unsure, and put any remark in another column.';
    problems.push(`${row.place}: the verdict ${quoted(row.verdict)} is not known. ${remedy}`);
    return [];
  });
  if (problems.length > 0) throw new InputError(firstOf(problems));
  return verdicts;
}

/** Adds a verdict to those of its match, or says what is wrong with it. */
function addVerdict(ofMatch: Map<string, Verdict>, entry: MatchEntry, verdict: Verdict): string | undefined {
  const player = entry.players.find((name) => nameKey(name) === nameKey(verdict.player));
  if (player === undefined)
    return `match ${quoted(entry.name)} has no player ${quoted(verdict.player)}. ${suggest(verdict.player, entry.players)}`;
  const earlier = ofMatch.get(player);
  if (earlier && earlier.meaning !== verdict.meaning)
    return `${quoted(verdict.verdict)} contradicts ${quoted(earlier.verdict)} on line ${earlier.line}, for player ${quoted(player)} of match ${quoted(entry.name)}. Remove one of them.`;
  ofMatch.set(player, earlier ?? verdict);
  return undefined;
}

/**
 * Finds each verdict's player. One file may serve several recordings, so a verdict on another match is only a
 * warning, provided that some verdict is on this recording.
 */
function assign(
  verdicts: Verdict[],
  { name, matches }: Recording,
  warn: (message: string) => void,
): Verdicts {
  const entries = new Map(matches.map((entry) => [nameKey(entry.name), entry]));
  const assigned: Verdicts = new Map();
  const problems: string[] = [];
  const elsewhere: string[] = [];
  for (const verdict of verdicts) {
    const { place, match } = verdict;
    const entry = entries.get(nameKey(match));
    if (entry) {
      if (!assigned.has(entry)) assigned.set(entry, new Map());
      const problem = addVerdict(assigned.get(entry)!, entry, verdict);
      if (problem) problems.push(`${place}: ${problem}`);
    } else if (match === '') problems.push(`${place}: the match is empty. Fill it in, or remove the row.`);
    else {
      const hint =
        elsewhere.length < MAX_PROBLEMS_SHOWN
          ? suggest(
              match,
              matches.map((each) => each.name),
            )
          : '';
      elsewhere.push(`${place}: ${name} has no match ${quoted(match)}, so this verdict is not used. ${hint}`);
    }
  }
  if (problems.length > 0) throw new InputError(firstOf(problems));
  if (elsewhere.length > 0 && assigned.size === 0) throw new InputError(firstOf(elsewhere));
  if (elsewhere.length > 0) warn(firstOf(elsewhere));
  return assigned;
}

function relabel(rows: PlayerRows, verdict: Verdict | undefined): PlayerRows {
  if (!verdict) return rows;
  const relabelled: PlayerRows = { ...rows, label: verdict.verdict };
  if (verdict.meaning === 'honest') delete relabelled.label;
  return relabelled;
}

function relabelMatch(entry: MatchEntry, verdicts: Map<string, Verdict> | undefined): MatchEntry {
  if (!verdicts) return entry;
  const load: MatchEntry['load'] = async () => {
    const match = await entry.load();
    return { ...match, players: match.players.map((rows) => relabel(rows, verdicts.get(rows.player))) };
  };
  return { ...entry, load };
}

/**
 * Reads a file of moderators' verdicts, and gives the recording with those verdicts as its labels. A verdict overrides
 * the recording's own label either way. A player with no verdict, or an undecided one, keeps theirs. The play
 * `isReviewed` if there are verdicts, and all are decided.
 */
export async function withVerdicts(
  recording: Recording,
  file: string,
  onWarning: (message: string) => void,
): Promise<Recording & { isReviewed: boolean }> {
  const { layout, matches } = recording;
  const rows = await readRows(file, matches.length === 1 ? matches[0]!.name : undefined);
  const all = await interpret(rows, recording);
  const undecided = all.filter(({ meaning }) => meaning === 'undecided');
  const verdicts = assign(
    all.filter(({ meaning }) => meaning !== 'undecided'),
    recording,
    onWarning,
  );
  if (rows.length === 0) onWarning(`${file}: holds no verdicts. Give rows of match,player,verdict.`);
  if (undecided.length > 0)
    onWarning(
      `${undecided[0]!.place}: left out ${counted(undecided.length, 'undecided verdict')}, from this one on. Such a player counts as honest, unless the recording labels them.`,
    );
  const hasCheats = [...verdicts.values()].some((ofMatch) =>
    [...ofMatch.values()].some(({ meaning }) => meaning === 'cheat'),
  );
  return {
    ...recording,
    isReviewed: verdicts.size > 0 && undecided.length === 0,
    // Readers look for labels only if the layout names them. That name is no part of what a model must match.
    layout: hasCheats && !layout.label ? { ...layout, label: unusedName(layout, LABEL_NAME) } : layout,
    matches: matches.map((entry) => relabelMatch(entry, verdicts.get(entry))),
  };
}
