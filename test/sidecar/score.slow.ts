import { liveScorePanel } from '../../spg/server/dashboard/live-score.js';
import { folderWith } from '../support/files.js';
import { startAif } from '../support/processes.js';
import { train } from '../support/spg.js';
import { driveGame } from '../support/synthetic-games.js';
import { describeWithBroker, range } from '../support/workflows.js';
import { counterOf, untilScored, walk } from './score-support.js';
import { dial, layoutFile, requestsOf, row, startSidecar, tick } from './support.js';

/** A match of the driving game, with each player silent for a third of a second in every second. */
function driving(match, { speed = 1, gear } = {}) {
  return requestsOf(driveGame({ matches: 1, ticks: 1500, seed: 2 })).map((request) => ({
    ...request,
    match,
    want: [],
    players: request.players
      .filter(({ player }) => (request.tick + 7 * player.at(-1)) % 30 >= 10)
      .map(({ state, ...rest }) => {
        const scaled = ['x', 'y', 'z'].map((axis) => [axis, state[axis] && state[axis] * speed]);
        return { ...rest, state: { ...state, ...Object.fromEntries(scaled), gear: gear ?? state.gear } };
      }),
  }));
}

describe('with a trained model', () => {
  let model;
  beforeAll(async () => {
    ({ model } = await train(driveGame().write(folderWith()), '--samples', '40000', '--no-detector'));
  });

  /** Plays the requests, and returns the recent score once it has taken in all their gaps. */
  async function scoreAfter({ url, outputs, until }, requests) {
    const { ask } = await dial(url);
    for (const request of requests) await ask(request);
    const { match, tick: last, players } = requests.findLast((each) => each.players.length > 0);
    // Scores come in order, so this long gap is the last.
    const longGaps = () => outputs.at(-1)?.byLength.long.gaps ?? 0;
    const before = longGaps();
    await ask(tick(match, last + 20));
    await ask(tick(match, last + 40, players.slice(0, 1)));
    await until(() => longGaps() > before);
    return outputs.at(-1);
  }
  const wordsOf = (score) =>
    liveScorePanel(score)
      .statements.map(({ text }) => text)
      .join(' ');

  test('the score shows a game that has become faster since training', async () => {
    const [same, faster] = await Promise.all(
      [1, 3].map(async (speed) =>
        scoreAfter(await startSidecar({ model, scorePercent: 100 }), driving('m', { speed })),
      ),
    );
    expect(same.twinError).toBeLessThan(0.9 * same.classicError);
    expect(same.coverage).toBeGreaterThan(0.8);
    expect(wordsOf(same)).toMatch(/^The twin's error is \S+ below dead reckoning's\.$/);
    expect(faster.twinError / faster.classicError).toBeGreaterThan(same.twinError / same.classicError);
    expect(faster.coverage).toBeLessThan(0.7);
    expect(wordsOf(faster)).toContain('The radius covers too little');
  });

  test('a swap begins a new score, which counts the values that the model has not seen', async () => {
    const sidecar = await startSidecar({
      layout: driveGame({ ticks: 1 }).write(folderWith()),
      scorePercent: 100,
    });
    const before = await scoreAfter(sidecar, driving('m').slice(0, 300));
    await sidecar.run.swap({ set: { model } });
    const requests = driving('n', { gear: 'Reverse' }).slice(0, 200);
    const { ask } = await dial(sidecar.url);
    for (const request of requests) await ask(request);
    const rows = requests.flatMap(({ players }) => players).length;
    while ((await counterOf(sidecar.run, 'unseen_rows', { column: 'gear' })) < rows);
    const { model: version } = await ask({ version: 1, type: 'hello' });
    expect((await sidecar.run.stop()).outputs.Summary.scores).toMatchObject([
      { model: 'none', gaps: before.gaps, twinError: before.classicError, coverage: null, unseen: [] },
      { model: version, coverage: expect.any(Number), unseen: [{ column: 'gear', value: 'reverse', rows }] },
    ]);
  });
});

test('aif run --json has the score when it is stopped', async () => {
  const set = ['port=0', `layout=${layoutFile()}`].flatMap((each) => ['--set', each]);
  const { child, printed, ended } = startAif([
    'run',
    'spg-sidecar',
    '--json',
    '--bus',
    'inline',
    '--metrics',
    '0',
    ...set,
  ]);
  let log = '';
  child.stderr.on('data', (text) => (log += text));
  await printed(/listening on ws:\S+\s/);
  const { ask } = await dial(/ws:\S+/.exec(log)[0]);
  for (const request of walk('m', range(20))) await ask(request);
  const scrape = async () => (await fetch(/http:\S+metrics/.exec(log)[0])).text();
  while (!/scored_gaps_total\{.*\} 3$/m.test(await scrape()));
  child.kill('SIGINT');
  expect(JSON.parse((await ended).stdout)).toMatchObject({
    status: 'stopped',
    outputs: { Summary: { scores: [{ model: 'none', gaps: 3, classicError: 0 }] } },
  });
});

describeWithBroker('each gap counts once', () => {
  async function playing(set, matches) {
    const sidecar = await startSidecar({ scorePercent: 100, ...set }, { bus: 'nats' });
    const { ask } = await dial(sidecar.url);
    const play = async (ticks) => {
      for (const at of ticks) await Promise.all(matches.flatMap((match) => walk(match, [at])).map(ask));
    };
    return { ...sidecar, play };
  }
  /** Scores come in order, so once this medium gap has been counted, so has any repeat before it. */
  async function endWithMediumGap({ run, url }, match) {
    const { ask } = await dial(url);
    for (const at of [0, 1, 2, 20]) await ask(tick(match, at, at === 2 ? [] : [row('a', at)]));
    while ((await counterOf(run, 'scored_gaps', { gap: 'medium' })) === 0);
    return (await run.stop()).outputs.Summary.scores[0].byLength.short.gaps;
  }

  test('though a restarted Forecaster handles its last batches again', async () => {
    const sidecar = await playing({}, ['m']);
    await sidecar.play(range(51));
    await untilScored(sidecar.run, 10);
    process.kill(sidecar.pidOf('Forecaster'), 'SIGKILL');
    await sidecar.play(range(50, 51));
    expect(await endWithMediumGap(sidecar, 'last')).toBe(20);
  });

  test('over all replicas, though one that was frozen handles a batch that has gone to another', async () => {
    const sidecar = await playing({ replicas: 2, failoverMs: 500 }, ['m0', 'm1']);
    const { run, play, pidOf, until, logged } = sidecar;
    await play(range(44));
    await untilScored(run, 16);
    process.kill(pidOf('Forecaster[1]'), 'SIGSTOP');
    await play(range(57, 44));
    process.kill(pidOf('Forecaster[1]'), 'SIGCONT');
    await until(() => logged(/replica 1 is back/));
    await untilScored(run, 40);
    expect(await endWithMediumGap(sidecar, 'last')).toBe(40);
  });

  test('and the Summary keeps them through a restart of the Gateway', async () => {
    const { run, play, pidOf, until, logs, address, url } = await playing({}, ['m']);
    await play(range(51));
    await untilScored(run, 10);
    // Enough events for a checkpoint.
    const { ask } = await dial(url);
    for (const at of range(600)) await ask(tick('empty', at));
    process.kill(pidOf('Gateway'), 'SIGKILL');
    await until(() => logs.filter(({ msg }) => msg.startsWith('listening on')).length === 2);
    expect(await counterOf(run, 'scored_gaps')).toBe(0);
    expect(await endWithMediumGap({ run, url: address() }, 'last')).toBe(10);
  });
});
