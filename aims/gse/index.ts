import { defineAim } from '../../aif/sdk/index.js';
import { GAMES } from '../../games/index.js';
import { Bindings } from '../../spg/game/controllers/bindings.js';
import { initialFrame } from '../../spg/game/game.js';
import { checkSameColumns, type MatchParams, openGame } from '../../spg/game/loader/open-game.js';
import { pickRows } from '../../spg/game/messages/frame.js';
import type {
  CD,
  Changes,
  Frame,
  GS,
  GSp,
  Match,
  People,
  Scenes,
  TickReport,
  Verdict,
} from '../../spg/game/messages/wire.generated.js';
import { ownSnapshot } from '../../spg/game/own-snapshot.js';
import { deadlineMs, dueTick, tickMs } from '../../spg/game/timeline.js';
import { warmUp } from '../../spg/game/warm-up.js';
import { GameStateEngine, type GseOptions, type TickResult } from '../../spg/server/gse/game-state-engine.js';
import { TickLoop } from '../../spg/server/gse/tick-loop.js';
import { TwinFeed } from '../../spg/server/gse/twin-feed.js';
import { warmUpMatch } from '../../spg/server/gse/warm-up.js';

interface Shape {
  inputs: {
    CD: CD;
    GSp: GSp;
    FromBE: Changes;
    FromPE: Changes;
    FromRE: Changes;
    Verdict: Verdict;
    People: People;
  };
  outputs: {
    GS: GS;
    ToBE: Frame;
    ToPE: Frame;
    ToRE: Frame;
    Scenes: Scenes;
    Report: TickReport;
    Match: Match;
  };
  params: MatchParams & Omit<GseOptions, 'layout' | 'twin'> & { ticks: number; bufferTicks: number };
}

const ENGINE_PORTS = { behaviour: 'ToBE', physics: 'ToPE', rules: 'ToRE' } as const;

export default defineAim<Shape>(async (aim) => {
  const { players, ticks, bufferTicks } = aim.params;
  const { layout, controls, game } = await openGame(aim, GAMES);
  warmUp(aim.clock, warmUpMatch(layout, game, players, new TwinFeed(layout)));
  const bindings = new Bindings({ layout, controls });
  const twin = new TwinFeed(layout);
  const gse = new GameStateEngine(
    { ...aim.params, layout, twin, longestStep: game.longestStep },
    initialFrame(layout, game, players),
  );
  let isRestored = false;
  const askTwin = (questions = gse.latest.tick < ticks - 1 ? gse.twinRequests() : []): void =>
    questions.forEach((scenes) => aim.send('Scenes', scenes));

  const publish = ({ state, hadPrediction, repeatLast }: TickResult): void => {
    const { tick } = state.frame;
    // The report goes first: if we die between the two, the tick is made again and nobody waits for it.
    const delayMs = Math.max(0, aim.clock.nowMs() - deadlineMs(layout, tick, bufferTicks));
    aim.send('Report', { tick, delayMs, hadPrediction, repeatLast });
    aim.send('GS', state);
    // A twin that is asked while ticks are being made up would answer too late.
    if (delayMs < tickMs(layout)) askTwin();
    askTwin(twin.healthCheck(gse));
  };
  const loop = new TickLoop(gse, {
    sendRequest: ({ engine, frame }) => aim.send(ENGINE_PORTS[engine], frame),
    publish,
  });
  const work = (): void => loop.runUpTo(Math.min(dueTick(layout, aim.clock.nowMs(), bufferTicks), ticks - 1));

  aim.on('CD', (data) => {
    bindings.read(data, (player, tick, values) => gse.receiveInput(player, tick, values));
    // On a timer: after a restart CD is handled again, and a request sent from here would be dropped as a repeat.
    if (gse.isStale) aim.clock.after(0, work);
    else if (loop.isIdle) askTwin();
  });
  aim.on('FromBE', (changes) => loop.receiveAnswer('behaviour', changes));
  aim.on('FromPE', (changes) => loop.receiveAnswer('physics', changes));
  aim.on('FromRE', (changes) => {
    loop.receiveAnswer('rules', changes);
    // A rollback may just have ended, with news of a player who is still missing.
    if (loop.isIdle) askTwin();
  });
  aim.on('Verdict', ({ player, action }) => gse.setCorrected(player, action === 'correct'));
  aim.on('People', ({ people }) => gse.setPeople(people));
  aim.on('GSp', (prediction) => twin.receive(prediction));

  return {
    start() {
      const last = aim.lastSent('GS');
      if (last || isRestored) {
        gse.takeOver(last?.frame, aim.lastSent('ToBE'));
        aim.clock.after(0, work);
      } else {
        aim.send('Match', { version: 1, layout, players });
        aim.send('GS', { frame: gse.latest, revised: [], confirmedTick: gse.latest.tick });
      }
      // The scorer gets over a lost tick when the next one comes, and the last has no next.
      if (last?.frame.tick === ticks - 1 && aim.lastSent('Report')?.tick !== ticks - 1)
        publish({ state: last, hadPrediction: false, repeatLast: pickRows(last.frame.inputs, []) });
      const onDeadline = (tick: number): void => {
        if (tick >= ticks - 1) timer.cancel();
        work();
      };
      const timer = aim.clock.every(tickMs(layout), onDeadline, deadlineMs(layout, 0, bufferTicks));
    },
    ...ownSnapshot(
      'gse 1',
      (purpose) => gse.snapshot(purpose === 'handover'),
      (saved) => {
        checkSameColumns(aim.params.game, gse.latest, saved.published);
        gse.restore(saved);
        isRestored = true;
      },
    ),
  };
});
