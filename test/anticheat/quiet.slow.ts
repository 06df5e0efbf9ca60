// Quiet cheats and patches in the simulated shooter, in an audit and in the sidecar.
import { join } from 'node:path';
import { playShooter, SHOOTER_CHEATS, writeShooterRecording } from '../../bench/shooter/recording.js';
import { dial, startSidecar, tick } from '../sidecar/support.js';
import { folderWith } from '../support/files.js';
import { train } from '../support/spg.js';
import { syntheticGame } from '../support/synthetic-games.js';
import { audit } from './support.js';

const PLAYERS = 3;

/** New matches, in which `scaleOf` gives each player's factors on the ground plane and on height. */
function scaledPlay(scaleOf, options) {
  const { layout, matches } = playShooter({ seed: 2, players: PLAYERS, seconds: 40, ...options });
  const names = [...Object.keys(layout.inputs), ...Object.keys(layout.state)];
  const rows = matches.flatMap(({ name: match, players }, nth) =>
    [...players[0].ticks].flatMap((tick, row) =>
      players.map(({ columns }, seat) => {
        const [ground = 1, y = ground] = scaleOf(nth, seat) ?? [];
        const factors = { x: ground, z: ground, y };
        const cells = columns.map((values, at) => values[row] * (factors[names[at]] ?? 1));
        return { match, player: `${nth}.${seat}`, tick, cells };
      }),
    ),
  );
  return syntheticGame(layout, rows);
}

const flaggedIn = ({ players }) => players.flatMap(({ flagged, player }) => (flagged ? player : [])).sort();

/** Plays a game's matches into a sidecar, all at once or one after another. */
async function serve({ layout, columns, rows }, { isConcurrent }) {
  const inputCount = Object.keys(layout.inputs).length;
  const requests = [];
  for (let at = 0; at < rows.length; at += PLAYERS) {
    const players = rows.slice(at, at + PLAYERS).map(({ player, cells }) => {
      const named = cells.map((cell, column) => [columns[column], cell]);
      const [inputs, state] = [named.slice(0, inputCount), named.slice(inputCount)].map(Object.fromEntries);
      return { player, inputs, state };
    });
    requests.push(tick(rows[at].match, rows[at].tick, players));
  }
  if (isConcurrent) requests.sort((a, b) => a.tick - b.tick);
  const ends = [...new Set(rows.map(({ match }) => match))].map((match) => ({
    version: 1,
    type: 'end',
    match,
  }));
  const { url, logs } = await startSidecar({ model, policy: 'kick', scorePercent: 0 });
  const { ask } = await dial(url);
  const verdicts = [];
  for (const all = [...requests, ...ends]; all.length > 0;)
    for (const reply of await Promise.all(all.splice(0, 200).map(ask)))
      verdicts.push(...(reply.verdicts ?? []));
  const raised = verdicts.filter(({ flagged }) => flagged);
  return {
    raised,
    players: [...new Set(raised.map(({ player }) => player))].sort(),
    log: logs.map(({ msg }) => msg).join('\n'),
  };
}

let model;
beforeAll(async () => {
  const honest = await writeShooterRecording(join(folderWith(), 'honest'), {
    matches: 8,
    players: 4,
    seconds: 60,
  });
  ({ model } = await train(honest, '--samples', '60000'));
});

test('5% more speed and 10% more height are flagged, in the sidecar as in an audit', async () => {
  const game = scaledPlay(
    (match, seat) =>
      (seat === 0 &&
        [
          [1.05, 1],
          [1, 1.1],
        ][match]) ||
      undefined,
    { matches: 3 },
  );
  const result = await audit(game.write(folderWith()), model);
  expect([flaggedIn(result), result.stale]).toEqual([['0.0', '1.0'], []]);
  const [fast, high] = ['0.0', '1.0'].map((name) => result.players.find(({ player }) => player === name));
  expect(fast.reasons.join()).toMatch(
    /moved faster than honest players do in the same state, by at least [3-5]\.\d%/,
  );
  expect(high.reasons.join()).toMatch('fell with more gravity');

  const { raised } = await serve(game, { isConcurrent: true });
  for (const {
    player,
    flags: [flag],
  } of [fast, high])
    expect(raised.find((verdict) => verdict.player === player)).toMatchObject({
      toTick: flag.tick,
      action: 'kick',
    });
  expect(new Set(raised.map(({ player }) => player)).size).toBe(2);
});

test('half gravity and taking no damage are flagged with their reasons', async () => {
  const cheats = [SHOOTER_CHEATS.lowGravity, SHOOTER_CHEATS.god];
  const folder = await writeShooterRecording(join(folderWith(), 'play'), {
    seed: 3,
    matches: 1,
    seconds: 180,
    cheats,
  });
  const { players } = await audit(folder, model);
  const reasons = players
    .filter(({ flagged }) => flagged)
    .map(({ label, reasons }) => [label, reasons.join()]);
  expect(Object.fromEntries(reasons)).toEqual({
    'low-gravity': expect.stringMatching('fell with less gravity'),
    god: expect.stringMatching('took damage in "health" 0% as often'),
  });
});

describe('when everyone is 10% faster', () => {
  const game = scaledPlay(() => [1.1], { matches: 3 });

  test('an audit calls the model stale and flags nobody, unless it is told to trust the model', async () => {
    const folder = game.write(folderWith());
    const [result, trusting] = await Promise.all([
      audit(folder, model),
      audit(folder, model, '--trust-model'),
    ]);
    expect(flaggedIn(result)).toEqual([]);
    expect(result.stale[0]).toMatchObject({ side: 'high', players: 9, matches: 3 });
    expect(result.notes[0]).toMatch(/^The model is stale.*aif train --from/);
    expect([flaggedIn(trusting).length, trusting.stale]).toEqual([9, []]);
  });

  test.each([true, false])('the sidecar does the same, with concurrent matches: %s', async (isConcurrent) => {
    const { players, log } = await serve(game, { isConcurrent });
    expect(players).toEqual([]);
    expect(log).toMatch('The model is stale');
  });
});

test('a lobby full of cheats among honest ones is flagged, and the sidecar reports it without a kick', async () => {
  const game = scaledPlay((match) => (match === 2 ? [1.1] : undefined), { matches: 3 });
  const result = await audit(game.write(folderWith()), model);
  expect([flaggedIn(result), result.stale]).toEqual([['2.0', '2.1', '2.2'], []]);
  const { players, raised } = await serve(game, { isConcurrent: false });
  expect(players).toEqual(flaggedIn(result));
  expect(raised.filter(({ action }) => action !== 'report')).toEqual([]);
});
