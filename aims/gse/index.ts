import { defineAim } from '../../aif/sdk/index.js';
import { GAMES } from '../../games/index.js';
import { Bindings } from '../../spg/controllers/bindings.js';
import { initialFrame } from '../../spg/game/game.js';
import type { CD, Changes, Frame, GS, Match, TickReport } from '../../spg/messages/wire.generated.js';
import { type MatchParams, openGame } from '../../spg/open-game.js';
import { GameStateEngine, type GseOptions } from '../../spg/server/game-state-engine.js';
import { rehearseMatch } from '../../spg/server/rehearsal.js';
import { TickLoop } from '../../spg/server/tick-loop.js';
import { deadlineMs, tickMs } from '../../spg/server/timeline.js';
import { warmUp } from '../../spg/warm-up.js';

interface Shape {
  inputs: { CD: CD; GSp: Frame; FromBE: Changes; FromPE: Changes; FromRE: Changes };
  outputs: { GS: GS; ToBE: Frame; ToPE: Frame; ToRE: Frame; Report: TickReport; Match: Match };
  params: MatchParams & Omit<GseOptions, 'layout'> & { ticks: number; bufferTicks: number };
}

const REVISIONS_SKIPPED = 100;
const ENGINE_PORTS = { behaviour: 'ToBE', physics: 'ToPE', rules: 'ToRE' } as const;

export default defineAim<Shape>(async (aim) => {
  const { players, ticks, bufferTicks } = aim.params;
  const { layout, controls, game } = await openGame(aim, GAMES);
  warmUp(aim.clock, rehearseMatch(layout, game, players));
  const bindings = new Bindings({ layout, controls });
  let gse: GameStateEngine;
  let loop: TickLoop;
  let hasWarned = false;

  aim.on('CD', (data) => {
    bindings.read(data, (player, tick, values) => gse.receiveInput(player, tick, values));
    loop.proceed();
  });
  aim.on('FromBE', (changes) => loop.answer('behaviour', changes));
  aim.on('FromPE', (changes) => loop.answer('physics', changes));
  aim.on('FromRE', (changes) => loop.answer('rules', changes));
  aim.on('GSp', (prediction) => {
    if (gse.receivePrediction(prediction) || hasWarned) return;
    hasWarned = true;
    aim.log.warn(
      `GSp of tick ${prediction.tick} does not fit the game, or is not finite. Such predictions are ignored.`,
    );
  });

  return {
    start() {
      // After a restart the match goes on from the last GS. Its revision is raised past any that the earlier
      // instance can have used, so that no engine's answer to that one is taken for ours.
      const last = aim.lastSent('GS')?.frame;
      const frame = last
        ? { ...last, revision: last.revision + REVISIONS_SKIPPED }
        : initialFrame(layout, game, players);
      gse = new GameStateEngine({ ...aim.params, layout }, frame);
      loop = new TickLoop(gse, {
        ask: ({ engine, frame: request }) => aim.send(ENGINE_PORTS[engine], request),
        publish({ state, hadPrediction, repeatLast }) {
          const { tick } = state.frame;
          // The report goes first: if we die between the two, the tick is made again and nobody waits for it.
          const delayMs = Math.max(0, aim.clock.nowMs() - deadlineMs(layout, tick, bufferTicks));
          aim.send('Report', { tick, delayMs, hadPrediction, repeatLast });
          aim.send('GS', state);
        },
      });
      if (!last) {
        aim.send('Match', { version: 1, layout, players });
        aim.send('GS', { frame, revised: [], confirmedTick: frame.tick });
      }
      const first = frame.tick + 1;
      const onDeadline = (index: number): void => {
        if (first + index >= ticks - 1) timer.cancel();
        loop.runUpTo(Math.min(first + index, ticks - 1));
      };
      const timer = aim.clock.every(tickMs(layout), onDeadline, deadlineMs(layout, first, bufferTicks));
    },
  };
});
