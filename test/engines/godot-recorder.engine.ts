import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { openRecording } from '../../spg/recordings/open-recording.js';
import { categoryText } from '../../spg/recordings/recording.js';
import { readAll } from '../recordings/support.js';
import { folderWith, SEEDED } from '../support/files.js';
import { literal, startGodot } from './godot-support.js';

const LAYOUT = {
  tickRate: 60,
  label: 'cheat',
  corrected: 'fixed',
  inputs: { fire: { kind: 'digital' } },
  state: {
    at_x: { kind: 'position' },
    at_y: { kind: 'position' },
    at_z: { kind: 'position' },
    score: { kind: 'number' },
    move: { kind: 'category' },
  },
};

async function startRecorder({ folder = join(folderWith(), 'new', 'play'), layout = LAYOUT, shell } = {}) {
  const godot = await startGodot(layout, { shell });
  await godot.run(`recorder.folder = ${literal(folder)}`);
  return { ...godot, folder };
}

async function firstMatchOf(folder) {
  const recording = await openRecording(folder);
  const match = await recording.matches[0].load();
  await recording.close();
  return match;
}

const csvFilesOf = (folder) => readdirSync(folder).filter((name) => name.endsWith('.csv'));

test('a game that quits in the frame of its last row loses none', async () => {
  const { quitAfter, folder } = await startRecorder();
  const ended = await quitAfter(`
    for tick in range(5000):
      recorder.add_row(76561198000000001, tick, {"fire": tick % 2 == 1, "at": Vector3(tick, 0.1, -2), "score": NAN})
    recorder.end_match()
    recorder.add_row("ann", 0, {"at": Vector2(1, 2), "score": INF, "move": null})`);
  expect(ended).toEqual({ status: 0, stderr: '' });
  const { tracks, warnings, layout } = await readAll(folder);
  expect([warnings, layout]).toMatchObject([[], LAYOUT]);
  const ticks = Array.from({ length: 5000 }, (_, tick) => tick);
  const [long, short] = tracks.sort((a, b) => b.ticks.length - a.ticks.length);
  expect(long).toMatchObject({
    player: '76561198000000001',
    ticks,
    at_x: ticks,
    fire: ticks.map((t) => t % 2),
  });
  expect(Math.fround(long.at_y[0])).toBe(Math.fround(0.1));
  expect(short).toMatchObject({
    player: 'ann',
    at_x: [1],
    at_y: [2],
    at_z: [NaN],
    score: [NaN],
    move: [NaN],
  });
  expect(short.match).not.toBe(long.match);
});

test('rows reach the disk while the game runs, so they survive a kill', async () => {
  const { run, child, folder } = await startRecorder();
  await run(`
    recorder.add_row(1, 7, {"at": Vector3.ONE})
    var file = File.new()
    while file.open(recorder.folder + "/" + recorder._file_name, File.READ) != OK or not "1,7," in file.get_as_text():
      OS.delay_msec(1)`);
  child.kill('SIGKILL');
  expect((await readAll(folder)).tracks).toMatchObject([{ player: '1', ticks: [7], at_z: [1] }]);
});

test('numbers read back exactly from 1 up, and to 15 digits below that', async () => {
  const size = fc.oneof(
    fc.double({ min: 1e-30, max: 1e30, noNaN: true }),
    fc.integer({ min: 1 }).map((n) => n / 7e7),
  );
  const samples = fc.sample(size, { ...SEEDED, numRuns: 2000 });
  const numbers = [0.1, 0.01, 1e-7, 1 - 2 ** -53, 10, 100, ...samples].flatMap((each) => [each, -each]);
  const { quitAfter, folder } = await startRecorder();
  await quitAfter(`
    var bytes = StreamPeerBuffer.new()
    bytes.data_array = Marshalls.base64_to_raw("${Buffer.from(Float64Array.from(numbers).buffer).toString('base64')}")
    TranslationServer.set_locale("de")
    for tick in range(${numbers.length}):
      var number = bytes.get_double()
      recorder.add_row(1, tick, {"score": number, "at": Vector3(number, 0, 0)})`);
  const [{ score, at_x }] = (await readAll(folder)).tracks;
  const isKept = (number, at) => Math.abs(score[at] / number - 1) <= (Math.abs(number) >= 1 ? 0 : 1e-15);
  expect(numbers.filter((number, at) => !isKept(number, at))).toEqual([]);
  expect(at_x.map(Math.fround)).toEqual(numbers.map(Math.fround));
});

test('any text reads back, and none is a formula in a spreadsheet', async () => {
  const unit = fc.constantFrom(...'ab1,;|"\'\\ =+-@#é字😀');
  const samples = fc.sample(fc.string({ unit, minLength: 1 }), SEEDED).map((text) => text.trim());
  const texts = [...new Set(['=1+1', '#1', 'null', ...samples])].filter((text) => text !== '');
  const { quitAfter, folder } = await startRecorder();
  await quitAfter(`
    for text in ${literal(texts)}:
      recorder.add_row(text, 0, {"move": text + "z", "at": Vector3.ZERO})`);
  const { players, categories } = await firstMatchOf(folder);
  expect(
    Object.fromEntries(players.map(({ player, columns }) => [player, categories[5][columns[5][0]]])),
  ).toEqual(Object.fromEntries(texts.map((text) => [text, categoryText(`${text}z`)])));
  expect(readFileSync(join(folder, csvFilesOf(folder)[0]), 'utf8')).not.toMatch(/^"?[=@]/m);
});

test('different people get different names, and labels and corrections are kept', async () => {
  const { quitAfter, folder } = await startRecorder();
  await quitAfter(`
    recorder.add_row("Bob", 0, {"at": Vector3.ZERO, "cheat": "speed"})
    recorder.add_row("bob", 0, {"at": Vector3.ZERO})
    recorder.leave("bob")
    recorder.add_row("bob", 1, {"at": Vector3.ZERO}, true)`);
  const { players } = await firstMatchOf(folder);
  expect(players.map(({ player, label, corrected }) => [player, label, corrected?.[0]])).toEqual([
    ['Bob', 'speed', undefined],
    ['bob#2', undefined, undefined],
    ['bob#3', undefined, 1],
  ]);
});

test('a second run adds to a recording, unless its columns differ', async () => {
  const folder = folderWith();
  const failuresWith = async (layout) =>
    (await startRecorder({ folder, layout })).run(`
      recorder.add_row(1, 0, {"at": Vector3.ZERO})
      recorder.close()
      return test.failures`);
  expect([await failuresWith(LAYOUT), await failuresWith({ name: 'again', ...LAYOUT })]).toEqual([[], []]);
  expect(await failuresWith({ ...LAYOUT, tickRate: 30 })).toEqual([
    {
      code: 'file',
      message: expect.stringMatching(/recording.json: declares other columns.*another folder/),
    },
  ]);
  expect(csvFilesOf(folder)).toHaveLength(2);
});

test("a mapped layout gives a plain recording, but a mapped recording's folder is refused", async () => {
  const state = { ...LAYOUT.state, yaw: { kind: 'angle', period: 2 * Math.PI } };
  const plain = { ...LAYOUT, state, note: ['a "b"\\\n\té\'', null] };
  const layout = { ...plain, version: 2, mapping: { player: 'SteamId', tick: 'Frame' } };
  const failuresIn = async (folder) =>
    (await startRecorder({ folder, layout })).run(`
      recorder.add_row(1, 5, {"at": Vector3.ONE})
      recorder.close()
      return test.failures`);
  const folder = folderWith();
  expect([await failuresIn(folder), await failuresIn(folder)]).toEqual([[], []]);
  expect(JSON.parse(readFileSync(join(folder, 'recording.json'), 'utf8'))).toEqual({ ...plain, version: 1 });
  expect((await readAll(folder)).tracks).toMatchObject(Array(2).fill({ player: '1', ticks: [5], at_x: [1] }));
  expect(await failuresIn(folderWith({ 'recording.json': layout }))).toEqual([
    { code: 'file', message: expect.stringMatching(/has a "mapping".* Record to another folder/) },
  ]);
});

test.each([
  ['a folder that cannot be made', () => ({ folder: join(folderWith({ file: '' }), 'file', 'play') })],
  ['a file that cannot grow', () => ({ shell: 'trap "" XFSZ; ulimit -f 8' })],
])('%s is reported once, and the game goes on', async (_, options) => {
  const { run } = await startRecorder(options());
  const failures = await run(`
    for tick in range(2000):
      recorder.add_row(1, tick, {"at": Vector3.ZERO})
    recorder.close()
    return test.failures`);
  expect(failures).toEqual([{ code: 'file', message: expect.stringMatching(/cannot be written. Check/) }]);
});

test('a bad cell is named and left empty, and a bad id loses its row', async () => {
  const { run, folder } = await startRecorder();
  const failures = await run(`
    recorder.add_row(1, 0, {"at": Vector3.ONE, "scroe": 1, "score": "ten", "move": "a\\nb"})
    recorder.add_row(1.5, 0, {"at": Vector3.ONE})
    recorder.close()
    return test.failures`);
  expect(failures.map(({ message }) => message)).toEqual([
    expect.stringMatching(/^res:\/\/recording.json has no column "scroe".*score/),
    'score: is "ten". Give a number, or null if there is none.',
    expect.stringMatching(/^move: is "a\\nb". Give text/),
    expect.stringMatching(/^player: is "1.5". Give an int/),
  ]);
  expect((await readAll(folder)).tracks).toMatchObject([{ at_x: [1], score: [NaN], move: [NaN] }]);
});

test.each([
  ['', /cannot be read. Set layout_file/],
  ['{"tickRate": ', /must be a JSON object/],
  [{ ...LAYOUT, state: ['x'] }, /state: write each column like/],
  [{ ...LAYOUT, state: {} }, /declare at least one column of the kind "position"/],
])('the layout %j is refused, with a warning if nobody listens', async (layout, message) => {
  const { quitAfter } = await startRecorder({ layout });
  const { status, stderr } = await quitAfter(`
    recorder.disconnect("failed", test, "_on_failed")
    recorder.add_row(1, 0, {})`);
  expect([status, stderr]).toEqual([0, expect.stringMatching(message)]);
});
