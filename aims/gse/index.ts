import { defineAim } from '../../aif/sdk/index.js';
import { GAMES } from '../../games/index.js';
import { Bindings } from '../../spg/game/controllers/bindings.js';
import { type Game, initialFrame } from '../../spg/game/game.js';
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
  params: MatchParams &
    Omit<GseOptions, 'layout' | 'twin' | 'ownGame'> & { ticks: number; bufferTicks: number };
}

const ENGINE_PORTS = { behaviour: 'ToBE', physics: 'ToPE', rules: 'ToRE' } as const;
/** The built-in AIM that runs the game's own engine at each port. */
const OWN_ENGINES = [
  ['be', 'ToBE', 'FromBE'],
  ['pe', 'ToPE', 'FromPE'],
  ['re', 'ToRE', 'FromRE'],
] as const;

export default defineAim<Shape>(async (aim) => {
  const { players, bufferTicks } = aim.params;
  const lastTick = aim.params.ticks - 1;
  const { layout, controls, game } = await openGame(aim, GAMES);
  warmUp(aim.clock, warmUpMatch(layout, game, players, new TwinFeed(layout)));
  const bindings = new Bindings({ layout, controls });
  const twin = new TwinFeed(layout);
  const ownGame = (): Game | undefined =>
    OWN_ENGINES.every(([name, to, from]) => aim.builtInPeer(to) === name && aim.builtInPeer(from) === name)
      ? game
      : undefined;
  const gse = new GameStateEngine(
    { ...aim.params, layout, twin, ownGame, longestStep: game.longestStep },
    initialFrame(layout, game, players),
  );
  let isRestored = false;
  const sendToTwin = (requests: Scenes[]): void => requests.forEach((scenes) => aim.send('Scenes', scenes));
  const requestPredictions = (): void => {
    if (gse.latest.tick < lastTick) sendToTwin(gse.twinRequests());
  };

  const publish = ({ state, hadPrediction, repeatLast }: TickResult): void => {
    const { tick } = state.frame;
    const delayMs = (): number => Math.max(0, aim.clock.nowMs() - deadlineMs(layout, tick, bufferTicks));
    // The twin is asked first, so that it gets a core before the readers of the GS do. While the GSE is catching up,
    // its answer would arrive too late to be used.
    if (delayMs() < tickMs(layout)) requestPredictions();
    // The report goes before the GS. If the GSE dies between the two, it simulates the tick again, and no reader waits.
    aim.send('Report', { tick, delayMs: delayMs(), hadPrediction, repeatLast });
    aim.send('GS', state);
    sendToTwin(twin.healthCheck(gse));
  };
  const loop = new TickLoop(gse, {
    sendRequest: ({ engine, frame }) => aim.send(ENGINE_PORTS[engine], frame),
    publish,
  });
  // A rollback may just have applied newer input from a player who is still missing.
  const requestIfIdle = (): void => void (loop.isIdle && requestPredictions());
  const runDueTicks = (): void => {
    loop.runUpTo(Math.min(dueTick(layout, aim.clock.nowMs(), bufferTicks), lastTick));
    requestIfIdle();
  };

  aim.shareInputs();
  aim.on('CD', (data) => {
    bindings.read(data, (player, tick, values) => gse.receiveInput(player, tick, values));
    // The rollback starts from a timer. After a restart CD is handled again, and a request sent from this handler would
    // be dropped as a repeat.
    if (gse.isStale) aim.clock.after(0, runDueTicks);
    else requestIfIdle();
  });
  aim.on('FromBE', (changes) => loop.receiveAnswer('behaviour', changes));
  aim.on('FromPE', (changes) => loop.receiveAnswer('physics', changes));
  aim.on('FromRE', (changes) => {
    loop.receiveAnswer('rules', changes);
    requestIfIdle();
  });
  aim.on('Verdict', ({ player, action }) => gse.setCorrected(player, action === 'correct'));
  aim.on('People', ({ people }) => gse.setPeople(people));
  aim.on('GSp', (prediction) => twin.receive(prediction));

  return {
    start() {
      const last = aim.lastSent('GS');
      if (last || isRestored) {
        gse.takeOver(last?.frame, aim.lastSent('ToBE'));
        aim.clock.after(0, runDueTicks);
      } else {
        aim.send('Match', { version: 1, layout, players });
        aim.send('GS', { frame: gse.latest, revisions: [], confirmedTick: gse.latest.tick });
      }
      // The scorer recovers from a lost report when the next tick arrives. The last tick has no next, so it is sent
      // again.
      if (last?.frame.tick === lastTick && aim.lastSent('Report')?.tick !== lastTick)
        publish({ state: last, hadPrediction: false, repeatLast: pickRows(last.frame.inputs, []) });
      const onDeadline = (tick: number): void => {
        if (tick >= lastTick) timer.cancel();
        runDueTicks();
      };
      const timer = aim.clock.every(tickMs(layout), onDeadline, deadlineMs(layout, 0, bufferTicks));
    },
    // A crash loses the twin's history and the chance to roll back recent ticks, so a stepped match's hash may
    // change.
    ...ownSnapshot(
      'gse 1',
      (purpose) => gse.snapshot({ isHandover: purpose === 'handover' }),
      (saved) => {
        checkSameColumns(aim.params.game, gse.latest, saved.published);
        gse.restore(saved);
        isRestored = true;
      },
    ),
  };
});
