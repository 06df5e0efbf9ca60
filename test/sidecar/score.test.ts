import { join } from 'node:path';
import { packagePath } from '../../aif/platform/paths.js';
import { replayTrace } from '../../aif/tools/replay/replay.js';
import { liveScorePanel } from '../../spg/server/dashboard/live-score.js';
import { RECENT, RecentScore } from '../../spg/sidecar/score/recent-score.js';
import { MAX_GAPS_PER_BATCH, MAX_PENDING, Scorer } from '../../spg/sidecar/score/scorer.js';
import { servedGame } from '../../spg/sidecar/served-game.js';
import { moduleOf } from '../support/chains.js';
import { panelOf, startWithDashboard } from '../support/dashboard.js';
import { folderWith } from '../support/files.js';
import { range, started, untilRead } from '../support/workflows.js';
import { holdingPeAi, untilScored, walk } from './score-support.js';
import { dial, LAYOUT, layoutFile, newHandler, row, startSidecar, tick } from './support.js';

/** A handler and its scorer. `idle` answers the open questions for the twin. */
function newScoring({ layout = LAYOUT, share = 1 } = {}) {
  const game = servedGame(layout);
  const questions = [];
  const reports = [];
  const scorer = new Scorer(game, share, {
    ask: (scenes) => questions.push(scenes),
    report: (scores) => reports.push(scores),
  });
  const { handler, batch } = newHandler({ layout, onScoreInput: (input) => scorer.add(input) });
  const idle = () => {
    scorer.proceed();
    for (const scenes of questions.splice(0)) scorer.receive(game.classic.predict(scenes));
  };
  const all = (key) => reports.flatMap((report) => report[key]);
  const skipped = () => all('counts').reduce((sum, counts) => sum + counts.skipped, 0);
  return { handler, scorer, batch, idle, questions, reports, all, skipped };
}

/** The gaps that these requests get scored, each as its ticks and dead reckoning's error. */
function scored(requests, options) {
  const { batch, idle, all } = newScoring(options);
  for (const request of requests) {
    expect(batch([request]).replies[0].type).toBe('predictions');
    idle();
  }
  return [
    ...all('gaps').map(({ gapMs, classicError }) => [Math.round(gapMs * 0.06), classicError]),
    ...all('teleports').map(() => 'teleport'),
  ];
}

/** "a" moves 1 a tick up to tick 9, and is silent up to tick 12. */
const SILENT = range(13).map((at) => tick('m', at, at < 10 ? [row('a', at)] : []));
const stepping = (ticks, xAt) =>
  ticks.map((at) => tick('m', at, xAt(at) === undefined ? [] : [row('a', xAt(at))]));

describe('what is scored', () => {
  test.each([
    ['the row that ends a silence, at its own tick', [tick('m', 13, [row('a', 15)])], [[4, 2]]],
    ['a tick that was never asked about', [tick('m', 20, [row('a', 23)], { want: [] })], [[11, 3]]],
    ['a late row, at the tick that it carries', [tick('m', 13, [row('a', 13, { tick: 12 })])], [[3, 1]]],
    [
      'a burst of late rows once, from the history before it',
      [
        tick(
          'm',
          13,
          range(4, 10).map((at) => row('a', 2 * at - 9, { tick: at })),
        ),
      ],
      [[4, 4]],
    ],
    [
      'a gap once, though its rows or its last row come again',
      [13, 14, 13].map((at, index) => tick('m', at, [row('a', 15, { tick: index === 1 ? 11 : 13 })])),
      [[4, 2]],
    ],
    ['no corrected row', [tick('m', 13, [row('a', 15, { corrected: true })])], []],
    ['no row without a position', [tick('m', 13, [row('a', null)])], []],
    ['nothing across rounds', [tick('m', 13, [row('a', 15)], { round: 2 })], []],
    ['nothing across a reused id', [tick('m', 12, [], { left: ['a'] }), tick('m', 13, [row('a', 15)])], []],
    ['nothing when an id is reused at once', [tick('m', 13, [row('a', 900)], { left: ['a'] })], []],
    ['no absence that is too long to predict', stepping([200, 320], (at) => (at > 300 ? at : undefined)), []],
    ['a teleport only as a count', [tick('m', 13, [row('a', 900)])], ['teleport']],
  ])('%s', (_, next, expected) => expect(scored([...SILENT, ...next])).toEqual(expected));

  test('a death only as a count', () => {
    const layout = {
      ...LAYOUT,
      alive: 'lives',
      state: { ...LAYOUT.state, lives: { kind: 'number', engine: 'rules' } },
    };
    const at = (x, lives) => tick('m', x, [{ player: 'a', state: { x, y: 0, lives } }]);
    expect(scored([at(0, 1), at(1, 1), tick('m', 2), at(3, 0)], { layout })).toEqual(['teleport']);
  });

  test('rows that are several ticks apart only where a step had none', () => {
    const everyThird = range(10).map((step) => 3 * step);
    expect(scored(stepping(everyThird, (at) => (at === 15 ? undefined : at)))).toEqual([[6, 0]]);
  });

  test('nothing of a player who is always equally late', () =>
    expect(scored(range(20).map((at) => tick('m', at + 3, [row('a', at, { tick: at })])))).toEqual([]));

  test('a silence that spans a snapshot, and none that a replica replays', () => {
    const first = newScoring();
    first.batch(SILENT);
    const { handler, batch, idle, all } = newScoring();
    handler.restore(first.handler.snapshot());
    batch([tick('m', 13, [row('a', 15)])]);
    handler.catchUp(
      [tick('m', 14), tick('m', 15, [row('a', 16)])].map((each) => JSON.stringify(each)),
      0,
    );
    batch([tick('m', 16, [row('a', 17)])]);
    idle();
    expect(all('gaps')).toMatchObject([{ classicError: 2 }]);
  });
});

describe('the cost of scoring', () => {
  const everyOther = (count) => stepping(range(2 * count + 1), (at) => (at % 2 === 0 ? at * at : undefined));

  /** Gives each request a batch of its own, and lets the twin answer after every `every` of them. */
  function play(scoring, requests, every = 1) {
    for (const [at, request] of requests.entries()) {
      scoring.batch([request], { id: String(request.tick) });
      scoring.scorer.proceed();
      if (at % every === 0) scoring.idle();
    }
    scoring.idle();
    return scoring;
  }

  test('keeps to its budget, and counts the gaps that it leaves out', () => {
    const { all, skipped } = play(newScoring({ share: 0.02 }), everyOther(2000));
    // The saved budget pays for 16 questions, and each further one takes 392 rows.
    expect([all('gaps').length, skipped()]).toEqual([22, 1978]);
  });

  test('takes a sample from all of a large batch', () => {
    const { batch, idle, all, skipped } = newScoring();
    batch(everyOther(10 * MAX_GAPS_PER_BATCH));
    idle();
    expect(all('gaps').map(({ index }) => index)).toEqual(range(MAX_GAPS_PER_BATCH).map((at) => 10 * at));
    expect(skipped()).toBe(9 * MAX_GAPS_PER_BATCH);
  });

  test('gives the same reports however late the twin answers', () => {
    const [prompt, late] = [1, 25].map((every) => play(newScoring({ share: 0.2 }), everyOther(300), every));
    expect(prompt.skipped()).toBeGreaterThan(0);
    expect(late.reports).toEqual(prompt.reports);
  });

  test('goes on from a snapshot with its budget and its open question', () => {
    const requests = everyOther(30);
    const [first, second, whole] = range(3).map(() => newScoring({ share: 0.02 }));
    play(first, requests.slice(0, 20));
    first.batch([requests[20]], { id: '20' });
    second.handler.restore(first.handler.snapshot());
    second.scorer.restore(structuredClone(first.scorer.snapshot()));
    play(second, requests.slice(21));
    expect([...first.reports, ...second.reports]).toEqual(play(whole, requests).reports);
  });

  test('is bounded in memory if the twin is silent, and goes on when it answers again', () => {
    const scoring = newScoring();
    const requests = everyOther(200);
    for (const request of requests.slice(0, -2)) {
      scoring.batch([request], { id: String(request.tick) });
      scoring.scorer.proceed();
    }
    expect(scoring.scorer.snapshot().pending).toHaveLength(MAX_PENDING);
    scoring.questions.length = 0;
    expect(play(scoring, requests.slice(-2)).all('gaps')).toMatchObject([{ batch: '400' }]);
    expect(scoring.scorer.snapshot().pending).toEqual([]);
  });
});

test('a recorded run replays, with its score', async () => {
  const record = join(folderWith(), 'run.mcap');
  const { url, run } = await startSidecar({}, { record });
  const { ask } = await dial(url);
  for (const request of walk('m', range(201))) await ask(request);
  await untilScored(run, 40);
  expect((await run.stop()).outputs.Summary.scores).toMatchObject([{ gaps: 19, skipped: 21 }]);
  for (const part of ['Forecaster', 'Handler'])
    expect(await replayTrace(record, { only: [part], bus: 'inline' })).toMatchObject({ status: 'agrees' });
});

describe('the recent score', () => {
  const scores = (count, gap, model = 'v1') => ({
    model,
    gaps: range(count).map(() => ({ gapMs: 50, twinError: 1, classicError: 2, radius: 1.5, ...gap })),
    teleports: [],
    counts: [],
  });
  const wordsOf = (recent, nowMs = 0) =>
    liveScorePanel(recent.read(nowMs)).statements.map(({ text }) => text);

  test('follows the latest gaps, however many came before', () => {
    const recent = new RecentScore();
    expect(wordsOf(recent)).toEqual(['No gap has been scored yet.']);
    recent.add(scores(50_000), 0);
    expect(wordsOf(recent)).toEqual(["The twin's error is 50.0% below dead reckoning's."]);
    recent.add(scores(RECENT.gaps, { twinError: 2 }), 0);
    expect(wordsOf(recent)).toEqual([
      expect.stringContaining('no better than dead reckoning'),
      expect.stringContaining('radius covers too little: it holds 0.0%'),
    ]);
  });

  test.each([
    [147, 39, false],
    [790, 210, false],
    [130, 56, true],
    [760, 240, true],
  ])('warns of the radius only beyond chance: %i within and %i outside', (within, outside, isWarned) => {
    const recent = new RecentScore();
    recent.add(scores(within), 0);
    recent.add(scores(outside, { radius: 0.5 }), 0);
    expect(/covers too little.*packet loss/.test(wordsOf(recent).join(' '))).toBe(isWarned);
  });

  test('names a length of gap at which the twin gains nothing', () => {
    const recent = new RecentScore();
    recent.add(scores(500), 0);
    recent.add(scores(100, { gapMs: 400, twinError: 2, radius: 3 }), 0);
    expect(wordsOf(recent)).toEqual([
      expect.stringMatching(/but it does no better on gaps of 100 ms to 1 s/),
    ]);
  });

  test('forgets what is old, starts over with a model, and judges nothing on a few gaps', () => {
    const recent = new RecentScore();
    const unseen = [{ column: 'move', value: 'fly', rows: 3 }];
    recent.add({ ...scores(200), counts: [{ skipped: 1, unseen }] }, 0);
    expect(wordsOf(recent)[1]).toBe('The model was not trained on "fly" in move (3 rows).');
    const laterMs = RECENT.minutes * 60_000;
    expect(recent.read(laterMs)).toMatchObject({ gaps: 0, twinError: null, skipped: 0, unseen: [] });
    recent.add(scores(200), laterMs);
    recent.add(scores(5, { twinError: 9 }, 'v2'), laterMs);
    expect(recent.read(laterMs)).toMatchObject({ model: 'v2', gaps: 5, twinError: 9 });
    expect(wordsOf(recent, laterMs)).toEqual([expect.stringContaining('Too few')]);
  });
});

test('a swapped PE-AI is what is scored, in Prometheus, on the dashboard and in the Summary', async () => {
  const logs = [];
  const { run, watch } = await startWithDashboard('spg-sidecar', {
    set: { port: 0, layout: layoutFile(), scorePercent: 100 },
    swap: { 'PE-AI': holdingPeAi() },
    metrics: 0,
    onLog: ({ msg }) => logs.push(msg),
  });
  await untilRead(run, 'Gateway', () => /ws:/.test(logs.join()));
  const { ask } = await dial(/ws:\S+/.exec(logs.join(' '))[0]);
  for (const request of walk('m', range(601))) await ask(request);
  await untilScored(run, 120);

  const labels = 'run="spg-sidecar",aim="Gateway",model="none",gap="short"';
  expect((await (await fetch(run.record.metricsUrl)).text()).split('\n')).toEqual(
    expect.arrayContaining([
      '# TYPE aif_sidecar_twin_error_total counter',
      `aif_sidecar_scored_gaps_total{${labels}} 120`,
      `aif_sidecar_twin_error_total{${labels}} 540`,
      `aif_sidecar_classic_error_total{${labels}} 0`,
      `aif_sidecar_radius_gaps_total{${labels}} 120`,
      `aif_sidecar_radius_hits_total{${labels}} 60`,
    ]),
  );
  const update = await (await watch()).until((each) => panelOf(each, 'Live score').figures[3].value === 120);
  expect(panelOf(update, 'Live score').statements).toMatchObject([
    { text: expect.stringContaining('no better than dead reckoning'), tone: 'bad' },
    { text: expect.stringContaining('holds 50.0%'), tone: 'bad' },
  ]);
  const { predictions, scores } = (await run.stop()).outputs.Summary;
  expect(predictions).toBe(420);
  expect(scores).toMatchObject([
    { model: 'none', gaps: 120, twinError: 4.5, classicError: 0, coverage: 0.5 },
  ]);
});

test('with scorePercent=0, the twin is asked only for replies', async () => {
  const { url, run } = await startSidecar({ scorePercent: 0 });
  const { ask } = await dial(url);
  for (const request of walk('m', range(21))) await ask({ ...request, want: [] });
  const { outputs } = (await run.stats()).aims.find(({ name }) => name.endsWith('Handler')).readings;
  expect(outputs.find(({ name }) => name === 'Scenes').sent).toBe(0);
  expect((await run.stop()).outputs.Summary.scores).toEqual([]);
});

test("a Gateway's snapshot that has no scores still opens", async () => {
  const released =
    moduleOf(`const counts = { ticks: 7, lateTicks: 0, matches: 1, rows: 9, predictions: 2, refusals: 0 };
    const state = { ...counts, hash: 5n, batches: 7, batched: 7, largestBatch: 1 };
    return { snapshot: () => ({ format: 'sidecar-gateway/1', state }) };`);
  const { run } = await started('spg-sidecar', {
    bus: 'inline',
    set: { port: 0 },
    swap: { Gateway: released },
  });
  await run.swap({ aim: 'Gateway', implementation: packagePath('aims/sidecar-gateway') });
  expect((await run.stop()).outputs.Summary).toMatchObject({ ticks: 7, rows: 9, scores: [] });
});
