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
      // Between two frames, so that a stepped run sees the same reports on any bus.
      const periodMs = match.framesIn(REPORT_EVERY_MS) * match.frameMs;
      aim.clock.every(
        periodMs,
        check,
        Math.ceil(aim.clock.nowMs() / periodMs) * periodMs + match.frameMs / 2,
      );
    },
    // Sent at the end however it comes, so Ctrl-C gives the figures so far.
    stop() {
      aim.send('Summary', scorer.summary(aim.clock.nowMs()));
      // Anywhere else, it would only have this AIM restarted.
      if (failure !== undefined) throw new Error(failure);
    },
    ...ownSnapshot(
      'lockstep scorer 1',
      () => scorer.state,
      (saved) => (scorer = new LockstepScorer(match, aim.log, saved)),
    ),
  };
});
