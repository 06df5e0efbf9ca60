import { join } from 'node:path';
import { withVerdicts } from '../../spg/anticheat/moderator-verdicts.js';
import { splitByLabel } from '../../spg/anticheat/training/label-split.js';
import { meaningOf } from '../../spg/anticheat/verdict-words.js';
import { layoutDifference } from '../../spg/game/layout.js';
import { openRecording } from '../../spg/recordings/open-recording.js';
import { folderWith } from '../support/files.js';

const PLAYERS = ['final,Ann,', 'final,Bob,moonwalk', 'semi,Ann,', 'semi,Cy,'];

/** Gives each labelled player as "match player label", with the warnings. */
async function labelsWith(verdicts, { label = 'cheat', players = PLAYERS, name = 'verdicts.csv' } = {}) {
  const rows = players.flatMap((player) => [0, 1].map((tick) => `${tick},${tick},${player}\n`));
  const recording = await openRecording(
    folderWith({
      'recording.json': {
        tickRate: 60,
        ...(label && { label }),
        inputs: {},
        state: { x: { kind: 'position' } },
      },
      'play.csv': `tick,x,match,player,cheat\n${rows.join('')}`,
    }),
  );
  const warnings = [];
  try {
    const file = join(folderWith({ [name]: verdicts }), name);
    const judged = await withVerdicts(recording, file, (warning) => warnings.push(warning));
    expect(layoutDifference(judged.layout, recording.layout)).toBeUndefined();
    const matches = await Promise.all(judged.matches.map((entry) => entry.load()));
    const labels = matches.flatMap((match) =>
      match.players.flatMap((rows) => (rows.label ? `${match.name} ${rows.player} ${rows.label}` : [])),
    );
    expect((await splitByLabel(judged)).labelled).toBe(labels.length);
    return { labels, warnings };
  } finally {
    await recording.close();
  }
}

const table = (...rows) => ['match,player,verdict', ...rows].join('\n');

test.each([
  [
    'cheat',
    ['cheat', 'Cheater', 'GUILTY', 'banned for aimbot', 'speed-hack', 'confirmed (wallhack)', '1', 'yes'],
  ],
  [
    'honest',
    [
      'honest',
      'Cleared',
      'innocent.',
      'not cheating',
      'not a cheater',
      'not_guilty',
      'false positive',
      '0.0',
      'no',
    ],
  ],
  [
    'undecided',
    ['', '-', 'unsure', 'Pending', 'n/a', 'probably cheating', 'cheat?', 'under review', 'not sure'],
  ],
  [
    undefined,
    ['honset', 'cheeter', 'not honest', 'no aimbot', 'not banned', 'cheat: no', 'kicked', '-1', '0.5', '2'],
  ],
])('these verdicts mean %s', (meaning, verdicts) =>
  expect(verdicts.map((verdict) => [verdict, meaningOf(verdict)])).toEqual(
    verdicts.map((verdict) => [verdict, meaning]),
  ),
);

test('a verdict overrides a label either way, and only in its own match', async () =>
  expect(await labelsWith(table('final,Bob,cleared', 'semi,Ann,aimbot', 'semi,Ann,cheat'))).toEqual({
    labels: ['semi Ann aimbot'],
    warnings: [],
  }));

test('an undecided verdict changes nothing, and gives way to a decided one', async () =>
  expect(
    await labelsWith(table('final,Bob,unsure', 'final,Ann', 'semi,Cy,pending', 'semi,Cy,cheat')),
  ).toEqual({
    labels: ['final Bob moonwalk', 'semi Cy cheat'],
    warnings: [expect.stringMatching('line 2: left out 3 undecided verdicts')],
  }));

test("the recording's own label is a verdict too", async () =>
  expect((await labelsWith(table('semi,Cy,Moonwalk'))).labels).toContain('semi Cy Moonwalk'));

test.each([
  [
    'a spreadsheet',
    'verdicts.csv',
    '\ufeffReviews of May\r\n\r\nVerdict;Note;PLAYER;Match\r\ncheat;"a; b"; cy ;SEMI\r\n;;;\r\n',
  ],
  ['JSON Lines', 'verdicts.jsonl', '{"match":"semi","player":"Cy","verdict":"cheat"}\n'],
])('verdicts from %s label a recording that declares no labels', async (_, name, text) =>
  expect(await labelsWith(text, { label: '', name })).toEqual({ labels: ['semi Cy cheat'], warnings: [] }),
);

test('the only match need not be named', async () =>
  expect((await labelsWith('player,verdict\nAnn,cheat', { players: PLAYERS.slice(2) })).labels).toEqual([
    'semi Ann cheat',
  ]));

test('a verdict on another match is named, and the others are used', async () =>
  expect(await labelsWith(table('semi,Cy,cheat', 'finale,Bob,honest'))).toEqual({
    labels: ['final Bob moonwalk', 'semi Cy cheat'],
    warnings: [expect.stringMatching(/line 3: .* has no match "finale".* Did you mean "final"\?/)],
  }));

test.each([
  [table('semi,Cy,honset'), 'line 2: the verdict "honset" is not known. Did you mean "honest"?'],
  [table('semi,Cy,warned'), 'line 2: the verdict "warned" is not known.'],
  [
    table('semi,Cy,cheat', 'semi,Anne,cheat'),
    'line 3: match "semi" has no player "Anne". Did you mean "Ann"?',
  ],
  [table('semi,Cy,cheat', 'final,Ann,ok', 'semi,cy,clean'), 'line 4: "clean" contradicts "cheat" on line 2'],
  [table('other,Cy,cheat'), 'has no match "other"'],
  [table(',Cy,cheat'), 'line 2: the match is empty'],
  ['match,player,decision\nsemi,Cy,cheat', 'If "decision" holds it, rename that to "verdict"'],
])('%j is refused', (text, message) => expect(labelsWith(text)).rejects.toThrow(message));
