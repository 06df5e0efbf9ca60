import { EventEmitter, once } from 'node:events';
import { openListeners } from '../../spg/server/gateway/listeners.js';
import { openSocket } from './sockets.js';

let listeners;
afterEach(() => listeners.close());

/**
 * Returns a function that connects a client, and gives both ends of its connection. The listeners' clock stands still.
 */
async function startListeners() {
  const received = new EventEmitter();
  const handler = {
    decode: () => ({}),
    receive: (connection) => received.emit('connection', connection),
    isAdmitted: () => true,
    disconnect() {},
  };
  listeners = await openListeners({ host: '127.0.0.1', matchInfo: {} }, 0, handler, () => 0);
  return async () => {
    const { socket, send } = await openSocket('ws', listeners.port, () => {});
    send('');
    return { socket, connection: (await once(received, 'connection'))[0] };
  };
}

test('a client that stops reading is skipped, and costs the others nothing', async () => {
  const connect = await startListeners();
  const stalled = await connect();
  const reading = await connect();
  stalled.socket.pause();
  const packet = Buffer.alloc(50_000);
  const count = 800;
  for (let sent = 0; sent < count; sent++) {
    for (const { connection } of [stalled, reading]) connection.send(packet);
    await once(reading.socket, 'message');
  }
  let delivered = 0;
  stalled.socket.on('message', () => delivered++).resume();
  stalled.socket.ping();
  await once(stalled.socket, 'pong');
  // All that waited for it is what the system's own buffers hold.
  expect(delivered).toBeLessThan(count / 2);
  stalled.connection.send(Buffer.from('news'));
  expect(String((await once(stalled.socket, 'message'))[0])).toBe('news');
});

test.each([
  ['one long message', [Buffer.alloc(1201)]],
  ['a flood', Array(3001).fill('')],
])('%s closes its own connection', async (_, messages) => {
  const { socket } = await (await startListeners())();
  for (const message of messages) socket.send(message);
  expect([1006, 1009]).toContain((await once(socket, 'close'))[0]);
});
