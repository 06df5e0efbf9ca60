import { createSHA256 } from 'hash-wasm';
import { defineAim } from '../../aif/sdk/index.js';
import { GAMES } from '../../games/index.js';
import { migrateScorerSnapshot } from '../../spg/evaluation/scoring/migrations/scorer-v1.js';
import { Scorer } from '../../spg/evaluation/scoring/scorer.js';
import type { MatchSummary } from '../../spg/evaluation/scoring/summary.js';
import { type MatchParams, openGame } from '../../spg/game/loader/open-game.js';
import type { GS, GSp, People, Refusals, TickReport, Truth } from '../../spg/game/messages/wire.generated.js';
import { ownSnapshot } from '../../spg/game/own-snapshot.js';

interface Shape {
  inputs: { GS: GS; Report: TickReport; Truth: Truth; GSp: GSp; Refusals: Refusals; People: People };
  outputs: { Summary: MatchSummary };
  params: MatchParams & { ticks: number };
}

export default defineAim<Shape>(async (aim) => {
  const { layout, game } = await openGame(aim, GAMES);
  const sha256 = await createSHA256();
  let scorer = new Scorer(layout, game, sha256);
  const finishIfOver = (): void => {
    if (scorer.ticks >= aim.params.ticks) aim.finish();
  };
  const add: Scorer['add'] = (tick, messages) => {
    scorer.add(tick, messages);
    finishIfOver();
  };
  aim.shareInputs();
  aim.on('GS', (state) => add(state.frame.tick, { state }));
  aim.on('Report', (report) => add(report.tick, { report }));
  aim.on('Truth', (truth) => add(truth.tick, { truth }));
  aim.on('GSp', (prediction) => scorer.addPrediction(prediction));
  aim.on('Refusals', ({ rows }) => scorer.countRefused(rows));
  aim.on('People', ({ people }) => scorer.setPeople(people.map(({ player }) => player)));
  return {
    start: finishIfOver,
    // The summary is sent however the match ends, so Ctrl-C gives the figures so far.
    stop() {
      if (scorer.partialTicks > 0)
        aim.log.warn(
          `two faults at once lost messages of ${scorer.partialTicks} ticks, so the summary covers less than the whole match`,
        );
      aim.send('Summary', scorer.summary());
    },
    // A crash loses up to a second of `oneTickError`. If the GSE or Clients dies within the same second, the
    // summary covers only the ticks that reached the scorer.
    ...ownSnapshot(
      'scorer 1',
      () => scorer.snapshot(),
      (saved) => (scorer = new Scorer(layout, game, sha256, migrateScorerSnapshot(saved))),
    ),
  };
});
