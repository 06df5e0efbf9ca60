import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { packagePath } from '../../aif/platform/paths.js';
import { createRandom } from '../../netcode/random.js';
import { folderWith } from '../support/files.js';
import { aif, startAif } from '../support/processes.js';
import { recordBots, runMatch, train } from '../support/spg.js';
import { driveGame, hopGame } from '../support/synthetic-games.js';

function manifestOf({ model, version }) {
  return JSON.parse(readFileSync(join(model, version, 'twin.json'), 'utf8'));
}

async function evaluate(recording, { model }, gapLengths) {
  const { status, stdout, stderr } = await aif([
    'evaluate',
    recording,
    '--model',
    model,
    '--ahead',
    gapLengths,
    '--json',
  ]);
  expect([status, stderr]).toEqual([0, expect.any(String)]);
  return JSON.parse(stdout);
}

/** Six matches of one player. `play` is called for each, and gives the cells of each tick in turn. */
function recordingOf(state, play) {
  const rows = [0, 1, 2, 3, 4, 5].flatMap((match) => {
    const next = play(createRandom(match));
    return Array.from({ length: 400 }, (_, tick) => `${match},p,${tick},${next(tick)}\n`);
  });
  return folderWith({
    'recording.json': { tickRate: 60, inputs: {}, state },
    'play.csv': `match,player,tick,${Object.keys(state)}\n${rows.join('')}`,
  });
}

test('a side view is learned by all four AIMs, and its radius holds on new players', async () => {
  const trained = await train(hopGame({ matches: 16 }).write(folderWith()), '--samples', '100000');
  expect(manifestOf(trained)).toMatchObject({
    version: 3,
    layout: { name: 'hop' },
    training: {
      dataHash: expect.stringMatching(/^[0-9a-f]{64}$/),
      seed: 1,
      rows: 28_800,
      heldOut: 'matches',
    },
    features: { view: { frame: { kind: 'world' } } },
  });
  const { gaps, aims } = await evaluate(hopGame({ seed: 2 }).write(folderWith()), trained, '6,14');
  for (const { ratioToLinear, ratioToBestClassic, radius } of gaps) {
    expect(ratioToLinear.value).toBeLessThan(0.47);
    expect(ratioToBestClassic.value).toBeLessThan(0.6);
    expect(Math.abs(radius.coverage.value - 0.9)).toBeLessThan(0.03);
  }
  expect(aims['gse-ai'].ratio.value).toBeLessThan(0.95);
  expect(aims['be-ai'].ratio.value).toBeLessThan(0.95);
  expect(aims['re-ai'].ratio.value).toBeLessThan(0.95);
});

test('a driving game with no inputs, uneven rows and teleports is learned in its own frame', async () => {
  const trained = await train(
    driveGame({ inputs: false, matches: 8 }).write(folderWith()),
    '--samples',
    '50000',
  );
  expect([trained.forecast.frame, Object.keys(trained.models).sort()]).toEqual([
    'heading',
    ['be-ai', 'pe-ai', 're-ai'],
  ]);
  const { gaps, aims } = await evaluate(
    driveGame({ inputs: false, seed: 2, matches: 3 }).write(folderWith()),
    trained,
    '6',
  );
  expect(gaps[0].ratioToBestClassic.value).toBeLessThan(0.8);
  expect(aims['pe-ai'].columns.find(({ name }) => name === 'heading').ratio).toBeLessThan(0.6);
});

test('where dead reckoning or no change is right, the twin uses it', async () => {
  const state = { x: { kind: 'position' }, team: { kind: 'category', engine: 'rules' } };
  const recording = recordingOf(state, (random) => {
    const speed = 1 + Math.floor(random() * 9);
    return (tick) => [tick * speed, 'same'];
  });
  const trained = await train(recording, '--samples', '10000');
  const { motion, columns } = manifestOf(trained);
  expect(motion.gaps.map(({ method }) => method)).not.toContain('learned');
  expect(columns[0].columns).toMatchObject([{ name: 'team', learnedError: 0, classicError: 0 }]);
  const { stdout } = await aif(['predict', recording, '--model', trained.model, '--ahead', '7']);
  const [speed] = stdout
    .split('\n')
    .filter((line) => line.startsWith('0,p,1,'))
    .map((line) => line.split(',')[4] / 8);
  expect(stdout).toContain(`0,p,100,7,${107 * speed}\n`);
});

test('a game of angles alone is learned across their wrap, and repeats from a seed', async () => {
  const recording = recordingOf({ yaw: { kind: 'angle', period: 360, engine: 'physics' } }, (random) => {
    const turn = random() < 0.5 ? 3 : -3;
    return (tick) => ((((tick * turn + 180) % 360) + 360) % 360) - 180;
  });
  const results = [];
  for (const seed of ['1', '1', '2'])
    results.push(await train(recording, '--samples', '15000', '--seed', seed));
  expect(results[1].version).toBe(results[0].version);
  expect(results[2].version).not.toBe(results[0].version);
  expect(results[0]).toMatchObject({ isRepeatable: true, forecast: { gaps: [] } });
  expect(results[0].models['pe-ai'].learnedError).toBeLessThan(0.2);
  const { stdout } = await aif(['predict', recording, '--model', results[0].model, '--ahead', '20', '--all']);
  const yaws = stdout
    .trim()
    .split('\n')
    .slice(1)
    .map((line) => Number(line.split(',').at(-1)));
  expect(yaws.filter((yaw) => !(yaw >= -180 && yaw <= 180))).toEqual([]);
});

test('context that steers is found and mirrored, behind more columns than are whitened at once', async () => {
  const flat = Array.from({ length: 230 }, (_, at) => [`n${at}`, { kind: 'number' }]);
  const state = { x: { kind: 'position' }, ...Object.fromEntries(flat), wind: { kind: 'number' } };
  const recording = recordingOf(state, (random) => {
    let x = 0;
    let wind = 0;
    return (tick) => {
      x += wind;
      wind = random() < 0.5 ? 1 : -1;
      return [x, ...flat.map(() => tick % 2), wind];
    };
  });
  const {
    features: { view },
    motion,
  } = manifestOf(await train(recording, '--no-detector', '--samples', '30000'));
  expect(view.mirror).toEqual({ axis: 0, sided: [231] });
  expect(motion.shape.widths[0]).toBeGreaterThan(320);
  expect(motion.gaps[0].errors.learned / motion.gaps[0].errors.hold).toBeLessThan(0.3);
});

test('the radius holds between the gap lengths that were learned, where positions come in steps', async () => {
  const recording = recordingOf({ x: { kind: 'position' } }, (random) => {
    let x = 0;
    return (tick) => (x += tick % 4 === 0 ? 4 + random() : 0);
  });
  const { gaps } = await evaluate(recording, await train(recording, '--samples', '40000'), '4,5,7,8');
  for (const { radius } of gaps) expect(Math.abs(radius.coverage.value - 0.9)).toBeLessThan(0.05);
});

test('rare walking is not taken for a teleport, and teleports do not tune dead reckoning', async () => {
  const trainOn = async (play) =>
    manifestOf(await train(recordingOf({ x: { kind: 'position' } }, play), '--samples', '1'));
  let matches = 0;
  const idle = await trainOn((random) => {
    const walks = matches++ % 3 === 0;
    return (tick) => (walks ? Math.min(9, Math.max(0, tick - 100)) : 0) + random() / 1000;
  });
  expect(idle.outline.teleportSpeed).toBeCloseTo(1.5);
  const jumpy = await trainOn((random) => {
    let x = 0;
    let speed = 0;
    return () => {
      speed += random() - 0.5;
      const teleport = random() < 0.005 ? 1e5 : 0;
      return (x += speed + teleport);
    };
  });
  expect(jumpy.tuning.linear.velocityTicks).toBe(1);
});

test('training says what it left to classic methods and what it replaced', async () => {
  const recording = recordingOf({ x: { kind: 'position' } }, () => (tick) => 2e6 + tick);
  const { model, version } = await train(recording, '--samples', '1');
  const { stdout } = await aif(['train', recording, '--model', model, '--samples', '1', '--seed', '2']);
  expect(stdout).toContain('did no worse: linear at gaps of 1 to 60\n');
  expect(stdout).toContain(`as the model ${join(model, version)}\n`);
  expect((await aif(['predict', recording, '--model', join(model, version)])).status).toBe(0);
});

test('Ctrl-C saves a model that predicts', async () => {
  const recording = hopGame({ matches: 4, ticks: 200 }).write(folderWith());
  const model = join(folderWith(), 'model');
  const { child, printed, ended } = startAif([
    'train',
    recording,
    '--model',
    model,
    '--minutes',
    '60',
    '--samples',
    '9000000',
    '--json',
  ]);
  await printed(/Training on/);
  child.kill('SIGINT');
  expect(JSON.parse((await ended).stdout)).toMatchObject({ status: 'stopped', isRepeatable: false });
  const { stdout } = await aif(['predict', recording, '--model', model, '--ahead', '6']);
  expect(stdout.match(/^m\d+,p\d,\d+,6,[-\d.e]+,[-\d.e]+$/gm)).toHaveLength(2400);
  expect((await runMatch({ model })).error).toMatch(/trained for "hop", and does not fit "arena"/);
});

test('too little play, an empty axis, and nothing to predict, are refused by name', async () => {
  const few = hopGame({ matches: 1, ticks: 10 }).write(folderWith());
  const idle = recordingOf({ map: { kind: 'category' } }, () => () => 'dust');
  const flat = recordingOf({ x: { kind: 'position' }, z: { kind: 'position' } }, () => (tick) => [tick, '']);
  for (const [recording, message] of [
    [flat, 'position "z" is empty'],
    [few, 'too little real play to train on (30 rows)'],
    [idle, 'declares nothing to predict'],
  ])
    expect(await aif(['train', recording, '--model', folderWith()])).toMatchObject({
      status: 2,
      stderr: expect.stringContaining(message),
    });
});

test('a trace of the arena, and its export, each give one model for spg-online and for predict', async () => {
  const trace = await recordBots({ players: 4, ticks: 150 });
  const recording = join(folderWith(), 'recording');
  await aif(['trace', 'export', trace, '--format', 'recording', '--output', recording]);
  for (const source of [trace, recording]) {
    const { model, models, forecast } = await train(source, '--samples', '3000');
    expect([Object.keys(models).length, forecast.rows]).toEqual([4, 600]);
    expect((await runMatch({ model, ticks: 20 })).status).toBe('completed');
    expect(
      (await aif(['predict', recording, '--model', model, '--ahead', '6'])).stdout.split('\n'),
    ).toHaveLength(602);
  }
});

test('--minutes is used, and the samples that it reports give the same model again, byte for byte', () => {
  // The fixture trains by a fake clock, which advances each time that it is read.
  const args = [packagePath('test/fixtures/timed-training.js'), hopGame().write(folderWith()), folderWith()];
  const { timed, repeated } = JSON.parse(execFileSync(process.execPath, args, { encoding: 'utf8' }));
  expect(timed.seconds).toBeGreaterThan(0.4 * timed.allowedSeconds);
  expect(timed.seconds).toBeLessThanOrEqual(timed.allowedSeconds);
  expect(timed).toMatchObject({ isRepeatable: true, version: repeated.version, detector: { twin: {} } });
});
