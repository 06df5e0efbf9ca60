import { defineAim } from '../../aif/sdk/index.js';
import { GAMES } from '../../games/index.js';
import type { Policy } from '../../spg/anticheat/monitor/policy.js';
import { openDetector } from '../../spg/anticheat/open-detector.js';
import type { GSp, Scenes } from '../../spg/game/messages/wire.generated.js';
import { ownSnapshot } from '../../spg/game/own-snapshot.js';
import { warmUp } from '../../spg/game/warm-up.js';
import type { MatchLimits } from '../../spg/sidecar/handler/live-matches.js';
import { Replica } from '../../spg/sidecar/handler/replica.js';
import type { OpenBatch } from '../../spg/sidecar/handler/replies.js';
import { type HandlerOptions, RequestHandler } from '../../spg/sidecar/handler/request-handler.js';
import { TwinExchange } from '../../spg/sidecar/handler/twin-exchange.js';
import { warmUpBatch } from '../../spg/sidecar/handler/warm-up.js';
import type { PlayerIds } from '../../spg/sidecar/protocol.generated.js';
import { sendRowsAndVerdicts } from '../../spg/sidecar/send-rows-and-verdicts.js';
import { openServedGame, type TwinParams } from '../../spg/sidecar/served-game.js';
import type {
  Answers,
  Heard,
  MatchVerdict,
  Requests,
  Share,
  ShareDone,
  ShareResult,
} from '../../spg/sidecar/wire.generated.js';

interface Shape {
  inputs: { Requests: Requests; Shares: Share; GSp: GSp };
  outputs: { Answers: Answers; Heard: Heard; Verdict: MatchVerdict; Results: ShareResult; Scenes: Scenes };
  params: TwinParams & MatchLimits & { record: string; policy: Policy | 'off'; ids: PlayerIds };
}

/** `rest` is set for a batch that came as a replica's share. */
interface Batch {
  open: OpenBatch;
  rest?: Omit<ShareDone, 'answers'>;
}

const LOG_EVERY_MS = 5000;

export default defineAim<Shape>(async (aim) => {
  const game = await openServedGame(aim, GAMES);
  const [{ policy, backend }, { layout, classic }, model] = [aim.params, game, aim.access.open('model')];
  const detector = model && policy !== 'off' ? await openDetector(model, { layout, backend }) : undefined;
  aim.signal.addEventListener('abort', () => detector?.twin?.close());
  if (!detector && (policy === 'correct' || policy === 'kick'))
    aim.log.warn(`no model with a cheat detector is given, so policy=${policy} does nothing`);
  let loggedAtMs = -Infinity;
  const options: HandlerOptions = {
    ...aim.params,
    isRecording: aim.params.record !== '',
    replica: aim.replica.count > 1 ? aim.replica.index : undefined,
    auditSettings: detector && policy !== 'off' ? { detector, policy } : undefined,
    onInternalError(error) {
      if (aim.clock.nowMs() - loggedAtMs < LOG_EVERY_MS) return;
      loggedAtMs = aim.clock.nowMs();
      aim.log.error(`failed on a request: ${(error as Error).stack}`);
    },
  };
  if (model) {
    const scratch = new RequestHandler(game, { ...options, players: Infinity });
    warmUp(aim.clock, (round) => {
      const { open } = scratch.begin(warmUpBatch(game.columns, round), 0);
      scratch.finish(open, open.questions.map(classic.predict));
    });
  }
  const handler = new RequestHandler(game, options);
  const replica = new Replica(handler, options.onInternalError);

  // After a restart, what is sent from a handler may be dropped as a repeat of what the earlier instance sent.
  let isRestarted = false;
  const soon = (send: () => void): void => (isRestarted ? void aim.clock.after(0, send) : send());
  const exchange = new TwinExchange<Batch>(game, aim.clock, {
    ask: (scenes) => soon(() => aim.send('Scenes', scenes)),
    finish({ open, rest }, predictions) {
      const answers = handler.finish(open, predictions);
      if (rest) aim.send('Results', { done: { ...rest, answers } });
      else aim.send('Answers', answers);
    },
  });
  aim.on('GSp', (answer) => soon(() => exchange.receive(answer)));

  // The sender's time, so that a batch that is handled again after a restart ends the same matches.
  aim.on('Requests', (requests, { timeMs }) => {
    const { open, warnings, ...found } = handler.begin(requests, timeMs);
    for (const text of warnings) aim.log.warn(text);
    sendRowsAndVerdicts(aim, found);
    exchange.begin({ open }, open.questions);
  });

  await aim.select('Shares', [String(aim.replica.index)]);
  aim.on('Shares', (share, { timeMs }) => {
    // A probe asks after a batch. If that is still open, its result will be the answer.
    if (share.requests.batch === exchange.open?.batch.open.id) return;
    const batch = replica.begin(share, timeMs);
    if (!batch) return aim.send('Results', { missed: share.requests.batch });
    const { open, rest, warnings } = batch;
    for (const text of warnings) aim.log.warn(text);
    exchange.begin({ open, rest }, open.questions);
  });

  let isHandedOver = false;
  return {
    ...ownSnapshot(
      'sidecar-forecaster/1',
      (purpose) => ({
        ...replica.snapshot(),
        exchange: exchange.open,
        isHandedOver: purpose === 'handover' && !isRestarted,
      }),
      (saved) => {
        replica.restore(saved);
        [exchange.open, isHandedOver] = [saved.exchange, saved.isHandedOver];
      },
    ),
    start() {
      isRestarted = !isHandedOver && (aim.lastSent('Answers') ?? aim.lastSent('Results')) !== undefined;
      if (exchange.open) aim.clock.after(0, () => exchange.proceed());
      aim.log.info(
        `serving "${layout.name ?? 'a game'}" with ${classic.version ? `model ${classic.version}` : 'classic methods'}`,
      );
    },
  };
});
