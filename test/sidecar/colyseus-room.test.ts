import { matchMaker, Server } from '@colyseus/core';
import { WebSocketTransport } from '@colyseus/ws-transport';
import { Client } from 'colyseus.js';
import { packagePath } from '../../aif/platform/paths.js';
import { fieldRoom } from '../../examples/colyseus-room/room.js';
import { SidecarClient } from '../../spg/sidecar/client/index.js';
import { closedAfterTest, startSidecar } from './support.js';

test('a silent player keeps moving for the others: by the sidecar, and by dead reckoning once that is gone', async () => {
  const { url, run } = await startSidecar({ layout: packagePath('examples/colyseus-room') });
  const errors = [];
  const sidecar = new SidecarClient({
    url,
    positions: ['x', 'y'],
    nowMs: () => 0,
    onError: ({ code }) => errors.push(code),
  });
  // The example's room, with the test as its clock.
  let step;
  let onSync;
  class SteppedRoom extends fieldRoom(sidecar) {
    setSimulationInterval(callback) {
      step = callback;
      this.onMessage('sync', () => onSync());
    }
  }
  const transport = new WebSocketTransport();
  const server = new Server({ transport, greet: false, gracefullyShutdown: false });
  server.define('field', SteppedRoom);
  await server.listen(0, '127.0.0.1');
  closedAfterTest(() => (sidecar.close(), server.gracefullyShutdown(false)));
  const join = () => new Client(`ws://127.0.0.1:${transport.server.address().port}`).joinOrCreate('field');
  const runner = await join();
  const watcher = await join();

  /** One tick, and how the watcher then sees the runner. */
  async function play(move) {
    if (move) runner.send('move', move);
    await new Promise((resolve) => ((onSync = resolve), runner.send('sync')));
    step();
    const { tick } = matchMaker.getLocalRoomById(runner.roomId).state;
    await sidecar.answered();
    while (watcher.state.tick !== tick) await new Promise((resolve) => watcher.onStateChange.once(resolve));
    const shown = watcher.state.players.get(runner.sessionId);
    return shown && `${shown.source} ${shown.x}`;
  }
  const at = (x) => ({ x, y: 0, stickX: 1, stickY: 0 });

  expect([await play(at(10)), await play(at(20))]).toEqual(['client 10', 'client 20']);
  expect([await play(), await play(at('nonsense')), await play()]).toEqual([
    'sidecar 30',
    'sidecar 40',
    'sidecar 50',
  ]);
  expect(errors).toEqual([]);
  await run.stop();
  // The first was predicted a tick ahead, before the sidecar went.
  expect([await play(), await play(), await play(at(75))]).toEqual([
    'sidecar 60',
    'dead-reckoning 70',
    'client 75',
  ]);
  expect(errors).toEqual(['unreachable']);
});
