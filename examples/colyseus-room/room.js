import { Room } from '@colyseus/core';
import { schema } from '@colyseus/schema';

/** It must match `tickRate` in recording.json. */
export const TICK_RATE = 30;
const MAX_VALUE = 1e6;

/** `source` is "client", or else where the stand-in came from. `radius` is 0 when there is none. */
const Player = schema({ x: 'float32', y: 'float32', source: 'string', radius: 'float32' });
const Field = schema({ tick: 'uint32', players: { map: Player } });

/** The sidecar refuses a whole tick for one bad value, so each client's values are checked here. */
const isValid = (value) => typeof value === 'number' && Math.abs(value) <= MAX_VALUE;

/**
 * Clients report their own moves, and the room shows them to everyone.
 * @param {import('aif-runtime/sidecar').SidecarClient} sidecar shared by all rooms of the process
 */
export function fieldRoom(sidecar) {
  return class FieldRoom extends Room {
    maxClients = 16;
    state = new Field({ tick: 0 });
    /** Each player's latest move since the last tick. */
    moves = new Map();

    onCreate() {
      this.match = sidecar.match(this.roomId);
      this.onMessage('move', ({ sessionId: player }, move) => {
        const { x, y, stickX, stickY } = move ?? {};
        if ([x, y, stickX, stickY].every(isValid))
          this.moves.set(player, { player, inputs: { stickX, stickY }, state: { x, y } });
      });
      this.setSimulationInterval(() => this.step(), 1000 / TICK_RATE);
    }

    step() {
      const rows = [...this.moves.values()];
      this.moves.clear();
      for (const { player, state } of rows) this.show(player, state, 'client', 0);
      for (const { player, state, source, radius } of this.match.step(++this.state.tick, rows))
        this.show(player, state, source, radius ?? 0);
    }

    show(player, { x, y }, source, radius) {
      const { players } = this.state;
      if (!players.has(player)) players.set(player, new Player());
      players.get(player).assign({ x, y, source, radius });
    }

    onLeave({ sessionId }) {
      this.moves.delete(sessionId);
      this.state.players.delete(sessionId);
      this.match.leave(sessionId);
    }

    onDispose() {
      this.match.end();
    }
  };
}
