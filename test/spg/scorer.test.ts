import { createHash } from 'node:crypto';
import { createSHA256 } from 'hash-wasm';
import { Scorer } from '../../spg/evaluation/scoring/scorer.js';
import { Origin } from '../../spg/game/messages/frame.js';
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
