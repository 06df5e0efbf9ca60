// A ring node that uses only the nats client. A hop passes the bytes on unread, and a small message is 16 bytes
// packed by hand.
import { connect } from '@nats-io/transport-node';
import { countBursts, HOPS } from '../round-timer.js';
import { runPeerNode } from './peer-node.js';

await runPeerNode(async ({ url, position, burst }, timer) => {
  const nats = await connect({ servers: url });
  const next = `bare.ring.${(position + 1) % HOPS}`;
  const on = (subject: string, handle: (bytes: Uint8Array) => void): void =>
    void nats.subscribe(subject, { callback: (_, { data }) => handle(data) });
  const count = countBursts(burst, () => nats.publish('bare.whole'));
  on(`bare.ring.${position}`, (bytes) => (position === 0 ? timer.end() : nats.publish(next, bytes)));
  if (position === 0) on('bare.whole', () => timer.end());
  if (position === 1) {
    on('bare.small', ({ buffer, byteOffset }) => {
      const view = new DataView(buffer, byteOffset);
      count({
        player: view.getUint32(0),
        tick: view.getInt32(4),
        x: view.getFloat32(8),
        y: view.getFloat32(12),
      });
    });
  }
  await nats.flush();
  return {
    sendToNext: (bytes) => nats.publish(next, bytes as Uint8Array),
    sendSmall({ player, tick, x, y }) {
      const bytes = Buffer.allocUnsafe(16);
      bytes.writeUInt32BE(player, 0);
      bytes.writeInt32BE(tick, 4);
      bytes.writeFloatBE(x, 8);
      bytes.writeFloatBE(y, 12);
      nats.publish('bare.small', bytes);
    },
  };
});
