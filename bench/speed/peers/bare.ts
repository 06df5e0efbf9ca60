// The nats client alone. A hop passes the bytes on unread, and a small message is 16 bytes packed by hand.
import { connect } from 'nats';
import { countBursts, HOPS } from '../laps.js';
import { serve } from './station.js';

await serve(async ({ url, place, burst }, laps) => {
  const nats = await connect({ servers: url });
  const next = `bare.ring.${(place + 1) % HOPS}`;
  const on = (subject: string, take: (bytes: Uint8Array) => void): void =>
    void nats.subscribe(subject, { callback: (_, { data }) => take(data) });
  const count = countBursts(burst, () => nats.publish('bare.whole'));
  on(`bare.ring.${place}`, (bytes) => (place === 0 ? laps.end() : nats.publish(next, bytes)));
  if (place === 0) on('bare.whole', () => laps.end());
  if (place === 1) {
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
    sendOn: (bytes) => nats.publish(next, bytes as Uint8Array),
    sendSmall({ player, tick, x, y }) {
      const bytes = Buffer.allocUnsafe(16);
      bytes.writeFloatBE(y, bytes.writeFloatBE(x, bytes.writeInt32BE(tick, bytes.writeUInt32BE(player))));
      nats.publish('bare.small', bytes);
    },
  };
});
