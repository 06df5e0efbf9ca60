import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { deserialize, serialize } from 'node:v8';
import { createSHA256 } from 'hash-wasm';
import { packagePath } from '../../aif/platform/paths.js';
import { createRandom } from '../../netcode/random.js';
import { migrateScorerSnapshot } from '../../spg/evaluation/scoring/migrations/scorer-v1.js';
import { NearestRows } from '../../spg/evaluation/scoring/nearest-rows.js';
import { Scorer } from '../../spg/evaluation/scoring/scorer.js';
import { Origin } from '../../spg/game/messages/frame.js';
import { lossyMatch } from '../support/lossy-match.js';
import { ALONE, inputRows, layout, newMatch } from '../support/match.js';
import { range } from '../support/workflows.js';

/** Scores 20 ticks, each `tick + 1` ms late, without the parts that `isLost` picks. */
async function score(isLost = () => false) {
  const { play, game } = newMatch({ place: ALONE });
  const scorer = new Scorer(layout, game, await createSHA256());
  const frames = range(20).map((tick) => {
    const { state, hadPrediction, repeatLast } = play([1, 0, 0]);
    const report = { tick, delayMs: tick + 1, hadPrediction, repeatLast };
    for (const [name, part] of Object.entries({
      state,
      report,
      truth: { tick, inputs: inputRows([1, 0, 0]) },
    }))
      if (!isLost(tick, name)) scorer.add(tick, { [name]: part });
    return state.frame;
  });
  return { scorer, frames };
}

test('the state hash is the SHA-256 of every frame, however often it is asked for', async () => {
  const { scorer, frames } = await score();
  const hash = createHash('sha256');
  for (const { ids, columns } of frames.flatMap(({ actors, objects }) => [actors, ...objects]))
    for (const array of [ids, ...columns.map(({ values }) => values)]) hash.update(array);
  const expected = hash.digest('hex').slice(0, 16);
  expect([scorer.summary().stateHash, scorer.summary().stateHash]).toEqual([expected, expected]);
});

test('the delays give their median, their 99th percentile and the late ticks', async () => {
  const { scorer } = await score();
  expect(scorer.summary()).toMatchObject({ lateTicks: 4, tickDelayMs: { median: 10, p99: 20, max: 20 } });
});

test('a message that a later one has overtaken is not waited for', async () => {
  const lost = { 3: 'state', 4: 'state', 9: 'report', 12: 'truth' };
  const { scorer } = await score((tick, name) => lost[tick] === name);
  expect([scorer.ticks, scorer.partialTicks, scorer.summary().inputs.expected]).toEqual([20, 4, 18]);
});

test('a tick needs the twin if it used an answer or lacked one', async () => {
  const { play, game } = newMatch({ place: ALONE });
  const scorer = new Scorer(layout, game, await createSHA256());
  const { real, twinInput, twinState, corrected, repeated, neutral } = Origin;
  // The last input is that of a person who has switched the twin off.
  const ticks = [[real], [twinInput], [twinState], [corrected], [repeated, false], [neutral], [repeated]];
  ticks.forEach(([origin, hadPrediction = true], tick) => {
    const { state, repeatLast } = play([1, 0, 0]);
    state.frame.inputs.origins[0] = origin;
    const truth = { tick, inputs: inputRows([1, 0, 0]) };
    scorer.add(tick, { state, truth, report: { tick, delayMs: 0, hadPrediction, repeatLast } });
  });
  expect(scorer.summary().twin).toMatchObject({ neededTicks: 4, missedTicks: 1 });
});

test.each([1, 2, 3])('the grid finds the nearest rows within reach, as a scan does, on %i axes', (axes) => {
  const random = createRandom(axes);
  // Whole numbers make ties, and the range is wider than the grid.
  const coordinate = () => Math.round(400 * (random() - 0.5));
  const coordinates = range(axes).map(() => Float32Array.from(range(500), coordinate));
  for (const reach of [0, 5, 60, Infinity]) {
    const grid = new NearestRows(coordinates, reach);
    for (const point of range(30).map(() => range(axes).map(coordinate))) {
      const squared = (row) => point.reduce((sum, at, axis) => sum + (coordinates[axis][row] - at) ** 2, 0);
      const inReach = range(500).filter((row) => squared(row) <= reach ** 2);
      expect(grid.find(point)).toEqual(inReach.sort((a, b) => squared(a) - squared(b)).slice(0, 8));
    }
  }
});

describe('in a match with late and lost input', () => {
  async function summaryOf(game, messages) {
    const scorer = new Scorer(layout, game, await createSHA256());
    for (const each of messages) scorer.add(each.report.tick, each);
    return scorer.summary();
  }

  test("a game's reach saves runs of its engines, and changes no figure", async () => {
    const map = { version: 1, tileSize: 500, walls: [] };
    const { game, messages } = lossyMatch({ players: 60, ticks: 90, map });
    const scoreWith = async (reach) => {
      let runs = 0;
      const physics = (frame) => {
        runs++;
        return game.engines.physics(frame);
      };
      const summary = await summaryOf({ ...game, reach, engines: { ...game.engines, physics } }, messages);
      return { summary, runs };
    };
    const [batched, single] = [await scoreWith(game.reach), await scoreWith(undefined)];
    expect(batched.summary).toEqual(single.summary);
    expect(batched.runs).toBeLessThan(single.runs / 2);
    // With no twin, its path is that of repeating the last input, and is not simulated again.
    expect(single.runs).toBeLessThanOrEqual(2 * single.summary.scoredTicks);
  });

  test.each([0, 8])('a snapshot of few frames is enough, with rollbackTicks=%i', async (rollbackTicks) => {
    const { game, messages } = lossyMatch({ players: 4, ticks: 90, rollbackTicks });
    const sha256 = await createSHA256();
    let scorer = new Scorer(layout, game, sha256);
    for (const each of messages) {
      scorer.add(each.report.tick, each);
      const saved = deserialize(serialize(scorer.snapshot()));
      expect(saved.frames.size).toBeLessThanOrEqual(rollbackTicks + 2);
      scorer = new Scorer(layout, game, sha256, migrateScorerSnapshot(saved));
    }
    expect(scorer.summary()).toEqual(await summaryOf(game, messages));
  });

  // The snapshot is of this same match, in a gap. The GS of tick 28, which has a rollback, is waiting to be scored.
  test('a snapshot of version 1 leads to the figures that the release gave', async () => {
    const { game, messages } = lossyMatch({ players: 2, ticks: 60 });
    const saved = deserialize(readFileSync(packagePath('test/fixtures/released/v1/scorer-snapshot.bin')));
    const scorer = new Scorer(layout, game, await createSHA256(), migrateScorerSnapshot(saved));
    scorer.add(28, { report: messages[28].report, truth: messages[28].truth });
    for (const each of messages.slice(29)) scorer.add(each.report.tick, each);
    expect(scorer.summary()).toMatchObject({
      stateHash: '640f9e52370aaa6c',
      meanError: {
        repeatLast: 2.4258649782945927,
        deadReckoning: 3.544058951445778,
        hold: 16.426670787025166,
      },
      scoredTicks: 36,
      rollbacks: { count: 15, ticks: 60 },
    });
  });
});
