import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { createRandom, shuffled } from '../../netcode/random.js';
import { draftLayout } from '../../spg/recordings/draft/draft-layout.js';
import { recordingInfo } from '../../spg/recordings/info.js';
import { folderWith, SEEDED } from '../support/files.js';
import { aif } from '../support/processes.js';
import { driveGame, hopGame } from '../support/synthetic-games.js';

const hop = hopGame({ matches: 2, ticks: 400 });
const drive = driveGame({ matches: 3, ticks: 600 });

/** A file with one player, and a function of the tick for each column. */
function csvOf(columns) {
  const rows = Array.from({ length: 300 }, (_, tick) => [
    'p',
    tick,
    ...Object.values(columns).map((cell) => cell(tick)),
  ]);
  return [['player', 'tick', ...Object.keys(columns)], ...rows].join('\n');
}
const wave = (tick) => (50 * Math.sin(tick / 30)).toFixed(2);
const RATE = { tickRate: 60 };
const draftOf = (csv) => draftLayout(folderWith({ 'a.csv': csv }), RATE);

test.each([hop, drive])(
  'the draft for $layout.name is its layout, however the CSV is saved',
  async (game) => {
    const { inputs, state } = game.layout;
    const saved = `Export\n${game
      .csv(shuffled(game.rows, createRandom(1)))
      .replaceAll(',', ';')
      .replaceAll('.', ',')}`;
    for (const csv of [game.csv(), saved]) {
      const { layout } = await draftOf(csv);
      expect([layout.inputs, layout.state]).toEqual([inputs, state]);
    }
  },
);

test('names and values both count', async () => {
  const { layout, guesses } = await draftOf(
    csvOf({
      MoveX: (tick) => ((tick >> 4) % 3) - 1,
      grab: (tick) => (tick >> 3) % 2,
      TargetX: wave,
      TargetY: wave,
      'Pos.X (m)': wave,
      posy: wave,
      VelX: wave,
      q: (tick) => (tick * 5) % 256,
      Pitch: (tick) => wave(tick) / 50,
      HP: (tick) => 100 - (tick >> 5),
      mood: (tick) => ['calm', 'angry'][(tick >> 6) % 2],
      Team: () => 'red',
      uptime: (tick) => tick / 60,
      Timestamp: (tick) => `2020-01-01T00:00:${tick}`,
      spare: () => '',
      Cheat: (tick) => (tick > 9 ? 'bot' : ''),
    }),
  );
  const number = (engine) => ({ kind: 'number', engine });
  expect(layout).toMatchObject({ label: 'Cheat', tickRate: 60 });
  expect(layout.inputs).toEqual({ MoveX: { kind: 'analogue', min: -1, max: 1 }, grab: { kind: 'digital' } });
  expect(layout.state).toEqual({
    TargetX: number('physics'),
    TargetY: number('physics'),
    'Pos.X (m)': { kind: 'position' },
    posy: { kind: 'position' },
    VelX: number('physics'),
    q: { kind: 'angle', period: 256, engine: 'physics' },
    Pitch: { kind: 'angle', period: 2 * Math.PI, engine: 'physics' },
    HP: number('rules'),
    mood: { kind: 'category', engine: 'behaviour' },
    Team: { kind: 'category' },
  });
  expect(guesses.filter(({ input, state }) => !input && !state).map(({ column }) => column)).toEqual([
    'uptime',
    'Timestamp',
    'spare',
  ]);
});

test('one row of outliers changes no guess, and is reported', async () => {
  const columns = {
    steer: (tick) => wave(tick) / 50,
    jump: (tick) => (tick >> 3) % 2,
    x: wave,
    yaw: (tick) => (tick * 7) % 360,
  };
  const withOutliers = Object.entries(columns).map(([name, cell]) => [
    name,
    (tick) => (tick === 50 ? -9999 : cell(tick)),
  ]);
  const warnings = [];
  const folder = folderWith({ 'a.csv': csvOf(Object.fromEntries(withOutliers)) });
  const { layout } = await draftLayout(folder, { ...RATE, onWarning: (message) => warnings.push(message) });
  expect(layout).toEqual({ ...(await draftOf(csvOf(columns))).layout, name: layout.name });
  expect(warnings[0]).toContain('column "steer": the guess leaves out -9999');
});

test('a pedal is told from a measurement by how it behaves', async () => {
  const pressed = (tick) => Math.max(0, Math.min(255, Math.round(wave(tick) * 8)));
  const racing = {
    AccelerationX: wave,
    x: wave,
    y: wave,
    BrakeTemp: (tick) => 400 + Number(wave(tick)),
    Accel: pressed,
    Brake: (tick) => pressed(tick + 90),
    Clutch: () => 0,
  };
  const pedal = { kind: 'analogue', min: 0, max: 255 };
  expect((await draftOf(csvOf(racing))).layout.inputs).toEqual({ Accel: pedal, Brake: pedal, Clutch: pedal });
  const measured = await draftOf(csvOf({ ...racing, Accel: (tick) => Math.abs(wave(tick) / 7).toFixed(3) }));
  expect(measured.layout.state.Accel).toEqual({ kind: 'number', engine: 'physics' });
});

test.each([
  ['is_cheater', (tick) => Number(tick > 9), 1],
  ['label', () => 0, 0],
  ['cheat', () => 'TRUE', 1],
])('%s is a label of 0 and 1', async (name, cell, labelled) => {
  const folder = folderWith({
    'a.csv': csvOf({ x: wave, [name]: cell, was_corrected: (tick) => Number(tick < 3) }),
  });
  const { layout } = await draftLayout(folder, RATE);
  expect([layout.label, layout.corrected, Object.keys(layout.state)]).toEqual([name, 'was_corrected', ['x']]);
  expect(await recordingInfo(folder)).toMatchObject({ labelled, correctedRows: 3 });
});

test('if no name fits, the smoothest columns are taken as the position, with a question', async () => {
  const { guesses } = await draftOf(csvOf({ noise: (tick) => ((tick * 7919) % 101) / 3, a: wave, b: wave }));
  expect(
    guesses.filter(({ state, check }) => state.kind === 'position' && check).map(({ column }) => column),
  ).toEqual(['a', 'b']);
});

test('whatever the columns, a draft that is written can be read with no warning', async () => {
  const name = fc.constantFrom(
    'y',
    'steer',
    'jump',
    'buttons',
    'yaw',
    'score',
    'label',
    'other',
    '__proto__',
    'toString',
    '7',
  );
  const cells = fc.array(fc.constantFrom('', 0, 1, -0.5, 1.0000001, 300, 16_777_217, 'run', 'TRUE'), {
    minLength: 1,
    maxLength: 3,
  });
  const check = async (named) => {
    const columns = Object.fromEntries(
      named.map(([key, values]) => [key, (tick) => values[tick % values.length]]),
    );
    const folder = folderWith({ 'a.csv': csvOf({ x: wave, ...columns }) });
    await draftLayout(folder, RATE);
    const warnings = [];
    await recordingInfo(folder, { onWarning: (message) => warnings.push(message) });
    expect(warnings).toEqual([]);
  };
  await fc.assert(fc.asyncProperty(fc.array(fc.tuple(name, cells)), check), { ...SEEDED, numRuns: 40 });
});

test.each([
  [csvOf({ x: (tick) => (tick === 5 ? 'oops' : wave(tick)) }), 'line 7, column "x": "oops" is not a number'],
  [
    csvOf({ x: wave, lean: (tick) => wave(tick).replace(/-(.*)/, '($1)') }),
    /column "lean": "\(.*\)" is not a number/,
  ],
  [csvOf({ mood: () => 'calm' }), 'no column looks like a position'],
  ['player,x,y\na,0,0', 'no column counts ticks or tells the time, among player, x, y'],
  ['1,2,3\n4,5,6', 'has no header'],
])('bad input %# is named, and nothing is written', async (csv, message) => {
  const folder = folderWith({ 'a.csv': csv });
  await expect(draftLayout(folder, RATE)).rejects.toThrow(message);
  expect(existsSync(join(folder, 'recording.json'))).toBe(false);
});

test('a column that some files lack is left out, and a draft from one file points to the others', async () => {
  const files = { 'a.csv': csvOf({ x: wave, lean: wave }), 'b.csv': csvOf({ x: wave }) };
  expect((await draftLayout(folderWith(files), RATE)).guesses[1]).toEqual({
    column: 'lean',
    reason: 'some files do not have it',
  });
  expect((await draftLayout(join(folderWith(files), 'a.csv'), { tickRate: 30 })).checks).toEqual([
    expect.stringContaining('(b.csv)'),
  ]);
});

test('recording init drafts and replaces a file only with --force, and recording info describes the result', async () => {
  const folder = folderWith({ 'play.csv': drive.csv() });
  const tickRate = () => JSON.parse(readFileSync(join(folder, 'recording.json'), 'utf8')).tickRate;
  expect([
    await aif(['recording', 'init', folder]),
    existsSync(join(folder, 'recording.json')),
  ]).toMatchObject([
    { status: 2, stderr: expect.stringContaining('Give the ticks in a second, as in --tick-rate 60') },
    false,
  ]);
  const first = await aif(['recording', 'init', join(folder, 'play.csv'), '--tick-rate', '60']);
  expect(first.stdout).toMatch(
    /"tick", 60 a second[^]*heading +angle of period 360, physics +named like an angle/,
  );

  const again = ['recording', 'init', folder, '--tick-rate', '30', '--json'];
  expect([await aif(again), tickRate()]).toMatchObject([
    { status: 2, stderr: expect.stringContaining('--force') },
    60,
  ]);
  expect([JSON.parse((await aif([...again, '--force'])).stdout).layout.tickRate, tickRate()]).toEqual([
    30, 30,
  ]);

  const info = JSON.parse((await aif(['recording', 'info', folder, '--json'])).stdout);
  expect(info).toMatchObject({
    matches: 3,
    players: 3,
    rows: drive.rows.length,
    playerMinutes: expect.closeTo(2.5, 1),
  });
  expect(info.columns.map(({ emptyCells }) => emptyCells)).toEqual(
    drive.columns.map((_, at) => drive.rows.filter(({ cells }) => cells[at] === undefined).length),
  );
});
