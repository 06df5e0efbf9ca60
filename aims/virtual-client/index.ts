import { defineAim, InputError } from '../../aif/sdk/index.js';
import { GAMES } from '../../games/index.js';
import { type MatchParams, openGame } from '../../spg/game/loader/open-game.js';
import type { GS, People, Streams, Video } from '../../spg/game/messages/wire.generated.js';
import { ownSnapshot } from '../../spg/game/own-snapshot.js';
import { checkFfmpeg, HOW_TO_GET_FFMPEG } from '../../spg/server/video/find-ffmpeg.js';
import { Renderer } from '../../spg/server/video/renderer.js';
import { type VideoFormat, Vp8Encoder } from '../../spg/server/video/vp8-encoder.js';

interface Shape {
  inputs: { GS: GS; People: People };
  outputs: { Video: Video; Streams: Streams };
  params: MatchParams & VideoFormat & { botStreams: number };
}

/** In real time, a frame is skipped when this many are waiting for ffmpeg, or when its state is this old. */
const MAX_BACKLOG = 2;
const MAX_AGE_MS = 50;
/** ffmpeg is slow to start, so an encoder is kept for this long in case its person reconnects. */
const LINGER_MS = 10_000;

export default defineAim<Shape>(async (aim) => {
  const { players, botStreams } = aim.params;
  const { layout, game } = await openGame(aim, GAMES);
  const ffmpeg = await checkFfmpeg().catch(({ message }: Error) => {
    throw new InputError(`${message}. ${HOW_TO_GET_FFMPEG}`);
  });
  const ticksPerFrame = Math.max(1, Math.round(layout.tickRate / aim.params.framesPerSecond));
  const format = { ...aim.params, framesPerSecond: layout.tickRate / ticksPerFrame };
  const renderer = new Renderer(layout, game, format);
  const encoders = new Map<number, Vp8Encoder>();
  const lastWatchedMs = new Map<number, number>();
  let viewers: number[] = [];
  const streamedBots = Array.from({ length: Math.min(botStreams, players) }, (_, at) => players - 1 - at);
  let totals = { frames: 0, skipped: 0, bytes: 0 };

  const startEncoder = (player: number): Vp8Encoder =>
    new Vp8Encoder(ffmpeg, format, {
      onFrame(frame) {
        totals.frames++;
        totals.bytes += frame.bytes.length;
        aim.send('Video', { player, ...frame });
      },
      onFailure: (error) => aim.fail(error),
    });
  const stopEncoder = (player: number): void => {
    encoders.get(player)!.kill();
    encoders.delete(player);
  };
  const setViewers = (newViewers: number[]): void => {
    const nowMs = aim.clock.nowMs();
    viewers = newViewers;
    for (const player of viewers) lastWatchedMs.set(player, nowMs);
    for (const player of encoders.keys())
      if (nowMs - lastWatchedMs.get(player)! >= LINGER_MS) stopEncoder(player);
    for (const player of viewers) if (!encoders.has(player)) encoders.set(player, startEncoder(player));
  };
  aim.signal.addEventListener('abort', () => {
    viewers = [];
    for (const player of encoders.keys()) stopEncoder(player);
  });

  aim.on('People', ({ people }) => {
    renderer.names = new Map(people.map(({ player, name }) => [player, name]));
    const connected = people.filter(({ isConnected }) => isConnected).map(({ player }) => player);
    setViewers([...new Set([...streamedBots, ...connected])]);
  });
  aim.on('GS', async ({ frame }, { timeMs }) => {
    renderer.addFrame(frame, viewers);
    if (frame.tick % ticksPerFrame !== 0) return;
    for (const player of viewers) {
      const encoder = encoders.get(player)!;
      if (aim.clock.mode === 'stepped') await encoder.untilBacklogUnder(MAX_BACKLOG);
      if (encoder.backlog >= MAX_BACKLOG || aim.clock.nowMs() - timeMs > MAX_AGE_MS) totals.skipped++;
      else encoder.write(renderer.draw(player), frame.tick);
    }
  });
  return {
    start: () => setViewers(streamedBots),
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
