// Clients on real sockets, for matches in real time. Every wait is for something that the gateway sends.
import { createSocket } from 'node:dgram';
import { EventEmitter, once } from 'node:events';
import { WebSocket } from 'ws';
import { GatewayConnection } from '../../spg/client/gateway-connection.js';
import { InputSender } from '../../spg/client/input-sender.js';
import { allTechniques } from '../../spg/client/techniques.js';
import { GAMEPAD } from '../../spg/game/controllers/standard.js';
import { encodeClientPacket } from '../../spg/server/packets/client-packets.js';
import { decodeServerPacket } from '../../spg/server/packets/server-packets.js';
import { HAS_BROKER, started } from '../support/workflows.js';

const open = [];
afterEach(() => open.splice(0).forEach((close) => close()));

export async function hostMatch(set = {}, { workflow = 'spg-online', ...options } = {}) {
  const settings = { players: 3, people: 3, ticks: 1_000_000, network: 'perfect', ...set };
  // Inside jest's sandbox a match is too slow for real time, so it gets one process of its own.
  const apart = HAS_BROKER ? { bus: 'nats', place: { '*': 'all' } } : { bus: 'inline' };
  const watched = await started(workflow, { ...apart, set: settings, ...options });
  const invitation = () => watched.outputs.find(({ url }) => url);
  await watched.until(invitation);
  const { url, port } = invitation();
  return { ...watched, url, port, token: url.split('#token=')[1] };
}

/** A bare socket. A WebSocket is dialled again when it closes, as the page's is. */
export async function dial(transport, port, onPacket, onOpen = () => {}) {
  if (transport === 'udp') {
    const socket = createSocket('udp4').on('message', onPacket);
    open.push(() => socket.close());
    await once(socket.bind(0, '127.0.0.1'), 'listening');
    return { send: (packet) => new Promise((resolve) => socket.send(packet, port, '127.0.0.1', resolve)) };
  }
  const line = { send: (packet) => line.socket.readyState === WebSocket.OPEN && line.socket.send(packet) };
  line.dial = () => {
    line.socket = new WebSocket(`ws://127.0.0.1:${port}`).on('message', onPacket).on('open', onOpen);
    line.socket.on('error', () => {});
  };
  line.dial();
  open.push(() => line.socket.terminate());
  await once(line.socket, 'open');
  return line;
}

export async function joinOver(transport, { port, token }, name = transport) {
  const news = new EventEmitter();
  const person = { stick: [0, 0], frames: [], videos: [], packets: [], isSilent: false };
  const connection = new GatewayConnection({
    token,
    name,
    send: (packet) => person.isSilent || person.line.send(packet),
    onFrame: (frame) => person.frames.push(frame),
    onVideo: (video) => person.videos.push(video),
  });
  const read = () => ({
    controllerID: GAMEPAD.controllerID,
    values: [GAMEPAD.leftX, GAMEPAD.leftY].map((id, at) => [id, person.stick[at]]),
  });
  const uplink = new InputSender(connection, allTechniques(), read);
  const onPacket = (packet) => {
    person.packets.push(packet);
    connection.receive(packet, performance.now());
    news.emit('packet');
  };
  person.line = await dial(transport, port, onPacket, () => connection.reset());
  const timer = setInterval(() => {
    if (person.line.socket?.readyState === WebSocket.CLOSED && !connection.goodbye) person.line.dial();
    connection.update(performance.now());
    const tick = connection.inputTick(performance.now());
    if (tick !== undefined) uplink.sendUpTo(Math.floor(tick) + 1, 0);
  }, 8);
  open.unshift(() => clearInterval(timer));
  const until = (condition) =>
    new Promise((resolve) => {
      const check = () => condition(person.frames.at(-1)) && resolve(news.off('packet', check));
      news.on('packet', check);
      check();
    });
  await until(() => connection.admission ?? connection.goodbye);
  const player = connection.admission?.player;
  /** Until the server plays this player with a stick that no bot has. */
  const untilHeard = (x) => {
    person.stick = [x, 0];
    return until(
      (frame) => frame?.inputs.origins[player] === 0 && frame.inputs.columns[0].values[player] === x,
    );
  };
  /** A round trip through the gateway, behind all that was sent before. */
  const nextPong = async () => {
    const { key } = person.packets.map(decodeServerPacket).findLast(({ kind }) => kind === 'welcome');
    const clientMs = performance.now();
    person.line.send(encodeClientPacket({ kind: 'ping', key, clientMs }));
    await until(() => decodeServerPacket(person.packets.at(-1)).clientMs >= clientMs);
  };
  return Object.assign(person, { connection, player, until, untilHeard, nextPong });
}
