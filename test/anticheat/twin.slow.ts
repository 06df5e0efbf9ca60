// The twin layer, trained on honest play of a synthetic game: on recordings, in the sidecar, and in the report.
import { packagePath } from '../../aif/platform/paths.js';
import { SidecarClient } from '../../spg/sidecar/client/index.js';
import { closedAfterTest, dial, requestsOf, startSidecar } from '../sidecar/support.js';
import { folderWith } from '../support/files.js';
import { aif } from '../support/processes.js';
import { train } from '../support/spg.js';
import { hopGame } from '../support/synthetic-games.js';
import { describeWithBroker, range } from '../support/workflows.js';
import { audit, withCheat } from './support.js';

const [JUMP, X] = [1, 2];
const fresh = hopGame({ matches: 1, ticks: 2400, players: 2, seed: 2 });

/** The fresh match under another name, with p1's rows changed. One that becomes undefined is lost. */
const variant = (match, change) =>
  fresh.rows.flatMap((row) => {
    const cells = row.player === 'p1' ? change(row.cells, row.tick) : row.cells;
    return cells ? { ...row, match, cells } : [];
  });
const turbo = (cells, tick) => cells.with(JUMP, tick % 2);
const teleported = (cells, tick) => cells.with(X, cells[X] + 40 * (Math.floor(tick / 300) % 2));
const isNearTeleport = (tick) => (tick + 2) % 300 < 4;

let model, honest;
beforeAll(async () => {
  const game = hopGame({ matches: 8, ticks: 2400, players: 2 });
  ({ model } = await train(game.write(folderWith()), '--samples', '15000'));
  honest = fresh.write(folderWith());
});

test.each([
  ['scale', /faster than honest players|harder than the twin predicted/],
  ['teleport', /jumped further in one step/],
  ['turbo', /pressed or released "jump" 60 times a second/],
  ['clock', /states of a fixed length too soon/],
])('%s is flagged with its reason, and the opponent is not', async (cheat, reason) => {
  const { players, labels } = await audit(await withCheat(honest, cheat), model);
  expect(players).toMatchObject([
    { label: cheat, flagged: true, reasons: expect.arrayContaining([expect.stringMatching(reason)]) },
    { flagged: false, flags: [] },
  ]);
  expect(labels.auc.value).toBe(1);
});

describe('what is evidence', () => {
  let of;
  beforeAll(async () => {
    const looped = fresh.rows.filter(({ player }) => player === 'p1').slice(600, 720);
    const changes = {
      honest: (cells) => cells,
      teleports: teleported,
      'teleports in gaps': (cells, tick) => (isNearTeleport(tick) ? undefined : teleported(cells, tick)),
      lags: (cells, tick) => (tick % 47 < 15 || tick % 7 === 0 ? undefined : cells),
      rests: () => [0, 0, 5, 0, 'stand', 100, 'light'],
      loops: (_, tick) => looped[tick % 120].cells,
    };
    const rows = Object.entries(changes).flatMap(([match, change]) => variant(match, change));
    ({ of } = await audit(fresh.write(folderWith(), rows), model));
  });

  test.each(['honest', 'teleports in gaps', 'lags', 'rests'])('a player who %s is not flagged', (match) =>
    expect(of(match, 'p1').score).toBeLessThan(0.75),
  );

  test('the same teleports are flagged when their rows are there', () =>
    expect(of('teleports', 'p1').flagged).toBe(true));

  test('input that repeats exactly is given as a reason', () =>
    expect(of('loops', 'p1').reasons.join()).toMatch('repeated earlier input exactly'));
});

test('the order of columns and rows, and how the file was saved, change nothing', async () => {
  const { layout, csv } = fresh;
  const rows = fresh.rows.filter(({ tick }) => tick < 600);
  const [header, ...lines] = csv(rows).trim().split('\n');
  const saved = [header.toUpperCase(), ...lines.reverse()].map((line) => line.split(',').reverse().join(';'));
  const other = folderWith({
    'recording.json': { ...layout, inputs: Object.fromEntries(Object.entries(layout.inputs).reverse()) },
    'play.csv': `\uFEFF${saved.join('\r\n')}\r\n\r\n`,
  });
  const [usual, unusual] = await Promise.all([
    audit(fresh.write(folderWith(), rows), model),
    audit(other, model),
  ]);
  expect(unusual.players).toEqual(usual.players);
});

test('a match of over 4,096 players is read to its end', async () => {
  const own = fresh.rows.filter(({ player, tick }) => player === 'p1' && tick < 60 && tick % 59 === 0);
  const rows = range(4200).flatMap((at) => own.map((row) => ({ ...row, player: `p${at}` })));
  expect((await audit(fresh.write(folderWith(), rows), model)).players).toHaveLength(4200);
});

test('a model of another game, or with no detector, is refused with the remedy', async () => {
  const v1 = (name) => packagePath('test/fixtures/released/v1', name);
  const refusals = await Promise.all([
    aif(['audit', v1('recording'), '--model', model]),
    aif(['audit', v1('recording'), '--model', v1('forecast')]),
  ]);
  expect(refusals).toMatchObject([
    { status: 2, stdout: '', stderr: expect.stringMatching('trained for "hop", and does not fit "drive"') },
    { status: 2, stdout: '', stderr: expect.stringMatching('holds no cheat detector. Train it again') },
  ]);
});

describe('the sidecar', () => {
  const rows = variant('m', turbo).filter(({ tick }) => tick < 600);
  const requests = requestsOf({ ...fresh, rows });
  let flag;
  beforeAll(async () => {
    [flag] = (await audit(fresh.write(folderWith(), rows), model)).of('m', 'p1').flags;
  });

  test('gives the verdict of aif audit, in its reply and on its port', async () => {
    const { url, run } = await startSidecar({ model, policy: 'kick' });
    const replies = await Promise.all(requests.map((await dial(url)).ask));
    const verdict = {
      player: 'p1',
      flagged: true,
      fromTick: flag.fromTick,
      toTick: flag.tick,
      action: 'kick',
    };
    expect(replies.flatMap(({ verdicts = [] }) => verdicts)).toMatchObject([verdict]);
    expect([replies[0].flagged, replies.at(-1).flagged]).toEqual([undefined, ['p1']]);
    expect((await run.stop()).outputs.Verdict).toMatchObject({ ...verdict, match: 'm' });
  });

  test('sends the verdict to its client', async () => {
    const verdicts = [];
    const { url } = await startSidecar({ model });
    const client = new SidecarClient({
      url,
      positions: ['x', 'y'],
      onVerdict: (each) => verdicts.push(each),
    });
    closedAfterTest(() => client.close());
    for (const { tick, players } of requests.slice(0, flag.tick + 60)) {
      client.match('m').step(tick, players);
      await client.answered();
    }
    expect(verdicts).toMatchObject([{ match: 'm', player: 'p1', action: 'report' }]);
  });

  describeWithBroker('in a process of its own', () => {
    test('keeps a flag through a crash and a swap, and stops looking when the policy is off', async () => {
      const { url, run, pidOf } = await startSidecar({ model }, { bus: 'nats' });
      const { ask } = await dial(url);
      const crashTick = flag.tick + 60;
      for (const request of requests.slice(0, crashTick)) await ask(request);
      process.kill(pidOf('Forecaster'), 'SIGKILL');
      const { flagged, verdicts } = await ask(requests[crashTick]);
      expect([flagged, verdicts]).toEqual([['p1'], undefined]);
      // A restart may rebuild the flag from the replayed requests, but a swap has only the snapshot.
      await run.swap({ set: { policy: 'correct' } });
      expect((await ask(requests[crashTick + 1])).flagged).toEqual(['p1']);
      await run.swap({ set: { policy: 'off' } });
      expect(await ask(requests[crashTick + 2])).not.toHaveProperty('flagged');
    });
  });
});
