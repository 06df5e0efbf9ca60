// The gateway's sessions and rules, the GSE and the arena, on a clock that the test moves.
import { arena } from '../../games/arena/index.js';
import { InputValidator } from '../../spg/anticheat/rules/input-validator.js';
import { Bindings } from '../../spg/game/controllers/bindings.js';
import { column } from '../../spg/game/messages/frame.js';
import { arrivalMs, arrivingTick, dueTick } from '../../spg/game/timeline.js';
import { createSlotTable } from '../../spg/server/gateway/player-slots.js';
import { SessionManager } from '../../spg/server/gateway/session-manager.js';
import { table } from '../support/controller-data.js';
import { answer, layout, newMatch, tick } from '../support/match.js';

export const TOKEN = 'an-invitation-for-tests';
export const TICK_MS = 1000 / 60;
const MAP = { version: 1, tileSize: 4000, walls: [] };

/**
 * Two people in an empty arena, with its CPU actor far away. The twin repeats the last input, unless `predict` is
 * given.
 */
export function steppedServer({ x = [4000, 4150], y = [4000, 4000], rewindTicks = 30, predict } = {}) {
  const match = newMatch({ players: 2, map: MAP, place: { x: [...x, 2000], y: [...y, 2000] } });
  const { gse, game } = match;
  const validator = new InputValidator(table, 2);
  const bindings = new Bindings(arena);
  const server = { nowMs: arrivalMs(layout, 0), frames: [], offences: [], dropped: [], logs: [], gse };
  const { controls } = arena;
  const matchInfo = {
    setting: 'online',
    game: 'arena',
    players: 2,
    seed: 1,
    map: MAP,
    help: '',
    controls,
    tickRate: 60,
  };
  const sessions = new SessionManager(
    {
      matchInfo: { ...matchInfo, redundancy: 5, startMs: server.nowMs },
      rewindTicks,
      matchMs: () => server.nowMs,
      wallMs: () => server.nowMs,
      onHandOver: (player) => validator.forget(player),
      log: (text) => server.logs.push(text),
      onDropped: (why) => server.dropped.push(why),
    },
    createSlotTable(2, TOKEN),
  );
  return Object.assign(server, {
    sessions,
    matchInfo,
    step() {
      server.nowMs += TICK_MS;
      const { accepted, offences } = validator.check(
        { blocks: sessions.drainInput() },
        arrivingTick(layout, server.nowMs),
      );
      server.offences.push(...offences);
      bindings.read(accepted, (...input) => gse.receiveInput(...input));
      sessions.releaseIdleSlots();
      gse.setPeople(sessions.people());
      while (gse.latest.tick < dueTick(layout, server.nowMs, 2)) {
        answer(match, {}, predict);
        const { state } = tick(gse, game);
        server.frames.push(state.frame);
        sessions.publish(state);
      }
    },
  });
}

export const positionIn = ({ actors }, id) => ['x', 'y'].map((axis) => column(actors, axis)[id]);
export const distanceBetween = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
export const stepsOf = (positions) =>
  positions.slice(1).map((position, at) => distanceBetween(position, positions[at]));
export const operationsOf = (frames, method) =>
  frames.flatMap(({ operations }) => operations.filter(({ methodName }) => methodName === method));
