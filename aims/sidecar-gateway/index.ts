import { defineAim, readToken } from '../../aif/sdk/index.js';
import { ownSnapshot } from '../../spg/game/own-snapshot.js';
import type { Listener, Reception } from '../../spg/sidecar/listener.js';
import { natsUrl, openNatsListener } from '../../spg/sidecar/nats-listener.js';
import { CHECK_MS, Pool } from '../../spg/sidecar/pool.js';
import { RequestBatcher } from '../../spg/sidecar/request-batcher.js';
import { sendFindings } from '../../spg/sidecar/send-findings.js';
import { openWebSocketListener } from '../../spg/sidecar/websocket-listener.js';
import type * as Wire from '../../spg/sidecar/wire.generated.js';

interface Shape {
  inputs: { Answers: Wire.Answers; Results: Wire.ShareResult };
  outputs: {
    Requests: Wire.Requests;
    Summary: Wire.SidecarSummary;
    Shares: Wire.Share;
    Heard: Wire.Heard;
    Verdict: Wire.MatchVerdict;
  };
  params: {
    host: string;
    port: number;
    nats: string;
    subject: string;
    rate: number;
    replicas: number;
    failoverMs: number;
    idleSeconds: number;
    ticks?: number;
  };
}

const WARN_EVERY_MS = 5000;
const IDLE_CHECK_MS = 1000;

export default defineAim<Shape>(async (aim) => {
  const { params, clock } = aim;
  const board = new RequestBatcher(params);
  const pool = params.replicas > 1 ? new Pool(board, params, aim.log) : undefined;
  const doors: Listener[] = [];
  let [isServing, isDue, warnedAtMs] = [false, false, -Infinity];

  const sendShare = ([replica, share]: [number, Wire.Share]): void =>
    aim.send('Shares', share, String(replica));

  // At the end of this turn of the event loop, which has then read all that came together. It is no timer of the
  // run's, since those wait a millisecond.
  const sendSoon = (): void => {
    if (isDue) return;
    isDue = true;
    setImmediate(() => {
      isDue = false;
      if (!isServing) return;
      if (pool) return pool.nextShares(clock.nowMs()).forEach(sendShare);
      const batch = board.nextBatch(clock.nowMs());
      if (batch) aim.send('Requests', batch);
    });
  };

  // One check sets the next, so that after a stall of our own they do not come all at once and condemn a replica.
  const watch = (watched: Pool): void => {
    watched.check(clock.nowMs()).forEach(sendShare);
    sendSoon();
    clock.after(CHECK_MS, () => watch(watched));
  };

  const reception: Reception = {
    newLine: (isOrdered) => board.newLine(clock.nowMs(), isOrdered),
    submit(line, bytes, reply) {
      board.submit(line, bytes, clock.nowMs(), reply);
      sendSoon();
    },
    turnedAway(why) {
      board.totals.refusals++;
      if (clock.nowMs() - warnedAtMs < WARN_EVERY_MS) return;
      warnedAtMs = clock.nowMs();
      aim.log.warn(`turned a connection away: ${why}`);
    },
  };

  const tokenFile = aim.access.open('tokenFile');
  const token = tokenFile && (await readToken(tokenFile));
  const nats = await natsUrl(params.nats, aim.access.open('natsFile'));
  const destroy = (): void => doors.forEach((door) => door.destroy());
  aim.signal.addEventListener('abort', destroy);
  try {
    doors.push(await openWebSocketListener({ ...params, token }, reception));
    if (nats) doors.push(await openNatsListener({ ...params, nats }, reception, (error) => aim.fail(error)));
    aim.signal.throwIfAborted();
  } catch (error) {
    destroy();
    throw error;
  }

  aim.on('Answers', (answers) => {
    board.settle(answers, clock.nowMs());
    if (board.isDone) aim.finish();
    else sendSoon();
  });

  aim.on('Results', (result) => {
    const done = pool?.settle(result, clock.nowMs());
    if (done) sendFindings(aim, done);
    if (board.isDone) aim.finish();
    else sendSoon();
  });

  return {
    ...ownSnapshot(
      'sidecar-gateway/1',
      () => board.totals,
      (totals) => (board.totals = totals),
    ),
    start() {
      if (clock.mode === 'stepped') {
        aim.log.warn('a stepped clock waits for no server, so the run ends here');
        return aim.finish();
      }
      isServing = true;
      if (pool) watch(pool);
      else clock.every(IDLE_CHECK_MS, sendSoon);
      sendSoon();
      for (const { address } of doors) aim.log.info(`listening on ${address}`);
    },
    async stop() {
      isServing = false;
      aim.send('Summary', board.summary);
      await Promise.all(doors.map((door) => door.close()));
    },
  };
});
