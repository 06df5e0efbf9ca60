import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { packagePath } from '../../aif/platform/paths.js';
import { openModel, openResource, saveModel } from '../../aif/sdk/tools.js';
import { folderWith } from '../support/files.js';
import { aif, startAif } from '../support/processes.js';
import { driveGame, hopGame } from '../support/synthetic-games.js';

const model = join(folderWith(), 'model');
const game = driveGame({ matches: 2, ticks: 400, seed: 2 });
const recording = game.write(folderWith());
/** For tests that read no error of the columns other than positions, which take the longest to measure. */
const BRIEF_JSON = ['--ahead', '6', '--sample-rows', '10', '--traffic-rows', '0', '--json'];
const EVERYTHING = ['--ahead', '3,400ms', '--radius', '--all'];

async function predicted(folder, ...flags) {
  const { status, stdout, stderr } = await aif(['predict', folder, '--model', model, ...flags]);
  expect({ status, stderr }).toMatchObject({ status: 0 });
  return stdout.trimEnd().split('\n');
}

const source = driveGame().write(folderWith());
let whole;
beforeAll(async () => {
  const trained = await aif(['train', source, '--model', model, '--minutes', '60', '--samples', '15000']);
  expect(trained).toMatchObject({ status: 0, stdout: expect.stringMatching(/also chose the weights/) });
  whole = await predicted(recording, ...EVERYTHING);
});

describe('aif predict', () => {
  test('prints a line for every row and gap, by match, player, tick and gap', () => {
    expect(whole[0]).toBe('match,player,tick,ahead,x,y,z,radius,steer,boost,heading,speed,gear,fuel');
    const rows = game.rows.toSorted((a, b) => (a.match + a.player).localeCompare(b.match + b.player));
    const keys = rows.flatMap(({ match, player, tick }) =>
      [3, 12].map((ahead) => [match, player, tick, ahead].join()),
    );
    expect(whole.slice(1).map((line) => line.split(',', 4).join())).toEqual(keys);
  });

  test('changes no earlier prediction when the future is cut off', async () => {
    // Each cut is a match of its own, so that one run of the command tries them all.
    const cuts = [0, 7, 100, 199, 200, 203, 301];
    const first = game.rows.filter(({ match }) => match === 'm001');
    const rows = cuts.flatMap((cut) =>
      first.filter(({ tick }) => tick <= cut).map((row) => ({ ...row, match: `to${cut}` })),
    );
    const lines = await predicted(game.write(folderWith(), rows), ...EVERYTHING);
    const of = (all, match) =>
      all.filter((line) => line.startsWith(`${match},`)).map((line) => line.split(',').slice(1));
    for (const cut of cuts) {
      const earlier = of(whole, 'm001').filter(([, tick]) => tick <= cut);
      expect(earlier.length).toBeGreaterThan(0);
      expect(of(lines, `to${cut}`)).toEqual(earlier);
    }
  });

  test('says the same of a CSV as people save it', async () => {
    const [header, ...lines] = game.csv().trimEnd().split('\n');
    const saved = (line, extra) => [extra, ...line.split(',').reverse()].join(';').replaceAll('.', ',');
    const text = [
      '\ufeffExport of play',
      saved(header.toUpperCase(), 'Note'),
      ...lines.reverse().map((line) => saved(line, 'ok')),
    ];
    const messy = folderWith({ 'recording.json': game.layout, 'Play.CSV': text.join('\r\n') });
    expect(await predicted(messy, ...EVERYTHING)).toEqual(whole);
  });

  test('keeps names fit to join on and safe to open, and leaves a position empty until one is known', async () => {
    const row = (player, tick, position) => `m,${player},${tick},0,0,${position},0,0,1,100\n`;
    const csv = game.csv([]) + row('-1', 0, ',,') + row('-1', 1, '1,2,3') + row('"=A1,""b"""', 0, ',,');
    const lines = await predicted(folderWith({ 'recording.json': game.layout, 'play.csv': csv }));
    const placed = (ahead) => expect.stringMatching(new RegExp(`^m,-1,1,${ahead}(,-?\\d[\\d.e-]*){3}$`));
    expect(lines).toEqual([
      'match,player,tick,ahead,x,y,z',
      ...['m,-1,0,3,,,', 'm,-1,0,6,,,', placed(3), placed(6)],
      ...[`m,"'=A1,""b""",0,3,,,`, `m,"'=A1,""b""",0,6,,,`],
    ]);
  });

  test('ends quietly when its reader goes', async () => {
    const aheads = Array.from({ length: 30 }, (_, at) => at + 1).join();
    const { child, ended } = startAif(['predict', recording, '--model', model, '--ahead', aheads]);
    await once(child.stdout, 'data');
    child.stdout.destroy();
    expect(await ended).toMatchObject({ status: 0, stderr: '' });
  });
});

describe('aif evaluate', () => {
  test('measures the predictions that aif predict prints, and writes its page', async () => {
    const report = join(folderWith(), 'new', 'report.html');
    const flags = ['--ahead', '12', '--axes', 'x,z', '--velocity-ticks', '8', '--json', '--report', report];
    // With a row at every tick, the truth needs no interpolation and can be looked up here.
    const rows = Array.from({ length: 60 }, (_, tick) => {
      const [x, z] = [20 * (1 - Math.cos(tick / 20)), 20 * Math.sin(tick / 20)];
      return { match: 'm', player: 'p', tick, cells: [57, 0, x, 0, z, (tick * 9) / Math.PI, 1, '2', 90] };
    });
    const circle = game.write(folderWith(), rows);
    const { status, stdout } = await aif(['evaluate', circle, '--model', model, ...flags]);
    expect(status).toBe(0);
    const errors = (await predicted(circle, '--ahead', '12')).slice(1, -12).map((line) => {
      const [, , tick, , x, , z] = line.split(',').map(Number);
      return Math.hypot(x - rows[tick + 12].cells[2], z - rows[tick + 12].cells[4]);
    });
    const evaluation = JSON.parse(stdout);
    expect(evaluation).toMatchObject({
      format: 'aif-evaluation',
      version: 1,
      axes: ['x', 'z'],
      tuning: { linear: { velocityTicks: 8 } },
      gaps: [
        { moments: 48, errors: { twin: { mean: expect.closeTo(errors.reduce((a, b) => a + b) / 48, 4) } } },
      ],
    });
    expect(readFileSync(report, 'utf8')).toContain(evaluation.verdict.headline);
    expect(readdirSync(join(report, '..'))).toEqual(['report.html']);

    const keys = new Set();
    JSON.stringify(evaluation, (key, value) => (/^[a-z]/.test(key) && keys.add(key), value));
    const manual = readFileSync(packagePath('docs/reference.md'), 'utf8');
    expect([...keys].filter((key) => !new RegExp(`[\`.]${key}[\`.[]`).test(manual))).toEqual([]);
  });

  test('prints tables, and last a verdict', async () => {
    const { status, stdout } = await aif([
      'evaluate',
      recording,
      '--model',
      model,
      '--ahead',
      '6,12',
      '--sample-rows',
      '300',
    ]);
    expect(status).toBe(0);
    expect(stdout).toMatch(
      /Ticks +Gap +Twin +Hold +Linear +Quadratic +Damped +Velocity +Damped velocity +Moments +Twin uses\n +6 +200 ms/,
    );
    expect(stdout).toMatch(/intervals over 6 seats/);
    expect(stdout.split('\n\n').at(-1)).toMatch(/^The twin helps\.\n/);
  });

  test('sees no gain in the play that the model was trained on', async () => {
    const { stdout } = await aif(['evaluate', source, '--model', model, ...BRIEF_JSON]);
    const { recording, trainedOn, verdict } = JSON.parse(stdout);
    expect(trainedOn).toEqual({ rows: recording.rows, leftOut: false });
    expect(verdict.outcome).toBe('unknown');
  });

  test('finds the logged velocity for a model of version 2, and says that it cannot know its play', async () => {
    const stored = await openModel(await openResource(model));
    const names = readdirSync(join(model, stored.hash));
    const files = Object.fromEntries(
      names.map((name) => [name, readFileSync(join(model, stored.hash, name))]),
    );
    const added = ['fingerprints', 'velocity', 'dampedVelocity'];
    const manifest = JSON.parse(files['twin.json'], (key, value) =>
      added.includes(key) ? undefined : value,
    );
    for (const gap of manifest.motion.gaps) gap.method = 'learned';
    const old = join(folderWith(), 'old');
    await saveModel(old, { ...files, 'twin.json': JSON.stringify({ ...manifest, version: 2 }) });
    const { stdout } = await aif(['evaluate', recording, '--model', old, ...BRIEF_JSON]);
    const { tuning, trainedOn, verdict } = JSON.parse(stdout);
    expect(tuning.velocity.sources).toMatchObject([
      { axis: 'x', column: 'speed', scale: 1 },
      { axis: 'z', column: 'speed', scale: 1 },
    ]);
    expect(trainedOn).toBeNull();
    expect(verdict.reasons.at(-1)).toMatch(/only if the model was not trained on this play/);
  });

  test.each([
    ['play.csv', /play\.csv: is no name for a page/],
    ['play.csv/report.html', /report\.html: cannot be written: part of this path is a file/],
    ['folder.html', /folder\.html: cannot be written: it is a folder/],
  ])('refuses to report to %s before it reads anything', async (path, expectedError) => {
    const cwd = folderWith({ 'play.csv': 'kept', 'folder.html/file': '' });
    const result = await aif(['evaluate', 'absent', '--model', 'absent', '--report', path], { cwd });
    expect(result).toMatchObject({ status: 2, stderr: expect.stringMatching(expectedError) });
    expect(readdirSync(cwd).sort()).toEqual(['folder.html', 'play.csv']);
  });
});

test.each(['predict', 'evaluate'])('aif %s refuses a model for another game by name', async (command) => {
  const other = hopGame({ matches: 1, ticks: 5 }).write(folderWith());
  expect(await aif([command, other, '--model', model])).toEqual({
    status: 2,
    stdout: '',
    stderr: expect.stringMatching(/"drive".*"hop"/),
  });
});

test('the library predicts and evaluates, and loads TensorFlow.js only then', async () => {
  const program = `
    import { evaluateTwin, predictRecording } from 'aif-runtime/spg';
    const isLoadedEarly = '_tfGlobals' in globalThis;
    const options = { recording: process.argv[1], model: process.argv[2], ahead: [3] };
    let first;
    for await (first of predictRecording(options)) break;
    const { gaps } = await evaluateTwin({ ...options, sampleRows: 10 });
    console.log(JSON.stringify({ isLoadedEarly, isLoaded: '_tfGlobals' in globalThis, first, gaps }));`;
  const args = ['--input-type=module', '--eval', program, recording, model];
  const { stdout } = await promisify(execFile)(process.execPath, args, { cwd: packagePath() });
  const position = whole[1]
    .split(',')
    .slice(4, 7)
    .map((cell) => expect.closeTo(Number(cell), 6));
  expect(JSON.parse(stdout)).toMatchObject({
    isLoadedEarly: false,
    isLoaded: true,
    first: { match: 'm001', player: 'p1', tick: 0, ahead: 3, place: { position } },
    gaps: [{ ahead: 3 }],
  });
});
