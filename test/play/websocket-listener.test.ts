import { EventEmitter, once } from 'node:events';
import { openListeners } from '../../spg/server/gateway/listeners.js';
import { dial } from './sockets.js';

let listeners;
afterEach(() => listeners.close());

/** Every message of a client's shows its line. The listeners' clock stands still. */
async function openLines() {
  const heard = new EventEmitter();
  const handler = {
    decode: () => ({}),
    receive: (line) => heard.emit('line', line),
    isAdmitted: () => true,
    disconnect() {},
  };
  listeners = await openListeners({ host: '127.0.0.1', matchInfo: {} }, 0, handler, () => 0);
  return async () => {
    const { socket, send } = await dial('ws', listeners.port, () => {});
    send('');
    return { socket, line: (await once(heard, 'line'))[0] };
  };
}

test('a client that stops reading is skipped, and costs the others nothing', async () => {
  const connect = await openLines();
  const [stalled, reading] = [await connect(), await connect()];
  stalled.socket.pause();
  const [packet, count] = [Buffer.alloc(50_000), 800];
  for (let sent = 0; sent < count; sent++) {
    for (const { line } of [stalled, reading]) line.send(packet);
    await once(reading.socket, 'message');
  }
  let kept = 0;
  stalled.socket.on('message', () => kept++).resume();
  stalled.socket.ping();
  await once(stalled.socket, 'pong');
  // All that waited for it is what the system's own buffers hold.
  expect(kept).toBeLessThan(count / 2);
  stalled.line.send(Buffer.from('news'));
  expect(String((await once(stalled.socket, 'message'))[0])).toBe('news');
});

test.each([
  ['one long message', [Buffer.alloc(1201)]],
  ['a flood', Array(3001).fill('')],
])('%s closes its own connection', async (_, messages) => {
  const { socket } = await (await openLines())();
  for (const message of messages) socket.send(message);
  expect([1006, 1009]).toContain((await once(socket, 'close'))[0]);
});
