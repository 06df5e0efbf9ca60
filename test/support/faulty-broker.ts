import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { findNatsServer, startBroker } from '../../aif/control/broker/broker.js';
import { ChildProcesses } from '../../aif/execution/launchers/child-processes.js';

const cleanUps = [];
afterAll(() => Promise.all(cleanUps.splice(0).map((cleanUp) => cleanUp())));

/** A real nats-server behind a loopback proxy that can cut every connection, losing whatever is in flight. */
export async function faultyBroker() {
  const children = new ChildProcesses();
  const broker = await startBroker(children, findNatsServer());
  const sockets = new Set();
  let bytesUntilCut = Infinity;
  let cuts = 0;
  let outage;
  const cut = () => {
    cuts++;
    sockets.forEach((socket) => socket.destroy());
  };
  const proxy = createServer({ noDelay: true }, (client) => {
    if (outage) {
      outage.refusalsLeft--;
      if (outage.refusalsLeft === 0) {
        outage.onEnd();
        outage = undefined;
      }
      return client.destroy();
    }
    const server = connect({ host: '127.0.0.1', port: Number(new URL(broker.url).port), noDelay: true });
    for (const [from, to] of [
      [client, server],
      [server, client],
    ]) {
      sockets.add(from);
      from.on('error', () => undefined).on('close', () => sockets.delete(from) && to.destroy());
      from.on('data', (chunk) => {
        bytesUntilCut -= chunk.length;
        if (bytesUntilCut >= 0) return to.write(chunk);
        bytesUntilCut = Infinity;
        cut();
      });
    }
  }).listen(0, '127.0.0.1');
  await once(proxy, 'listening');
  const close = () => {
    proxy.close();
    cut();
    return children.close();
  };
  cleanUps.push(close);
  return {
    url: `nats://127.0.0.1:${proxy.address().port}`,
    directUrl: broker.url,
    cutAfter: (bytes) => (bytesUntilCut = bytes),
    /** Cuts every connection, and refuses the next `count`. Resolves after the last refusal. */
    refuse: (count) =>
      new Promise((onEnd) => {
        outage = { refusalsLeft: count, onEnd };
        cut();
      }),
    cuts: () => cuts,
    close,
  };
}
