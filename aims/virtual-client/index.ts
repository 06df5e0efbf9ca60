import { defineAim, InputError } from '../../aif/sdk/index.js';
import { GAMES } from '../../games/index.js';
import { type MatchParams, openGame } from '../../spg/game/loader/open-game.js';
import type { Frame, People, Streams, Video } from '../../spg/game/messages/wire.generated.js';
import { ownSnapshot } from '../../spg/game/own-snapshot.js';
import { viewOf } from '../../spg/game/picture.js';
import { checkFfmpeg, HOW_TO_GET_FFMPEG } from '../../spg/server/video/find-ffmpeg.js';
import { Renderer } from '../../spg/server/video/renderer.js';
import { type VideoFormat, Vp8Encoder } from '../../spg/server/video/vp8-encoder.js';

interface Shape {
  inputs: { GS: Frame; People: People };
  outputs: { Video: Video; Streams: Streams };
  params: MatchParams & VideoFormat & { botStreams: number };
}

/** In real time, a picture is left out when so many wait for ffmpeg, or its state is so old. */
const MAX_BACKLOG = 2;
const MAX_AGE_MS = 50;
/** An ffmpeg is slow to start, so it waits this long for its person to come back. */
const LINGER_MS = 10_000;

export default defineAim<Shape>(async (aim) => {
  const { players, botStreams } = aim.params;
  const { layout, game } = await openGame(aim, GAMES);
  const ffmpeg = await checkFfmpeg().catch(({ message }: Error) => {
    throw new InputError(`${message}. ${HOW_TO_GET_FFMPEG}`);
  });
  const stride = Math.max(1, Math.round(layout.tickRate / aim.params.framesPerSecond));
  const format = { ...aim.params, framesPerSecond: layout.tickRate / stride };
  const renderer = new Renderer(viewOf(layout, game), layout.tickRate, format);
  const encoders = new Map<number, Vp8Encoder>();
  const wantedAtMs = new Map<number, number>();
  let watching: number[] = [];
  const bots = Array.from({ length: Math.min(botStreams, players) }, (_, at) => players - 1 - at);
  let totals = { frames: 0, skipped: 0, bytes: 0 };

  const streamTo = (wanted: number[], lingerMs = LINGER_MS): void => {
    const nowMs = aim.clock.nowMs();
    watching = wanted;
    for (const player of wanted) wantedAtMs.set(player, nowMs);
    for (const [player, encoder] of encoders)
      if (nowMs - wantedAtMs.get(player)! >= lingerMs && encoders.delete(player)) encoder.kill();
    for (const player of wanted.filter((each) => !encoders.has(each))) {
      const encoder = new Vp8Encoder(ffmpeg, format, {
        onFrame(frame) {
          [totals.frames, totals.bytes] = [totals.frames + 1, totals.bytes + frame.bytes.length];
          aim.send('Video', { player, ...frame });
        },
        onFailure: (error) => aim.fail(error),
      });
      encoders.set(player, encoder);
    }
  };
  aim.signal.addEventListener('abort', () => streamTo([], -Infinity));

  aim.on('People', ({ people }) => {
    renderer.names = new Map(people.map(({ player, name }) => [player, name]));
    streamTo([
      ...new Set([...bots, ...people.flatMap(({ player, isConnected }) => (isConnected ? player : []))]),
    ]);
  });
  aim.on('GS', async (frame, { timeMs }) => {
    renderer.addFrame(frame);
    for (const player of frame.tick % stride === 0 ? watching : []) {
      const encoder = encoders.get(player)!;
      if (aim.clock.mode === 'stepped') await encoder.untilBacklogUnder(MAX_BACKLOG);
      if (encoder.backlog >= MAX_BACKLOG || aim.clock.nowMs() - timeMs > MAX_AGE_MS) totals.skipped++;
      else encoder.write(renderer.draw(frame, player), frame.tick);
    }
  });
  return {
    start: () => streamTo(bots),
    async stop() {
      await Promise.all([...encoders.values()].map((encoder) => encoder.finish()));
      const seconds = (totals.frames + totals.skipped) / format.framesPerSecond;
      aim.send('Streams', {
        ...totals,
        kilobitsPerSecond: Math.round((8 * totals.bytes) / 1000 / seconds) || 0,
      });
    },
    ...ownSnapshot(
      'virtual-client 1',
      () => totals,
      (saved) => (totals = saved),
    ),
  };
});
