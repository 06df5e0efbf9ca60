import { defineAim } from '../../aif/sdk/index.js';
import { GAMES } from '../../games/index.js';
import type { Policy } from '../../spg/audit/policy.js';
import { ownSnapshot } from '../../spg/own-snapshot.js';
import { Desk, type DeskOptions } from '../../spg/sidecar/desk.js';
import type { MatchLimits } from '../../spg/sidecar/live-matches.js';
import { openTwin, type TwinParams } from '../../spg/sidecar/open-twin.js';
import { rehearsalBatch } from '../../spg/sidecar/rehearsal.js';
import { Replica } from '../../spg/sidecar/replica.js';
import { sendFindings } from '../../spg/sidecar/send-findings.js';
import type {
  Answers,
  Heard,
  MatchVerdict,
  Requests,
  Share,
  ShareResult,
} from '../../spg/sidecar/wire.generated.js';
import { warmUp } from '../../spg/warm-up.js';

interface Shape {
  inputs: { Requests: Requests; Shares: Share };
  outputs: { Answers: Answers; Heard: Heard; Verdict: MatchVerdict; Results: ShareResult };
  params: TwinParams & MatchLimits & { record: string; policy: Policy | 'off' };
}

const LOG_EVERY_MS = 5000;

export default defineAim<Shape>(async (aim) => {
  const { forecaster, detector } = await openTwin(aim, GAMES);
  aim.signal.addEventListener('abort', () => forecaster.close());
  const { policy } = aim.params;
  if (!detector && (policy === 'correct' || policy === 'kick'))
    aim.log.warn(`no model with a cheat detector is given, so policy=${policy} does nothing`);
  let loggedAtMs = -Infinity;
  const options: DeskOptions = {
    ...aim.params,
    isRecording: aim.params.record !== '',
    replica: aim.replica.count > 1 ? aim.replica.index : undefined,
    scrutiny: detector && policy !== 'off' ? { detector, policy } : undefined,
    onFault(error) {
      if (aim.clock.nowMs() - loggedAtMs < LOG_EVERY_MS) return;
      loggedAtMs = aim.clock.nowMs();
      aim.log.error(`failed on a request: ${(error as Error).stack}`);
    },
  };
  if (forecaster.version) {
    const scratch = new Desk(forecaster, { ...options, players: Infinity });
    warmUp(aim.clock, (round) => scratch.answer(rehearsalBatch(forecaster.columns, round), 0));
  }
  const desk = new Desk(forecaster, options);
  const replica = new Replica(desk, options.onFault);

  // The sender's time, so that a batch that is handled again after a restart ends the same matches.
  aim.on('Requests', (requests, { timeMs }) => {
    const done = desk.answer(requests, timeMs);
    aim.send('Answers', done.answers);
    sendFindings(aim, done);
  });

  await aim.select('Shares', [String(aim.replica.index)]);
  aim.on('Shares', (share, { timeMs }) => aim.send('Results', replica.work(share, timeMs)));

  return {
    ...ownSnapshot(
      'sidecar-forecaster/1',
      () => replica.snapshot(),
      (saved) => replica.restore(saved),
    ),
    start() {
      const { layout, version } = forecaster;
      aim.log.info(
        `serving "${layout.name ?? 'a game'}" with ${version ? `model ${version}` : 'classic methods'}`,
      );
    },
  };
});
