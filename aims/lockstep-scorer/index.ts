// Watches the nodes' progress, ends the run when the match is over, and sends its summary.
import { defineAim } from '../../aif/sdk/index.js';
import { GAMES } from '../../games/index.js';
import { ownSnapshot } from '../../spg/game/own-snapshot.js';
import type { Progress } from '../../spg/sync/lockstep/wire.generated.js';
import { parseFaults } from '../../spg/sync/lockstep/workflow/faults.js';
import { type LockstepParams, openMatch } from '../../spg/sync/lockstep/workflow/open-match.js';
import { REPORT_EVERY_MS } from '../../spg/sync/lockstep/workflow/progress.js';
import { LockstepScorer, type LockstepSummary } from '../../spg/sync/lockstep/workflow/scorer.js';

interface Shape {
  inputs: { Progress: Progress };
  outputs: { Summary: LockstepSummary };
  params: LockstepParams & { correction: string; faults: string };
}

export default defineAim<Shape>(async (aim) => {
  const { match, game } = await openMatch(aim, GAMES);
  // Parsed only to refuse a bad parameter at the start.
  parseFaults(aim.params.faults, match);
  if (aim.params.correction === 'state')
    aim.log.warn(
      'correction=state has no effect: a predicted state would end determinism, so only inputs are filled',
    );
  if (aim.params.topology === 'mixed' && !game.key)
    aim.log.warn('this game marks nothing as "key", so the server only checks the peers');
  let scorer = new LockstepScorer(match, aim.log);
  aim.on('Progress', (progress) => scorer.receive(progress, aim.clock.nowMs()));
  let failure: string | undefined;
  const check = (): void => {
    const outcome = scorer.outcome(aim.clock.nowMs());
    if (!outcome.isOver) return;
    failure = outcome.failure;
    aim.finish();
  };
  return {
    start() {
      const periodMs = match.framesIn(REPORT_EVERY_MS) * match.frameMs;
      // Checks fall between two frames, so a stepped run sees the same reports on any bus.
      const firstMs = Math.ceil(aim.clock.nowMs() / periodMs) * periodMs + match.frameMs / 2;
      aim.clock.every(periodMs, check, firstMs);
    },
    // The summary is sent however the run ends, so Ctrl-C gives the figures so far.
    stop() {
      aim.send('Summary', scorer.summary(aim.clock.nowMs()));
      // An error fails the run only here. Anywhere else, it would just restart this AIM.
      if (failure !== undefined) throw new Error(failure);
    },
    ...ownSnapshot(
      'lockstep scorer 1',
      () => scorer.state,
      (saved) => (scorer = new LockstepScorer(match, aim.log, saved)),
    ),
  };
});
