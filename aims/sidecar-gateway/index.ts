import { defineAim, readToken } from '../../aif/sdk/index.js';
import { ownSnapshot } from '../../spg/own-snapshot.js';
import type { Door, Reception } from '../../spg/sidecar/door.js';
import { openNatsDoor } from '../../spg/sidecar/nats-door.js';
import { Switchboard } from '../../spg/sidecar/switchboard.js';
import { openWebSocketDoor } from '../../spg/sidecar/websocket-door.js';
import type { Answers, Requests, SidecarSummary } from '../../spg/sidecar/wire.generated.js';

interface Shape {
  inputs: { Answers: Answers };
  outputs: { Requests: Requests; Summary: SidecarSummary };
  params: { host: string; port: number; nats: string; subject: string; rate: number; ticks?: number };
}

const WARN_EVERY_MS = 5000;

export default defineAim<Shape>(async (aim) => {
  const { params, clock } = aim;
  const board = new Switchboard(params);
  const doors: Door[] = [];
  let [isServing, isDue, warnedAtMs] = [false, false, -Infinity];

  // At the end of this turn of the event loop, which has then read all that came together. It is no timer of the
  // run's, since those wait a millisecond.
  const sendSoon = (): void => {
    if (isDue) return;
    isDue = true;
    setImmediate(() => {
      isDue = false;
      const batch = isServing && board.nextBatch(clock.nowMs());
      if (batch) aim.send('Requests', batch);
    });
  };

  const reception: Reception = {
    newLine: () => board.newLine(clock.nowMs()),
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
  const destroy = (): void => doors.forEach((door) => door.destroy());
  aim.signal.addEventListener('abort', destroy);
  try {
    doors.push(await openWebSocketDoor({ ...params, token }, reception));
    if (params.nats) doors.push(await openNatsDoor(params, reception, (error) => aim.fail(error)));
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
