// The real client on a simulated link to a stepped server, with no sockets.
import { arena } from '../../games/arena/index.js';
import { createRandom, LINK_PRESETS } from '../../netcode/index.js';
import { GameClient } from '../../spg/client/game-client.js';
import { GatewayConnection } from '../../spg/client/gateway-connection.js';
import { LinkConditioner } from '../../spg/client/link-conditioner.js';
import { allTechniques } from '../../spg/client/techniques.js';
import { GAMEPAD } from '../../spg/game/controllers/standard.js';
import { range } from '../support/workflows.js';
import { TOKEN } from './stepped-server.js';

export function join(
  server,
  { conditions = LINK_PRESETS.perfect, token = TOKEN, name = '', ...switches } = {},
) {
  const { sessions } = server;
  const person = {
    stick: [0, 0],
    fires: 0,
    techniques: { ...allTechniques(), ...switches },
    sent: [],
    received: [],
  };
  const transport = {
    send: (packet) => person.received.push(packet) && person.down.send(packet, server.nowMs),
    close: () => {},
  };
  person.up = new LinkConditioner(conditions, createRandom(1), (packet) =>
    sessions.receive(transport, sessions.decode(packet)),
  );
  person.down = new LinkConditioner(conditions, createRandom(2), (packet, nowMs) =>
    person.connection.receive(packet, nowMs),
  );
  const read = () => ({
    controllerID: GAMEPAD.controllerID,
    values: [GAMEPAD.leftX, GAMEPAD.leftY, GAMEPAD.a].map((id, at) => [
      id,
      [...person.stick, person.fires][at],
    ]),
  });
  person.connection = new GatewayConnection({
    token,
    name,
    send: (packet) => person.sent.push(packet) && person.up.send(packet, server.nowMs),
    onAdmitted: () => (person.client ??= new GameClient(arena, person.connection, person.techniques, read)),
    onFrame: (...received) => person.client?.addFrame(...received),
  });
  return Object.assign(person, { transport });
}

/** Gives what the first person saw at each tick. */
export function play(server, people, ticks, each = () => {}) {
  return range(ticks).map((at) => {
    each(at);
    server.step();
    for (const { up, down, connection, client } of people)
      for (const part of [up, down, connection, client]) part?.update(server.nowMs);
    return people.map(({ client }) => client?.scene(server.nowMs))[0]?.frame;
  });
}
