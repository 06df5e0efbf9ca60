import { join } from 'node:path';
import { GAMES } from '../../../games/index.js';
import { column, syncTest } from '../../../spg/index.js';
import { folderWith } from '../../support/files.js';
import { RACE } from '../../support/games.js';
import { aif } from '../../support/processes.js';

/** Pong, whose rules set `wins` to what `make()` gives for each frame. */
function pongWith(make) {
  const create = (options) => {
    const game = GAMES.pong.create(options);
    const wins = make();
    return {
      ...game,
      engines: {
        ...game.engines,
        rules: (frame) => ({ columns: { wins: wins(frame, column(frame.actors, 'wins')) } }),
      },
    };
  };
  return syncTest({ ...GAMES.pong, create }, { players: 2, ticks: 60 });
}

test.each(Object.keys(GAMES))('%s passes, and calls nothing inexact', (game) => {
  expect(syncTest(GAMES[game], { ticks: 100 })).toEqual({
    ticks: 100,
    hash: expect.any(String),
    inexact: [],
  });
});

test('state outside the frame is found at the tick at which it first matters', () => {
  const { fault, ticks } = pongWith(() => {
    let calls = 0;
    return ({ tick }, wins) => (calls++, tick < 40 ? wins : wins.map((_, row) => row * calls));
  });
  expect([ticks, fault]).toEqual([
    40,
    {
      kind: 'differs',
      tick: 40,
      engine: 'rules',
      field: 'actors[1].wins',
      expected: '41',
      found: expect.any(String),
    },
  ]);
});

test('an engine that writes into its frame is found, also through an array that it returned earlier', () => {
  const late = pongWith(
    () =>
      ({ tick }, wins) =>
        tick === 30 ? wins.fill(7) : wins,
  );
  expect(late.fault).toEqual({
    kind: 'mutates',
    tick: 30,
    engine: 'rules',
    field: 'actors[0].wins',
    expected: '0',
    found: '7',
  });
  const reused = new Float32Array(2);
  expect(
    pongWith(
      () =>
        ({ tick }) =>
          reused.fill(tick),
    ).fault,
  ).toMatchObject({ kind: 'mutates', tick: 1 });
});

test('an inexact function passes, is named, and is left as it was', () => {
  const { sin } = Math;
  const { fault, inexact } = pongWith(
    () =>
      ({ tick }, wins) =>
        wins.map(() => Math.sin(tick)),
  );
  expect([fault, inexact, Math.sin]).toEqual([undefined, ['sin'], sin]);
});

test("the command passes a user's game, and fails one that draws on Math.random", async () => {
  const impure = `import race from './race.js';
    export default { ...race, create(options) {
      const game = race.create(options);
      const physics = (frame) => ({ columns: { x: Float32Array.from(frame.actors.ids, Math.random) } });
      return { ...game, engines: { ...game.engines, physics } };
    } };`;
  const cwd = folderWith({
    'race.js': RACE,
    'index.js': impure,
    'key/race.js': RACE,
    'key/index.js': impure.replace('...game,', "...game, key: { columns: ['scor'] },"),
  });
  const [good, bad, key] = await Promise.all([
    aif(['synctest', join(cwd, 'race.js'), '--ticks', '50', '--json']),
    aif(['synctest', '.'], { cwd }),
    aif(['synctest', './key'], { cwd }),
  ]);
  expect([good.status, JSON.parse(good.stdout)]).toMatchObject([0, { passed: true, ticks: 50 }]);
  expect([bad.status, bad.stdout]).toEqual([
    1,
    expect.stringContaining('.: at tick 0, the physics engine gave two results: actors[0].x was'),
  ]);
  expect([key.status, key.stderr]).toEqual([
    2,
    expect.stringContaining(`key.columns: the layout's state has no "scor"`),
  ]);
});
